"""Testing many features at once for a difference between two groups of patients."""

from dataclasses import dataclass
from itertools import combinations, product
from math import comb, prod

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.strata import centred_within, members, shuffles
from exprism.analysis.core.verdict import LEVEL

PERMUTATIONS = 999
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Search:
    t: Array
    """Welch's t of each feature, after the mean of each pair or stratum is taken off."""
    largest: Array
    """Sorted: the largest |t| of any feature under each labelling, the true one included."""

    @property
    def p_values(self) -> Array:
        return np.asarray(1 - np.searchsorted(self.largest, np.abs(self.t) * (1 - 1e-7)) / len(self.largest))

    @property
    def threshold(self) -> float:
        return float(np.quantile(self.largest, 1 - LEVEL, method="higher"))


def precision_for(samples: int) -> type[np.floating]:
    """Among few samples shuffles can tie, which rounding must not undo. Among many, speed matters."""
    return np.float32 if samples > 1000 else np.float64


def testable(contrast: Contrast) -> bool:
    """Whether there are enough labellings for any difference to reach `LEVEL`."""
    counts = _block_counts(contrast)
    # Where the groups are of one size, the mirror image of the true labels scores as high as they do.
    mirrored = all(2 * cases == size for size, cases in counts if 0 < cases < size)
    return min(contrast.sizes) >= 2 and prod(comb(*each) for each in counts) >= (1 + mirrored) / LEVEL


def max_t_p_values(values: Array, contrast: Contrast, seed: int = 0) -> Array:
    """Two-sided and corrected over all rows of features x the cohort's samples. NaN if not `testable`."""
    if not testable(contrast):
        return np.full(len(values), np.nan)
    return welch_search(values, contrast, seed).p_values


def welch_search(values: Array, contrast: Contrast, seed: int = 0) -> Search:
    """Westfall and Young's single-step maxT on features x the cohort's samples, permuting within blocks.

    A feature's p is the share of labellings whose largest |t| reaches its own. If few, all are tried.
    """
    labellings = _labellings(contrast, seed).T.astype(precision_for(len(contrast.is_case)))
    t, largest = np.empty(len(values)), np.zeros(labellings.shape[1])
    for start in range(0, len(values), _BLOCK):
        centred = centred_within(contrast.means(values[start : start + _BLOCK]), contrast.blocks)
        every = _welch(centred.astype(labellings.dtype), labellings, *contrast.sizes)
        t[start : start + _BLOCK], largest = every[:, 0], np.maximum(largest, np.abs(every).max(axis=0))
    return Search(t, np.sort(largest))


def _block_counts(contrast: Contrast) -> list[tuple[int, int]]:
    return [(len(own), int(contrast.is_case[own].sum())) for own in members(contrast.blocks)]


def _labellings(contrast: Contrast, seed: int) -> Array:
    """Labellings x units, true for a case. The true labels come first."""
    is_case = contrast.is_case
    if prod(comb(*each) for each in _block_counts(contrast)) > PERMUTATIONS + 1:
        orders = shuffles(len(is_case), PERMUTATIONS, np.random.default_rng(seed), contrast.blocks)
        return np.vstack([is_case, is_case[orders]])
    cases_first = (own[np.argsort(~is_case[own], kind="stable")] for own in members(contrast.blocks))
    choices = product(*(combinations(own, is_case[own].sum()) for own in cases_first))
    return np.array([np.isin(np.arange(len(is_case)), sum(chosen, ())) for chosen in choices])


def _welch(centred: Array, labellings: Array, n_a: int, n_b: int) -> Array:
    """The t of every row and labelling. Rows sum to zero, so one group's sums give the other's."""
    squares = centred**2
    sums, squares_a = centred @ labellings, squares @ labellings
    squares_b = squares.sum(axis=1, keepdims=True) - squares_a
    error = (squares_a - sums**2 / n_a) / (n_a * (n_a - 1)) + (squares_b - sums**2 / n_b) / (n_b * (n_b - 1))
    floor = 1e-8 * squares.mean(axis=1, keepdims=True) + 1e-20
    return sums * (1 / n_a + 1 / n_b) / np.sqrt(np.maximum(error, floor))
