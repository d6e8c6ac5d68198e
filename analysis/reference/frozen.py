"""A reference: all that a sample report needs of a cohort, and no sample's name."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.core.stored import SAVED_APART
from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import sex
from exprism.analysis.genes.identifiers import IDENTITY, match
from exprism.analysis.method import Result, Results
from exprism.analysis.method.scorer import Gate, Scorer
from exprism.analysis.preprocess.expression import complete_values, log_expression, preprocessed
from exprism.analysis.preprocess.gene_filter import INCOMPLETE, left_out
from exprism.analysis.preprocess.scale import Scale
from exprism.analysis.reference.scorers import SCORERS
from exprism.analysis.util.wording import counted

NEEDS_GATE = "A reference needs the cohort’s map. Analyse the cohort first."
_LEVEL_GENES = 2000


class Label(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    version: int = Field(ge=0)
    """0 for a cohort's models as they stand, which were not frozen under a name."""
    fingerprint: str = Field(pattern=r"^[0-9a-f]{12}$")
    """Of the expression data and the settings of every model."""

    @property
    def title(self) -> str:
        return f"{self.name}, version {self.version}" if self.version else self.name


@dataclass(frozen=True, eq=False)
class Levels(Stored):
    """The cohort's overall log expression before normalisation. A sample far from it is in other units."""

    genes: pd.DataFrame
    """`IDENTITY`, mean."""
    limits: Array
    """Between which a sample's median distance from those means must lie."""
    sex_limits: Array
    reads: tuple[float, ...] = ()
    """Of counts: the 5th, 50th and 95th percentiles of a sample's total."""

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        logs = Scale().factors(cohort).logs(complete_values(cohort))
        means = np.where(left_out(cohort) == INCOMPLETE, np.nan, logs.mean(axis=1))
        rows = np.flatnonzero(means >= np.nanmedian(means))
        rows = rows[:: len(rows) // _LEVEL_GENES + 1]
        shifts = np.median(logs[rows] - means[rows, None], axis=0)
        margin = max(np.ptp(shifts) / 4, 0.1)
        return cls(
            cohort.genes.iloc[rows][IDENTITY].assign(mean=means[rows]).reset_index(drop=True),
            np.array([shifts.min() - margin, shifts.max() + margin]),
            sex.marker_limits(cohort.genes, log_expression(cohort), cohort.units),
            tuple(np.percentile(cohort.totals, [5, 50, 95]).tolist()) if cohort.units is Units.COUNTS else (),
        )

    def fit(self, samples: Cohort) -> Array:
        """A flag per sample."""
        rows = match(self.genes, samples.genes)
        away = (
            Scale().factors(samples).logs(samples.values[rows[rows >= 0]])
            - self.genes["mean"].to_numpy()[rows >= 0, None]
        )
        return np.asarray(pd.DataFrame(away).median().between(*self.limits))


@dataclass(frozen=True, eq=False)
class Reference(Result):
    label: Label
    levels: Levels
    scale: Scale = field(default_factory=Scale)
    """That of the logs behind `levels.sex_limits`, and of those that scorers are given."""
    scorers: dict[str, Scorer] = field(default_factory=dict, metadata=SAVED_APART)
    """By folder, in their order."""

    def __post_init__(self) -> None:
        classes = {name for scorer in self.scorers.values() for name in scorer.classes}
        vars(self)["scorers"] = {name: each.naming_only(classes) for name, each in self.scorers.items()}

    def save(self, folder: Path) -> None:
        super().save(folder)
        for place, scorer in self.scorers.items():
            scorer.save(folder / place)

    @classmethod
    def load(cls, folder: Path) -> Self:
        held = [kind for kind in SCORERS if issubclass(kind, Gate) or (folder / kind.folder).exists()]
        scorers = {kind.folder: kind.load(folder / kind.folder) for kind in held}
        return replace(super().load(folder), scorers=scorers)

    @property
    def gate(self) -> Gate:
        return next(scorer for scorer in self.scorers.values() if isinstance(scorer, Gate))

    @property
    def contents(self) -> list[str]:
        return [scorer.description for scorer in self.scorers.values() if scorer.description]

    def without_clinical(self) -> Self:
        """A model that was trained on a variable can give its values away."""
        kept = {name: scorer for name, scorer in self.scorers.items() if not scorer.is_clinical()}
        return replace(self, scorers=kept)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"models": pd.DataFrame({"model": self.contents})}

    def summary(self) -> dict[str, Any]:
        return {**self.label.model_dump(), "samples": len(self.gate.samples), "models": self.contents}

    def methods_paragraph(self) -> str:
        return (
            f"The reference was {self.label.title} (fingerprint {self.label.fingerprint}), of "
            f"{counted(len(self.gate.samples), 'sample')} in {self.gate.units.label}."
        )


def freeze(label: Label, results: Results) -> Reference:
    scorers = {kind.folder: scorer for kind in SCORERS if (scorer := kind.freeze(results))}
    if not any(isinstance(scorer, Gate) for scorer in scorers.values()):
        raise Refusal(NEEDS_GATE)
    return Reference(label, Levels.of(results.cohort), preprocessed(results.cohort).scale, scorers)


def units_in(folder: Path) -> Units:
    """Of a saved reference, without loading it."""
    gate = next(kind for kind in SCORERS if issubclass(kind, Gate))
    return Units(json.loads((folder / gate.folder / "fields.json").read_bytes())["units"])
