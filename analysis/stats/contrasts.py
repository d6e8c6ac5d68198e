"""Testing many features at once for a difference between two groups of samples."""

from itertools import combinations
from math import comb

import numpy as np

from exprism.analysis.stored import Array

PERMUTATIONS = 999
LEVEL = 0.05


def max_t_p_values(a: Array, b: Array, seed: int) -> Array:
    """Two-sided p-values for the rows of two features x samples matrices, corrected over all rows.

    Each row's Welch t is ranked among the largest |t| of any row after relabelling the samples
    (Westfall and Young's single-step maxT). Where there are few relabellings, all are tried.
    NaN where the groups are so small that no difference could reach 0.05.
    """
    n_a, n_b = a.shape[1], b.shape[1]
    # With groups of one size, the mirror image of the true labels scores as high as they do.
    if min(n_a, n_b) < 2 or comb(n_a + n_b, n_a) < (1 + (n_a == n_b)) / LEVEL:
        return np.full(len(a), np.nan)
    values = np.hstack([a, b], dtype=np.float64)
    values -= values.mean(axis=1, keepdims=True)
    t = _welch(values, _labellings(n_a, n_b, seed), n_a, n_b)
    largest = np.sort(t.max(axis=0))
    return 1 - np.searchsorted(largest, t[:, 0] * (1 - 1e-7)) / len(largest)


def _labellings(n_a: int, n_b: int, seed: int) -> Array:
    """Samples x labellings, 1 for the first group. The true labels come first."""
    n = n_a + n_b
    if comb(n, n_a) <= PERMUTATIONS + 1:
        return np.array([np.isin(np.arange(n), chosen) for chosen in combinations(range(n), n_a)], float).T
    true = (np.arange(n) < n_a).astype(float)
    return np.vstack([true, np.random.default_rng(seed).permuted(np.tile(true, (PERMUTATIONS, 1)), axis=1)]).T


def _welch(centred: Array, labellings: Array, n_a: int, n_b: int) -> Array:
    """|t| for every row and labelling. Rows sum to zero, so one group's sums give the other's."""
    squares = centred**2
    sums, squares_a = centred @ labellings, squares @ labellings
    squares_b = squares.sum(axis=1, keepdims=True) - squares_a
    error = (squares_a - sums**2 / n_a) / (n_a * (n_a - 1)) + (squares_b - sums**2 / n_b) / (n_b * (n_b - 1))
    floor = 1e-8 * squares.mean(axis=1, keepdims=True) + 1e-20
    return np.abs(sums) * (1 / n_a + 1 / n_b) / np.sqrt(np.maximum(error, floor))
