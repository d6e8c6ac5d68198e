"""What a reference keeps of a method, and what that then says of new samples in their report."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.method.result import Result, Results

REJECTED = "Withheld, as the sample is not comparable to the reference."
NOT_REFITTED = "New samples were scored without refitting."
_OTHER_SCALE = "Withheld, as the sample’s units or overall level differ from the reference’s."
ON_FIRST_PAGE = 7
"""The most rows of a table there."""
FEWEST_PEERS = 10
_FEW_PEERS = f"Withheld, as z-scores within a batch take {FEWEST_PEERS} samples that are comparable."
WITHIN_BATCH = (
    "Percentiles and risk groups came from z-scores within the batch, in place of the reference’s means and "
    "standard deviations."
)


def predates(what: str) -> str:
    return f"This reference was frozen before Exprism gave {what}. Freeze its cohort again to get them."


@dataclass(frozen=True, eq=False)
class Section(Stored):
    """One method's part of a sample report. All are saved in one folder, so no two may share a field name."""

    template: ClassVar[str] = ""
    """A Jinja file under `analysis/`. It gets `section`, and `sample` with its columns and its rows."""
    first_page: ClassVar[str] = ""
    """Likewise, for the little that belongs on the page that is read at a meeting. `template` follows it."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that have the `position` of the sample that a row is about."""
        frames = {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}
        return {name: table for name, table in frames.items() if "position" in table}

    def decisions(self, sample: pd.Series) -> Mapping[str, str]:
        """What another version of the reference could change. `sample` is its row of the report."""
        return {}

    def blurred(self) -> Self:
        """For those who may score on the reference, but not read it."""
        return self

    def censored(self, text: str) -> str:
        """A note or paragraph of the report, without anything that could identify a reference sample."""
        return text


class Scores(NamedTuple):
    section: Section | None = None
    columns: Mapping[str, Any] = {}
    """For the report's table of samples."""
    notes: Sequence[str] = ()
    methods: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Batch:
    """New samples, as a reference gives them to each of its scorers."""

    cohort: Cohort
    logs: Array
    """Genes x samples, normalised as the reference's were."""
    on_scale: Array
    """Flags those whose units and overall level are the reference's."""
    units: Units
    """The reference's."""
    scorers: Sequence["Scorer"]
    candidates: Sequence[str]
    """The user's genes of interest, as typed."""
    applied: Result | None
    """What the gate's own method has already made of them, with options of the user's."""
    samples: pd.DataFrame
    """The columns of the scorers so far."""
    own_logs: Array | None = None
    """Only of a batch that is to be centred on itself: its logs, normalised among themselves."""

    @property
    def centred(self) -> bool:
        return self.own_logs is not None

    @property
    def rejected(self) -> Array:
        return np.asarray(self.samples["verdict"] == NOT_COMPARABLE)

    @property
    def withheld(self) -> Array:
        """For each sample, why nothing that depends on its scale can be said of it, or ""."""
        return np.select([self.rejected, ~self.on_scale], [REJECTED, _OTHER_SCALE], "")

    @property
    def unplaced(self) -> Array:
        """As `withheld`, for what is computed from `levels`."""
        if not self.centred:
            return self.withheld
        return np.where(self.rejected, REJECTED, _FEW_PEERS if self.peers.sum() < FEWEST_PEERS else "")

    @property
    def peers(self) -> Array:
        """The samples behind a centred batch's means. Other tissue would shift them."""
        alike = self.samples["classifiable"].to_numpy(bool)
        return alike if alike.sum() >= FEWEST_PEERS else ~self.rejected

    def levels(self, rows: Array, usual: pd.DataFrame, among: Array | None = None) -> Array:
        """The logs of these rows, -1 being none, set beside the reference's `mean` and `sd` of each."""
        logs = np.where(
            rows[:, None] >= 0, (self.logs if self.own_logs is None else self.own_logs)[rows], np.nan
        )
        return self.aligned(logs, usual["mean"].to_numpy(), usual["sd"].to_numpy(), among)

    def aligned(self, values: Array, mean: Array, sd: Array, among: Array | None = None) -> Array:
        """Rows x samples. In a centred batch, each row gets this mean and SD `among` some, or its peers."""
        if not self.centred:
            return values
        own = pd.DataFrame(values[:, self.peers if among is None else among], dtype=float)
        spread = own.std(axis=1, ddof=0)
        spread = spread.where((spread > 1e-6) & (own.count(axis=1) >= FEWEST_PEERS / 2))
        z = (values.T - own.mean(axis=1).to_numpy()) / spread.to_numpy()
        return np.asarray((mean + sd * z).T)


class Scorer(Stored, ABC):
    """It must hold no sample's name. One that can keep a whole result is a subclass of that result."""

    folder: ClassVar[str]
    """Its place in a reference. All that comes from the sample table lies under `clinical`."""
    section: ClassVar[type[Section] | None] = None
    order: ClassVar[int] = 50
    """The lowest scores first, and leads the report."""
    takes_candidates: ClassVar[bool] = False
    independent: ClassVar[bool] = False
    """It reads no other scorer's columns, and so is run beside them."""

    @classmethod
    @abstractmethod
    def freeze(cls, results: Results) -> Self | None: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """A word or two for the list of a reference's contents."""

    def score(self, batch: Batch) -> Scores:
        return Scores()

    @classmethod
    def absent(cls, batch: Batch) -> Scores:
        """What a report says where the reference lacks this scorer."""
        return Scores()

    @property
    def classes(self) -> Collection[str]:
        """The groups that it predicts. A reference names no others, as a small one can identify someone."""
        return ()

    def naming_only(self, classes: Collection[str]) -> Self:
        return self

    @classmethod
    def is_clinical(cls) -> bool:
        return cls.folder.partition("/")[0] == "clinical"

    @classmethod
    def copy_of(cls, result: Result, **changes: Any) -> Self:
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)} | changes)


class Gate(Scorer, ABC):
    """The scorer that no reference can do without, as it says whether a sample is comparable at all.

    Its columns include `verdict`, `reason`, `predicted`, and `classifiable` for the other scorers alone.
    """

    order = 0
    units: Units
    samples: tuple[str, ...]

    @abstractmethod
    def project_cohort(self, cohort: Cohort, scorers: Sequence[Scorer]) -> Result:
        """As its method's `application`, of a whole cohort on any platform."""

    @abstractmethod
    def centres(self, applied: Result) -> bool:
        """Whether its method centred the batch on its own mean."""


def numbered_samples(cohort: Cohort) -> list[str]:
    """What stands for the samples' names in a reference."""
    return [f"Sample {number + 1}" for number in range(cohort.n_samples)]


def by_sample(
    columns: list[str], positions: Iterable[int] = (), rows_of: Callable[[int], pd.DataFrame] = pd.DataFrame
) -> pd.DataFrame:
    """A section's table, from the rows about each of these samples."""
    tables = [table[columns].assign(position=i) for i in positions if len(table := rows_of(i))]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*columns, "position"])
