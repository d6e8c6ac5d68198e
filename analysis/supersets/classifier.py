"""Predicting a sample variable through supersets, cross-validated beside four other classifiers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.contrast import contrast_variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import crossed, strata_of
from exprism.analysis.method import FollowUp, Progress, silent
from exprism.analysis.stats.cross_validation import (
    ClassifierSettings,
    CrossValidated,
    accuracy_p_value,
    guessing_accuracy,
    learnable_groups,
)
from exprism.analysis.stats.splitting import assign_folds, splits
from exprism.analysis.supersets.result import SupersetResult
from exprism.analysis.util.compiling import tells_of_compiling
from exprism.analysis.util.deferred import stats
from exprism.analysis.util.wording import counted, listed

FOLDS = 10
SMALLEST_CLASS = 5
"""In patients."""
MODELS = {
    "supersets": "Supersets",
    "sets": "Gene sets alone",
    "pca": "Principal components",
    "dense": "Dense network on genes",
    "elastic_net": "Elastic net on genes",
}


@dataclass(frozen=True, eq=False)
class Classification(CrossValidated):
    predictions: pd.DataFrame
    """sample, fold, group, then a column for each of `MODELS`. The p-value is of the supersets'."""
    repeats: int = 0
    """Samples whose patient already has one in their group."""

    @property
    def chance(self) -> float:
        """The accuracy of always naming the largest group, of each stratum if there are any."""
        largest = float(self.predictions["group"].value_counts(normalize=True).max())
        return max(largest, self.stratified_chance)

    def accuracies(self) -> pd.DataFrame:
        """model, accuracy, lower and upper (Wilson's 95% interval over patients), balanced_accuracy."""
        rows, n = [], len(self.predictions) - self.repeats
        for model in MODELS:
            right = self.predictions[model] == self.predictions["group"]
            accuracy, balanced = right.mean(), right.groupby(self.predictions["group"]).mean().mean()
            lower, upper = stats.binomtest(round(accuracy * n), n).proportion_ci(method="wilson")
            rows.append((model, accuracy, min(lower, accuracy), max(upper, accuracy), balanced))
        return pd.DataFrame(rows, columns=["model", "accuracy", "lower", "upper", "balanced_accuracy"])

    def confusion(self, model: str) -> Array:
        """True x predicted class."""
        counts = pd.crosstab(self.predictions["group"], self.predictions[model])
        return counts.reindex(index=self.classes, columns=self.classes, fill_value=0).to_numpy()

    def renamed(self, names: Mapping[str, str]) -> Self:
        predictions = self.predictions.replace({column: dict(names) for column in ("group", *MODELS)})
        return replace(super().renamed(names), predictions=predictions)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"accuracy": self.accuracies(), "predictions": self.predictions}

    def summary(self) -> dict[str, Any]:
        accuracy = self.accuracies().set_index("model")["accuracy"].to_dict()
        return {
            "variable": self.variable,
            "accuracy": accuracy,
            "chance": self.chance,
            "verdict": self.verdict,
        }

    def methods_paragraph(self) -> str:
        return (
            f"“{self.variable}” was predicted in {self.predictions['fold'].nunique()}-fold cross-validation "
            f"of {counted(len(self.predictions), 'sample')}, split by patient. The superset classifier is "
            "the encoder with a softmax in place of the decoder, trained afresh in each fold. Beside it "
            "are the same without the superset layer, ridge logistic regression on principal components, a "
            "network with one dense layer on the genes, rotated at random, and an elastic net on genes "
            "chosen within the fold."
            + (f" {self.adjustment}" if self.adjustment.sentences else "")
            + (f" Too small to train on: {listed(self.left_out)}." if self.left_out else "")
        )


@tells_of_compiling
def classify(
    model: SupersetResult, cohort: Cohort, settings: ClassifierSettings, progress: Progress = silent
) -> Classification:
    groups, left_out = learnable_groups(cohort.samples, settings.by, SMALLEST_CLASS)
    from exprism.analysis.supersets.learners import LEARNERS, Task, turned

    used = np.flatnonzero(groups.codes >= 0)
    values, labels = np.ascontiguousarray(model.levels(cohort).T[used]), groups.codes[used].astype(np.int64)
    seed, patients = model.settings.seed, patient_codes(cohort.samples)[used]
    rng = np.random.default_rng(seed)
    folds = assign_folds(patients, FOLDS, rng, labels)
    strata, adjustment = strata_of(cohort.samples, used, np.eye(labels.max() + 1)[labels], settings.by)
    predicted, width = {name: np.empty(len(used), int) for name in MODELS}, model.settings.supersets
    compact = turned(values, seed)
    for fold, (seen, unseen) in enumerate(splits(folds)):
        progress(fold / FOLDS, f"Fold {fold + 1} of {FOLDS}")
        centred = values - values[seen].mean(axis=0)
        centred /= (spread := centred[seen].std() or 1)
        few = (compact - compact[seen].mean(axis=0)) / spread
        network = model.wiring, width, seed, model.sparse
        task = Task(centred[seen], labels[seen], centred[unseen], *network, (few[seen], few[unseen]))
        for name, codes in predicted.items():
            codes[unseen] = LEARNERS[name](task)
    classes = np.array(groups.categories, object)
    table = {"sample": cohort.samples.index[used], "fold": folds + 1, "group": classes[labels]}
    p_value = accuracy_p_value(labels, predicted["supersets"], patients, strata, rng)
    return Classification(
        variable=settings.by,
        classes=tuple(classes),
        left_out=left_out,
        predictions=pd.DataFrame(table | {name: classes[codes] for name, codes in predicted.items()}),
        adjustment=adjustment,
        stratified_chance=guessing_accuracy(labels, strata),
        p_value=np.nan if variables.from_expression(settings.by) else p_value,
        repeats=len(used) - int(crossed(patients, labels).max()) - 1,
    )


CLASSIFIER = FollowUp(
    "superset-classifier",
    "Superset classifier",
    4,
    ClassifierSettings,
    Classification,
    classify,
    lambda samples, settings: [settings.by, *contrast_variables(samples)],
)
