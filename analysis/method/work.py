"""The records that make a method, and further work on its result, known to Exprism."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.method.result import R, Result
from exprism.analysis.method.scorer import Scorer
from exprism.analysis.method.settings import Settings
from exprism.analysis.method.workbook import Workbook

Progress: TypeAlias = Callable[[float, str], None]
"""Told the share done, from 0 to 1, and what is happening now."""
Usual: TypeAlias = Callable[[Cohort], dict[str, Any]]
"""The settings with which Analyse everything runs something. Raises a `Refusal` where there are none."""
SIDES = ("by", "case", "control")

S = TypeVar("S", bound=Settings)
Parent = TypeVar("Parent", bound=Result)


def silent(done: float, step: str) -> None:
    """The progress callback of a caller that does not watch."""


def defaults(cohort: Cohort) -> dict[str, Any]:
    return {}


def usual_memory(cohort: Cohort, settings: Settings | None = None) -> float:
    """Bytes at the peak of a job that holds the libraries and a few copies of the cohort."""
    return 0.8e9 + 48 * cohort.values.size


@dataclass(frozen=True)
class Work(Generic[S, R]):
    name: str
    title: str
    version: int
    """Part of the cache key: raise it whenever the same input would give other numbers."""
    settings: type[S]
    result: type[R]
    _: KW_ONLY
    scorer: type[Scorer] | None = None
    feeds_scorers: bool = False
    """It has no scorer of its own, but another's reads its result."""

    @property
    def in_references(self) -> bool:
        return bool(self.scorer or self.feeds_scorers)


@dataclass(frozen=True)
class FollowUp(Work[S, R], Generic[Parent, S, R]):
    """Further work on a method's result that is too slow for a page, and so is a job of its own."""

    run: Callable[[Parent, Cohort, S, Progress], R]
    variables: Callable[[pd.DataFrame, S], list[str]] = lambda samples, settings: []
    sees_fits_variables: bool = False
    """It is given the very cohort that the fit was."""
    quick: bool = False
    """Only for a second or two of work: uploads wait behind it."""
    private: bool = False
    """It is about a patient, so it is not shared with the cohort."""
    uses: tuple[Literal["checkpoints", "collections"], ...] = ()
    """What else `run` is given, by keyword: the fit's checkpoints, or a getter of gene-set collections."""
    usual: Usual | None = None
    """With this, it is a step of Analyse everything."""
    follows: Callable[[pd.DataFrame, Any], bool] = lambda samples, settings: True
    """It is a step only after a fit whose settings pass this."""
    job_title: Callable[[S], str] | None = None


class Application(NamedTuple):
    """How a result's `apply(samples, **follow_ups, **options)`, which refits nothing, is run as a job."""

    result: type[Result]
    version: int = 0
    """Raise it whenever the same fit and samples would give other numbers."""
    title: str = "{method}: {files}"


@dataclass(frozen=True)
class Method(Work[S, R]):
    fit: Callable[[Cohort, S, Progress], R]
    check: Callable[[Cohort], None] = lambda cohort: None
    """Raises a `Refusal` that says what the method needs, where it cannot apply. Quick."""
    seconds: Callable[[Cohort, S], float] = lambda cohort, settings: 1
    """A rough estimate of the time that a fit takes."""
    variables: Callable[[pd.DataFrame, S], list[str]] = lambda samples, settings: []
    """The sample variables that a fit reads. They join the cache key, and the fit sees no others."""
    memory: Callable[[Cohort, S], float] = usual_memory
    """Bytes at the fit's peak, rather too many than too few. A job that would not fit is declined."""
    follow_ups: tuple[FollowUp[R, Any, Any], ...] = ()
    application: Application | None = None
    usual: Usual | None = defaults
    """None keeps it out of Analyse everything."""
    suits: Literal["any", "cohorts", "experiments"] = "any"
    """A small experiment's analysis leaves out those for cohorts, and leads with those for experiments."""
    if_corrected: Literal["refuse", "use", "undo"] = "refuse"
    """What it and its follow-ups do with values that were corrected for a batch. A test must not use them."""
    required: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Analyse everything takes no run with other values of these settings."""
    checkpoints_span: tuple[str, ...] = ()
    """With any, `fit` is given `checkpoints`, shared by all fits that differ only in these settings."""
    assist: Callable[[Cohort, S, Checkpoints], object] | None = None
    """Makes checkpoints of a running fit, so that idle workers can shorten it."""
    workbook: Workbook[R] | None = None
    """With this, its command also writes an Excel workbook."""

    @property
    def compares_groups(self) -> bool:
        return self.settings.model_fields.keys() >= set(SIDES)

    def given(self, cohort: Cohort) -> Cohort:
        """The cohort with the values that it works on."""
        if self.if_corrected == "refuse":
            cohort.require_uncorrected(self.title)
        return cohort if self.if_corrected == "use" else cohort.uncorrected

    def admit(self, cohort: Cohort) -> None:
        """Refuses a cohort that it cannot apply to."""
        try:
            self.check(self.given(cohort))
        except Refusal as refusal:
            raise Inapplicable(str(refusal), self.name) from None

    def step_of(self, work: Work[Any, Any]) -> str:
        """The name that it, or one of its follow-ups, has among the steps of Analyse everything."""
        return work.name.removeprefix(f"{self.name}-")
