"""Predicting a sample variable through supersets, cross-validated beside four other classifiers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.contrast import contrast_variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import Adjustment, crossed, strata_of
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.method import FollowUp, Progress, Result, Settings, silent
from exprism.analysis.stats.cross_validation import (
    ACCURACY_LEVEL,
    accuracy_p_value,
    guessing_accuracy,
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


class ClassifierSettings(Settings):
    by: str = Field(default="", title="Variable", description="The sample variable whose groups to predict.")


@dataclass(frozen=True, eq=False)
class Classification(Result):
    variable: str
    classes: tuple[str, ...]
    left_out: tuple[str, ...]
    """Groups too small to learn."""
    predictions: pd.DataFrame
    """sample, fold, group, then a column for each of `MODELS`."""
    adjustment: Adjustment = Adjustment()
    stratified_chance: float = 0
    p_value: float = np.nan
    """Of the supersets' balanced accuracy, against shuffles within strata."""
    repeats: int = 0
    """Samples whose patient already has one in their group."""

    @property
    def chance(self) -> float:
        """The accuracy of always naming the largest group, of each stratum if there are any."""
        return max(
            float(self.predictions["group"].value_counts(normalize=True).max()), self.stratified_chance
        )

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(
            self.p_value, self.adjustment, variables.from_expression(self.variable), ACCURACY_LEVEL
        )

    def accuracies(self) -> pd.DataFrame:
        """model, accuracy, lower and upper (Wilson's 95% interval over patients), balanced_accuracy."""
        rows, n = [], len(self.predictions) - self.repeats
        for model in MODELS:
            right = self.predictions[model] == self.predictions["group"]
            lower, upper = stats.binomtest(round(right.mean() * n), n).proportion_ci(method="wilson")
            rows.append(
                (
                    model,
                    right.mean(),
                    min(lower, right.mean()),
                    max(upper, right.mean()),
                    right.groupby(self.predictions["group"]).mean().mean(),
                )
            )
        return pd.DataFrame(rows, columns=["model", "accuracy", "lower", "upper", "balanced_accuracy"])

    def confusion(self, model: str) -> Array:
        """True x predicted class."""
        counts = pd.crosstab(self.predictions["group"], self.predictions[model])
        return counts.reindex(index=self.classes, columns=self.classes, fill_value=0).to_numpy()

    def renamed(self, names: Mapping[str, str]) -> Self:
        classes, left_out = (
            tuple(names.get(name, name) for name in each) for each in (self.classes, self.left_out)
        )
        predictions = self.predictions.replace({column: dict(names) for column in ("group", *MODELS)})
        return replace(self, classes=classes, left_out=left_out, predictions=predictions)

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
            "network with one dense layer on the genes, and an elastic net on genes chosen within the fold."
            + (f" {self.adjustment}" if self.adjustment.sentences else "")
            + (f" Too small to learn: {listed(self.left_out)}." if self.left_out else "")
        )


def learnable_groups(samples: pd.DataFrame, name: str) -> pd.Categorical:
    """Each sample's group, or none where that has too few patients."""
    if variables.is_measurement(variables.variable(samples, name)):
        raise Refusal(f"“{name}” holds measurements, not groups, so it cannot be predicted.")
    groups = variables.groups(samples, name)
    sizes = pd.Series(patient_codes(samples)).groupby(groups, observed=False).nunique()
    classes = sizes.index[sizes >= SMALLEST_CLASS].tolist()
    if not 2 <= len(classes) <= variables.MOST_GROUPS:
        raise Refusal(
            f"To predict “{name}”, 2 to {variables.MOST_GROUPS} of its groups must each hold at least "
            f"{SMALLEST_CLASS} patients. It has {len(classes)} such."
        )
    return groups.set_categories(classes)


@tells_of_compiling
def classify(
    model: SupersetResult, cohort: Cohort, settings: ClassifierSettings, progress: Progress = silent
) -> Classification:
    groups, seed = learnable_groups(cohort.samples, settings.by), model.settings.seed
    from exprism.analysis.supersets.learners import LEARNERS, Task

    used = np.flatnonzero(groups.codes >= 0)
    values, labels = np.ascontiguousarray(model.levels(cohort).T[used]), groups.codes[used].astype(np.int64)
    patients, rng = patient_codes(cohort.samples)[used], np.random.default_rng(seed)
    folds = assign_folds(patients, FOLDS, rng, labels)
    strata, adjustment = strata_of(cohort.samples, used, np.eye(labels.max() + 1)[labels], settings.by)
    predicted, width = {name: np.empty(len(used), int) for name in MODELS}, model.settings.supersets
    for fold, (seen, unseen) in enumerate(splits(folds)):
        progress(fold / FOLDS, f"Fold {fold + 1} of {FOLDS}")
        centred = values - values[seen].mean(axis=0)
        centred /= centred[seen].std() or 1
        task = Task(centred[seen], labels[seen], centred[unseen], model.wiring, width, seed)
        for name, codes in predicted.items():
            codes[unseen] = LEARNERS[name](task)
    classes = np.array(groups.categories, object)
    table = {"sample": cohort.samples.index[used], "fold": folds + 1, "group": classes[labels]}
    return Classification(
        variable=settings.by,
        classes=tuple(classes),
        left_out=tuple(
            n for n in variables.groups(cohort.samples, settings.by).categories if n not in classes
        ),
        predictions=pd.DataFrame(table | {name: classes[codes] for name, codes in predicted.items()}),
        adjustment=adjustment,
        stratified_chance=guessing_accuracy(labels, strata),
        p_value=np.nan
        if variables.from_expression(settings.by)
        else accuracy_p_value(labels, predicted["supersets"], patients, strata, rng),
        repeats=len(used) - int(crossed(patients, labels).max()) - 1,
    )


CLASSIFIER = FollowUp(
    "superset-classifier",
    "Superset classifier",
    3,
    ClassifierSettings,
    Classification,
    classify,
    lambda samples, settings: [settings.by, *contrast_variables(samples)],
)
