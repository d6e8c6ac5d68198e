"""The discovery's classifier against the true groups of another cohort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import Adjustment, strata_of
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.stats.cross_validation import accuracy_p_value, guessing_accuracy
from exprism.analysis.util.deferred import stats

NO_CALL = "No prediction"
METHODS = (
    "Accuracy was taken over the samples of the classifier’s groups, and one with no prediction counted as "
    "wrong. Its 95% interval is Clopper and Pearson’s, for the number of patients. Its p is from permuting "
    "the predictions within any declared batch and stratum."
)


@dataclass(frozen=True, eq=False)
class Accuracy:
    classes: tuple[str, ...]
    truth: pd.Categorical
    """The classes come first among its groups."""
    predicted: Array
    """Blank where there is none."""
    patients: int
    chance: float
    p_value: float
    adjustment: Adjustment

    @classmethod
    def of(
        cls,
        classes: tuple[str, ...],
        truth: pd.Categorical,
        predicted: Array,
        samples: pd.DataFrame,
        name: str,
    ) -> Self:
        used = np.flatnonzero(truth.isin(classes))
        labels, patients = truth.codes[used].astype(int), patient_codes(samples)[used]
        strata, adjustment = strata_of(samples, used, np.eye(len(classes))[labels], name)
        calls = pd.Index(classes).get_indexer(predicted[used])
        p_value = accuracy_p_value(labels, calls, patients, strata, np.random.default_rng(0))
        independent = len(np.unique(np.c_[patients, labels], axis=0))
        return cls(
            classes, truth, predicted, independent, guessing_accuracy(labels, strata), p_value, adjustment
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """True x predicted groups, with the groups that the classifier does not know."""
        calls = pd.Series(self.predicted).replace("", NO_CALL)
        counts = pd.crosstab(self.truth.remove_unused_categories(), calls)
        columns = [*self.classes, *counts.columns.intersection([NO_CALL])]
        return counts.reindex(columns=columns, fill_value=0).rename_axis(index="group", columns="predicted")

    @property
    def n(self) -> int:
        return int(self.truth.isin(self.classes).sum())

    @property
    def correct(self) -> int:
        return int((np.asarray(self.truth, object) == self.predicted).sum())

    @property
    def accuracy(self) -> float:
        return self.correct / self.n

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.accuracy, self.patients)

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.p_value, self.adjustment)


def interval(share: float, n: int) -> tuple[float, float]:
    """Clopper and Pearson's, where the successes need not be a whole number."""
    right, wrong = share * n, (1 - share) * n
    lower = stats.beta.ppf(LEVEL / 2, right, wrong + 1) if right else 0
    return float(lower), float(stats.beta.isf(LEVEL / 2, right + 1, wrong) if wrong else 1)
