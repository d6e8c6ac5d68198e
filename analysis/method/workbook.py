"""How a method's runs on one cohort become an Excel workbook."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from exprism.analysis.core import Cohort
from exprism.analysis.method.result import R, Result
from exprism.analysis.util.spreadsheet import Sheet


@dataclass(frozen=True)
class Run(Generic[R]):
    title: str
    result: R
    follow_ups: Mapping[str, Result]
    """Those of the workbook's follow-up, by their collection of gene sets."""
    gaps: Sequence[str]
    """Why the usual one is not among them."""


@dataclass(frozen=True)
class Workbook(Generic[R]):
    """The contents, the sample table and the methods are added to its `sheets`."""

    sheets: Callable[[Cohort, Sequence[Run[R]]], Iterable[Sheet]]
    title: Callable[[R], str]
    follow_up: str
    """By name. It is run with its default settings where it `applies`, and its other runs are taken too."""
    applies: Callable[[R], bool]
