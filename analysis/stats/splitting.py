"""Cross-validation folds and held-out sets. Every split keeps a patient's samples together.

Only jobs may ask for folds, as that imports scikit-learn.
"""

import warnings

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.strata import members


def assign_folds(patients: Array, count: int, rng: np.random.Generator, labels: Array | None = None) -> Array:
    """Each sample's fold, from 0 without gaps, stratified by the rarest label among its patient's samples."""
    from sklearn.model_selection import StratifiedKFold

    labels = np.zeros(len(patients), int) if labels is None else labels.astype(int)
    person = np.unique(patients, return_inverse=True)[1]
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    classes = pd.Series(rarity[labels]).groupby(person).min().to_numpy()
    # scikit-learn refuses unless some class fills every fold, so a dummy class does.
    classes = np.append(classes, [-1] * count)
    splitter = StratifiedKFold(count, shuffle=True, random_state=int(rng.integers(2**32)))
    folds = np.empty(len(classes), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for fold, (_, test) in enumerate(splitter.split(classes, classes)):
            folds[test] = fold
    return folds[person]


def splits(folds: Array) -> list[tuple[Array, Array]]:
    """The training and the test positions of each fold."""
    from sklearn.model_selection import PredefinedSplit

    return list(PredefinedSplit(folds).split())


def draw_patients(
    patients: Array, share: float, rng: np.random.Generator, fewest: int = 0, strata: Array | None = None
) -> Array:
    """Flags all the samples of a random share of the patients, and at least `fewest`, in each stratum."""
    drawn = []
    for own in members(np.zeros(len(patients)) if strata is None else strata):
        people = np.unique(patients[own])
        drawn.append(rng.choice(people, max(round(share * len(people)), fewest), replace=False))
    return np.isin(patients, np.concatenate(drawn))


def draw_systematically(
    patients: Array, share: float, rng: np.random.Generator, fewest: int, groups: Array
) -> Array:
    """As `draw_patients`, at even steps along a list sorted by group, and a third of them at most.

    Unlike scikit-learn's stratified split, this allows groups of one, and more groups than patients drawn.
    """
    kinds = pd.Series(groups).groupby(patients).agg(lambda own: tuple(sorted(set(own))))
    listed = kinds.iloc[rng.permutation(len(kinds))].sort_values(kind="stable").index.to_numpy()
    count = min(max(round(share * len(listed)), fewest), len(listed) // 3)
    steps = (np.arange(count) + rng.random()) * len(listed) / max(count, 1)
    return np.isin(patients, listed[steps.astype(int)])
