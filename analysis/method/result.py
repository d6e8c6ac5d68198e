"""What a fit yields, with the hooks through which the rest of Exprism learns of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.method.contributions import Components, Finding, GeneLists
from exprism.analysis.util.tsv import Table

SUPERSEDED = "Made by an earlier version of Exprism. Today’s may give other numbers."


@dataclass(frozen=True, eq=False)
class Result(Stored, ABC):
    """It explains itself, so one object feeds a page, a download and a paper.

    Only the first three methods are required. Each of the others is a hook, and by default gives nothing.
    """

    preprocessing: str = field(default="", kw_only=True)
    """What was done to the values first, in words fit for a paper."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that a command writes, by file stem. Their indexes are not written."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Headline figures, as JSON values."""

    @abstractmethod
    def methods_paragraph(self) -> str:
        """What was done, in words fit for a paper."""

    def tables_to_write(self) -> Mapping[str, Table]:
        """`tables`, with any that is too large to hold given in parts."""
        return self.tables()

    def findings(self, results: "Results") -> Iterable[Finding]:
        """For the Summary page, the cohort's report and `exprism analyse`."""
        return ()

    def gene_lists(self, cohort: Cohort) -> GeneLists | None:
        return None

    def as_components(self, results: "Results") -> Components | None:
        return None

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        """What it knows of one of the cohort's genes, for search."""
        return {}

    def about_sample(self, results: "Results", position: int) -> dict[str, pd.DataFrame]:
        return {}

    def sample_scores(self) -> pd.DataFrame:
        """A row per sample of the cohort, and a named column for each score that others may test."""
        return pd.DataFrame()

    def score_families(self) -> dict[str, list[str]]:
        """The columns of `sample_scores` that are offered together, and so corrected for, by title."""
        return {}

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        """For AnnData, with a row per sample. Without any, `sample_scores` goes under the method's name."""
        return {}

    def var(self, cohort: Cohort) -> dict[str, Array]:
        """For AnnData, with a value per gene of the cohort."""
        return {}

    @property
    def predicts(self) -> str:
        """The variable whose groups it gives to new samples."""
        return ""

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With the groups that it is about, or else what it has named, under new names, given by the old."""
        return self

    @classmethod
    def has(cls, hook: str) -> bool:
        return getattr(cls, hook) is not getattr(Result, hook)


R = TypeVar("R", bound=Result)


@dataclass(frozen=True, eq=False)
class Results(Mapping[str, Result]):
    """All that has been fitted to one cohort, by the names of the analysis's steps."""

    cohort: Cohort
    by_step: Mapping[str, Result]
    others: tuple[Result, ...] = ()
    """Every run of the methods that are no step, where a reference is being frozen."""
    checkpoints: Mapping[type[Result], Checkpoints] = field(default_factory=dict)
    outdated: tuple[str, ...] = ()
    """The titles of those that an earlier version of Exprism made, and that should be run again."""

    def __getitem__(self, step: str) -> Result:
        return self.by_step[step]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_step)

    def __len__(self) -> int:
        return len(self.by_step)

    def find(self, kind: type[R]) -> R | None:
        return next((result for result in self.values() if isinstance(result, kind)), None)

    @property
    def caution(self) -> str:
        return f"Outdated: {', '.join(self.outdated)}. {SUPERSEDED}" if self.outdated else ""
