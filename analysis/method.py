"""The shape that every method has: `Settings`, `fit(cohort, settings, progress)` and a `Result`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, Self, TypeAlias, TypeVar, runtime_checkable

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Stored
from exprism.analysis.errors import Refusal

Progress: TypeAlias = Callable[[float, str], None]
"""Told the share done, from 0 to 1, and what is happening now."""

SUPERSEDED = "Made by an earlier version of Exprism. Today’s may give other numbers."


def silent(done: float, step: str) -> None:
    """The progress callback of a caller that does not watch."""


class Settings(BaseModel):
    """Each field has a default, bounds, a title and a description.

    The settings form, the command's options and the cache key are all derived from them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @property
    def grouping(self) -> str:
        """The variable whose groups the work is about, if there is one."""
        return str(getattr(self, "by", ""))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With other names for the groups that it names."""
        named = {side: getattr(self, side) for side in ("case", "control") if hasattr(self, side)}
        return self.model_copy(update={side: names.get(name, name) for side, name in named.items()})

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate what a user typed, refusing in plain words."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            title = cls.model_fields[name].title if name in cls.model_fields else name
            raise Refusal(f"{title}: {problem['msg'].lower()}.") from None


@dataclass(frozen=True, eq=False)
class Result(Stored, ABC):
    """What a fit yields. It explains itself, so one object feeds a page, a download and a paper."""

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

    def sample_scores(self) -> pd.DataFrame:
        """A row per sample of the cohort, and a named column for each score that others may test."""
        return pd.DataFrame()

    def score_families(self) -> dict[str, list[str]]:
        """The columns of `sample_scores` that are offered together, and so corrected for, by title."""
        return {}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With the groups that it is about under their new names, given by their old ones."""
        return self

    @classmethod
    def yields_scores(cls) -> bool:
        return cls.sample_scores is not Result.sample_scores


S = TypeVar("S", bound=Settings)
R = TypeVar("R", bound=Result)
Parent = TypeVar("Parent", bound=Result)


@runtime_checkable
class Frozen(Protocol):
    """A result that scores new samples without being refitted."""

    def apply(self, samples: Cohort, /) -> Result: ...


def usual_memory(cohort: Cohort, settings: Settings | None = None) -> float:
    """Bytes at the peak of a job that holds the libraries and a few copies of the cohort."""
    return 0.8e9 + 48 * cohort.values.size


@dataclass(frozen=True)
class FollowUp(Generic[Parent, S, R]):
    """Further work on a method's result that is too slow for a page, and so is a job of its own."""

    name: str
    title: str
    version: int
    settings: type[S]
    result: type[R]
    run: Callable[[Parent, Cohort, S, Progress], R]
    variables: Callable[[pd.DataFrame, S], list[str]] = lambda samples, settings: []
    quick: bool = False
    """Only for a second or two of work: uploads wait behind it."""
    private: bool = False
    """It is about a patient, so it is not shared with the cohort."""
    uses: tuple[Literal["checkpoints", "collections"], ...] = ()
    """What else a workspace gives `run`, by keyword: the fit's checkpoints, or a getter of collections."""


@dataclass(frozen=True)
class Method(Generic[S, R]):
    name: str
    title: str
    version: int
    """Part of the cache key: raise it whenever the same input would give other numbers."""
    settings: type[S]
    result: type[R]
    fit: Callable[[Cohort, S, Progress], R]
    check: Callable[[Cohort], None]
    """Raises a `Refusal` that says what the method needs, where it cannot apply. Quick."""
    seconds: Callable[[Cohort, S], float]
    """A rough estimate of the time that a fit takes."""
    variables: Callable[[pd.DataFrame, S], list[str]] = lambda samples, settings: []
    """The sample variables that a fit reads. They join the cache key, and the fit sees no others."""
    memory: Callable[[Cohort, S], float] = usual_memory
    """Bytes at the fit's peak, rather too many than too few. A job that would not fit is declined."""
    follow_ups: tuple[FollowUp[R, Any, Any], ...] = ()
    checkpoints_span: tuple[str, ...] = ()
    """With any, `fit` is given `checkpoints`, shared by all fits that differ only in these settings."""
    assist: Callable[[Cohort, S, Checkpoints], object] | None = None
    """Makes parts of a running fit on its checkpoints, so that idle workers can shorten it."""
