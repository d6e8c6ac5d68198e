"""Whether cross-validated predictions beat guessing."""

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import shuffles
from exprism.analysis.stats.p_values import permutation_p

ACCURACY_LEVEL = 0.01
"""Stricter than usual: folds share training samples, so their results are not quite independent."""
_SHUFFLES = 1999


def guessing_accuracy(labels: Array, strata: Array) -> float:
    """That of always naming the largest class of a sample's stratum."""
    return float(pd.crosstab(strata, labels).max(axis=1).sum() / len(labels))


def guessing_rule(within: tuple[str, ...]) -> str:
    """What `guessing_accuracy` scores, in words."""
    return "naming the largest group" + (f" of each {' and '.join(within)}" if within else "")


def accuracy_p_value(
    labels: Array, predicted: Array, patients: Array, strata: Array, rng: np.random.Generator
) -> float:
    """Of a balanced accuracy as high as this, were the predictions unrelated to the classes within strata.

    A patient's replicates are one piece of evidence.
    """
    _, kept = np.unique(np.column_stack([patients, labels]), axis=0, return_index=True)
    labels, predicted = labels[kept], predicted[kept]
    worth = 1 / np.bincount(labels)[labels]
    shuffled = predicted[shuffles(len(kept), _SHUFFLES, rng, strata[kept])]
    return float(permutation_p((predicted == labels) @ worth, (shuffled == labels) @ worth))
