"""A reference: all that a sample report needs of a cohort, and no sample's name."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import sex
from exprism.analysis.genes.identifiers import IDENTITY, match
from exprism.analysis.method import Result
from exprism.analysis.outliers import OutlierResult
from exprism.analysis.preprocess.expression import complete_values, log_expression, preprocessed
from exprism.analysis.preprocess.gene_filter import INCOMPLETE, left_out
from exprism.analysis.preprocess.scale import Scale
from exprism.analysis.signature.risk import Risk, passed_signature
from exprism.analysis.som import Classifier, SomResult
from exprism.analysis.som.small_groups import nameless, only_classes
from exprism.analysis.stats.extremes import described_features
from exprism.analysis.summary.fits import Fits
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.sweep import Model
from exprism.analysis.sweep.design import Design
from exprism.analysis.util.wording import counted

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
class Latent(Stored):
    design: Design
    model: Model
    features: pd.DataFrame
    methods: str


@dataclass(frozen=True, eq=False)
class Clinical(Stored):
    """All that comes from the sample table. A model trained on a variable can give its values away."""

    groups: pd.DataFrame
    """A row per sample, and a column for the classifier's variable."""
    classifier: Classifier | None
    risk: Risk | None

    def __post_init__(self) -> None:
        if not (classifier := self.classifier):
            return
        known = classifier.classes
        vars(self).update(
            groups=self.groups.apply(only_classes, args=(known, None)),
            classifier=replace(classifier, left_out=nameless(classifier.left_out)),
            risk=self.risk and replace(self.risk, groups=tuple(filter(known.__contains__, self.risk.groups))),
        )


@dataclass(frozen=True, eq=False)
class Levels(Stored):
    """The cohort's overall log expression before normalisation. A sample far from it is in other units."""

    genes: pd.DataFrame
    """`IDENTITY`, mean."""
    limits: Array
    """Between which a sample's median distance from those means must lie."""
    sex_limits: Array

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
    som: SomResult
    levels: Levels
    outliers: OutlierResult | None
    latent: Latent | None
    supersets: SupersetResult | None
    clinical: Clinical | None
    scale: Scale = field(default_factory=Scale)
    """That of the logs behind `levels.sex_limits` and the survival signature."""

    @property
    def classifier(self) -> Classifier | None:
        return self.clinical.classifier if self.clinical else None

    @property
    def risk(self) -> Risk | None:
        return self.clinical.risk if self.clinical else None

    @property
    def contents(self) -> list[str]:
        held = {
            "map": self.som,
            f"{self.classifier.variable if self.classifier else ''} classifier": self.classifier,
            "outlier caller": self.outliers,
            "latent model": self.latent,
            "supersets": self.supersets,
            "survival signature": self.risk,
        }
        return [name for name, model in held.items() if model]

    def without_clinical(self) -> Self:
        return replace(self, clinical=None)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"models": pd.DataFrame({"model": self.contents})}

    def summary(self) -> dict[str, Any]:
        return {**self.label.model_dump(), "samples": len(self.som.samples), "models": self.contents}

    def methods_paragraph(self) -> str:
        return (
            f"The reference was {self.label.title} (fingerprint {self.label.fingerprint}), of "
            f"{counted(len(self.som.samples), 'sample')} in {self.som.units.label}."
        )


def freeze(label: Label, fits: Fits, model: Model | None) -> Reference:
    """`model` is the sweep's usual one, with its weights."""
    if not fits.som:
        raise Refusal("A reference needs the cohort’s map. Analyse the cohort first.")
    numbers = [f"Sample {number + 1}" for number in range(fits.cohort.n_samples)]
    outliers, supersets, latent = fits.outliers, fits.supersets, None
    if fits.sweep and model:
        features = described_features(fits.sweep, fits.coverage).reset_index(drop=True)
        latent = Latent(fits.sweep.design, model, features, fits.sweep.methods_paragraph())
    return Reference(
        label=label,
        som=replace(fits.som, samples=tuple(numbers)),
        levels=Levels.of(fits.cohort),
        outliers=outliers and replace(outliers, samples=outliers.samples.assign(sample=numbers)),
        latent=latent,
        supersets=supersets and replace(supersets, samples=supersets.samples.assign(sample=numbers)),
        clinical=Clinical(_groups(fits), fits.classifier, passed_signature(fits)),
        scale=preprocessed(fits.cohort).scale,
    )


def _groups(fits: Fits) -> pd.DataFrame:
    if not fits.classifier:
        return pd.DataFrame()
    return variables.as_text(fits.cohort.samples[fits.classifier.variable]).reset_index(drop=True).to_frame()
