"""What classifiers share: which groups can be learnt, and whether they beat guessing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array, variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import Adjustment, shuffles
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.method import Result, Settings
from exprism.analysis.stats.p_values import permutation_p

ACCURACY_LEVEL = 0.01
"""Stricter than usual: folds share training samples, so their results are not quite independent."""
_SHUFFLES = 1999


class ClassifierSettings(Settings):
    by: str = Field("", title="Variable", description="The sample variable whose groups are predicted.")


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidated(Result):
    variable: str
    classes: tuple[str, ...]
    left_out: tuple[str, ...]
    """Groups too small to learn."""
    p_value: float = np.nan
    """As `accuracy_p_value`. NaN where the groups are circular."""
    adjustment: Adjustment = Adjustment()
    stratified_chance: float = 0
    """As `guessing_accuracy`."""

    @property
    def circular(self) -> bool:
        return variables.from_expression(self.variable)

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.p_value, self.adjustment, self.circular, ACCURACY_LEVEL)

    @property
    def guess(self) -> str:
        """What `guessing_accuracy` scores, in words."""
        within = " and ".join(self.adjustment.within)
        return f"predicting the largest group of each {within}" if within else "predicting the largest group"

    def renamed(self, names: Mapping[str, str]) -> Self:
        classes = tuple(names.get(name, name) for name in self.classes)
        return replace(self, classes=classes, left_out=tuple(names.get(name, name) for name in self.left_out))


def learnable_groups(
    samples: pd.DataFrame, name: str, fewest: int, unit: str = "patients"
) -> tuple[pd.Categorical, tuple[str, ...]]:
    """Each sample's group, or none where that has too few patients; and the groups that were left out."""
    if variables.is_measurement(variables.variable(samples, name)):
        raise Refusal(f"“{name}” holds measurements, not groups, so it cannot be predicted.")
    groups = variables.groups(samples, name)
    enough = pd.Series(patient_codes(samples)).groupby(groups, observed=False).nunique() >= fewest
    if not 2 <= enough.sum() <= variables.MOST_GROUPS:
        raise Inapplicable(
            f"To predict “{name}”, 2 to {variables.MOST_GROUPS} of its groups must each hold at least "
            f"{fewest} {unit}. It has {enough.sum()} such."
        )
    return groups.set_categories(list(enough.index[enough])), tuple(enough.index[~enough])


def guessing_accuracy(labels: Array, strata: Array) -> float:
    """That of always naming the largest class of a sample's stratum."""
    return float(pd.crosstab(strata, labels).max(axis=1).sum() / len(labels))


def accuracy_p_value(
    labels: Array, predicted: Array, patients: Array, strata: Array, rng: np.random.Generator
) -> float:
    """Of a balanced accuracy as high as this, were the predictions unrelated to the classes within strata.

    A patient's replicates are one piece of evidence.
    """
    _, kept = np.unique(np.column_stack([patients, labels]), axis=0, return_index=True)
    labels, predicted = labels[kept], predicted[kept]
    weights = 1 / np.bincount(labels)[labels]
    shuffled = predicted[shuffles(len(kept), _SHUFFLES, rng, strata[kept])]
    return float(permutation_p((predicted == labels) @ weights, (shuffled == labels) @ weights))
