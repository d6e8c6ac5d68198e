"""Predicting a sample's group from its genes, with an accuracy that was measured on unseen patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import strata_of
from exprism.analysis.method import Finding, Progress, Results, silent, with_conditions
from exprism.analysis.som.classification.logistic import FOLDS, Mixture, fit_logistic, inverse_temperature
from exprism.analysis.som.trained import TrainedMap
from exprism.analysis.stats.cross_validation import (
    ACCURACY_LEVEL,
    CrossValidated,
    accuracy_p_value,
    guessing_accuracy,
    learnable_groups,
)
from exprism.analysis.stats.splitting import assign_folds, splits
from exprism.analysis.util.wording import counted, listed

SMALLEST_CLASS = 4
"""In patients. Fewer cannot be both learnt and tested."""
MOST_SAMPLES = 1500
CIRCULAR_ACCURACY = (
    "Circular: the groups were derived from the reference's own expression, so the accuracy is no evidence "
    "for them."
)


@dataclass(frozen=True, eq=False)
class Classifier(CrossValidated):
    patient_variable: str | None
    rows: Array
    """The genes used, as rows of the map's `genes`."""
    weights: Array
    """Those genes x classes."""
    intercepts: Array
    mixture: Mixture
    confusion: Array
    """True x predicted class, cross-validated."""

    @property
    def n_samples(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.n_samples)

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self.confusion.diagonal() / self.confusion.sum(axis=1)))

    @property
    def chance(self) -> float:
        """The accuracy of always naming the largest class, of each stratum if there are any."""
        return max(float(self.confusion.sum(axis=1).max() / self.n_samples), self.stratified_chance)

    @property
    def informative(self) -> bool:
        """Whether it tells the classes apart. Where they are confounded, `adjustment` says with what."""
        return self.accuracy > self.chance if self.circular else self.p_value <= ACCURACY_LEVEL

    def probabilities(self, centred: Array, centred_on: Array | None = None) -> Array:
        """Samples x classes, from the map's genes x samples with no value missing.

        Where a batch was centred on its own mean, `centred_on` marks the samples that made that mean.
        """
        scores = centred[self.rows].T.astype(np.float64) @ self.weights + self.intercepts
        if centred_on is not None:
            scores += self.mixture.shift(scores[centred_on])
        return softmax(scores, axis=1)

    def weight_measured(self, measured: Array) -> Array:
        """Per sample, the share of the squared weights that falls on genes that it measured."""
        importance = (self.weights.astype(np.float64) ** 2).sum(axis=1) + 1e-30
        return importance @ measured[self.rows] / importance.sum()

    @property
    def predicts(self) -> str:
        return self.variable

    def findings(self, results: Results) -> Iterator[Finding]:
        control = f"The baseline, always {self.guess}, is {self.chance:.0%}."
        yield Finding(
            "Prediction",
            f"Expression predicts {self.variable} in {self.accuracy:.0%} of held-out samples.",
            with_conditions(control, self.adjustment, self.circular),
            self.verdict,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        pairs = pd.MultiIndex.from_product([self.classes, self.classes], names=["group", "predicted"])
        return {"confusion": pairs.to_frame(index=False).assign(samples=self.confusion.ravel())}

    def summary(self) -> dict[str, Any]:
        figures = ("variable", "n_samples", "accuracy", "balanced_accuracy", "chance", "p_value")
        lists = {"classes": list(self.classes), "left_out": list(self.left_out)}
        return {name: getattr(self, name) for name in (*figures, "informative", "verdict")} | lists

    def methods_paragraph(self) -> str:
        split = f", split by {self.patient_variable}" if self.patient_variable else ""
        return (
            f"“{self.variable}” was predicted by ridge logistic regression on "
            f"{counted(len(self.rows), 'gene')}. In {FOLDS}-fold cross-validation of "
            f"{counted(self.n_samples, 'reference sample')}{split}, with genes chosen inside the folds, its "
            f"accuracy was {self.accuracy:.0%} (balanced {self.balanced_accuracy:.0%}); always "
            f"{self.guess} scores {self.chance:.0%}."
            + "".join(f" {doubt}" for doubt in self.adjustment.doubts)
            + ("" if self.informative else " This is not significantly above the baseline.")
            + (f" {CIRCULAR_ACCURACY}" if self.circular else "")
            + (f" Too small to train on: {listed(self.left_out)}." if self.left_out else "")
        )


def require_unseen_labels(cohort: Cohort) -> None:
    cohort.require_uncorrected("A classifier", "the correction has seen the samples that are held out")


def fit_classifier(som: TrainedMap, cohort: Cohort, variable: str, progress: Progress = silent) -> Classifier:
    """Ridge logistic regression on the map's genes, calibrated on its own cross-validated scores."""
    require_unseen_labels(cohort)
    patients = patient_codes(cohort.samples)
    repeated = len(set(patients)) < len(patients)
    patient_variable = role(cohort.samples, "patient") or ("patient" if repeated else None)
    unit = "patients" if patient_variable else "samples"
    groups, left_out = learnable_groups(cohort.samples, variable, SMALLEST_CLASS, unit)
    classes, labels = tuple(groups.categories), groups.codes.astype(int)

    progress(0, "Normalising")
    rng = np.random.default_rng(som.settings.seed)
    # Samples without a class are not learnt from, but a centred batch may hold their like.
    kinds = np.where(labels >= 0, labels, len(classes))
    used, others = _thinned(labels, rng), np.flatnonzero(labels < 0)
    centred = som.centred_values(cohort).T
    values, labels, patients = centred[used], labels[used], patients[used]

    strata, adjustment = strata_of(cohort.samples, used, np.eye(len(classes))[labels], variable)
    scores = np.zeros((len(labels), len(classes)))
    for fold, (seen, unseen) in enumerate(splits(assign_folds(patients, FOLDS, rng, labels))):
        progress((fold + 1) / (FOLDS + 2), "Cross-validating")
        model = fit_logistic(values[seen], labels[seen], len(classes), strata[seen])
        scores[unseen] = model.scores(values[unseen])
    predicted, factor = scores.argmax(axis=1), inverse_temperature(scores, labels)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (labels, predicted), 1)
    model = fit_logistic(values, labels, len(classes), strata)
    held_out = factor * np.vstack([scores, model.scores(centred[others])])
    p_value = accuracy_p_value(labels, predicted, patients, strata, rng)
    return Classifier(
        variable=variable,
        classes=classes,
        left_out=left_out,
        patient_variable=patient_variable,
        rows=model.rows,
        weights=(factor * model.weights).astype(np.float32),
        intercepts=factor * model.intercepts,
        mixture=Mixture.fit(held_out, kinds[np.r_[used, others]], np.bincount(kinds) / len(kinds)),
        confusion=confusion,
        p_value=np.nan if variables.from_expression(variable) else p_value,
        adjustment=adjustment,
        stratified_chance=guessing_accuracy(labels, strata),
    )


def _thinned(labels: Array, rng: np.random.Generator) -> Array:
    """The samples that have a class, or in a very large cohort an equal share of each class."""
    share = MOST_SAMPLES / (labels >= 0).sum()
    members = [rng.permutation(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
    return np.sort(np.concatenate([rows[: max(round(len(rows) * share), 50)] for rows in members]))
