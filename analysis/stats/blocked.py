"""Tests of any difference between groups, made within blocks: pairs, batches or strata.

Each takes a value, a group and a block for every unit, with groups and blocks numbered from 0, and gives
a p, which is NaN where nothing varies.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.stats.p_values import SMALLEST_P, f_test_p
from exprism.analysis.util.deferred import stats

_EXACT_BELOW = 50
"""R's limit, so that `wilcox.test` gives the same p."""
_ROUNDING = 1e-10


def _indicators(codes: Array) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _centred(values: Array, blocks: Array) -> Array:
    """Units x columns, less each block's mean."""
    return np.asarray(values - (_indicators(blocks) @ values / np.bincount(blocks)[:, None])[blocks])


def contrasts(groups: Array, blocks: Array) -> Array:
    """Units x groups: the groups' indicators, centred within blocks."""
    return _centred(np.eye(groups.max() + 1)[groups], blocks)


def anova_p(values: Array, groups: Array, blocks: Array) -> float:
    """The F test of `y ~ block + group`. Of two groups it is Student's t test, and of pairs the paired."""
    x, y = contrasts(groups, blocks), _centred(values[:, None], blocks)[:, 0]
    effects, _, tested, _ = np.linalg.lstsq(x, y, rcond=_ROUNDING)
    explained, left = np.square(x @ effects).sum(), np.square(y - x @ effects).sum()
    df = len(y) - blocks.max() - 1 - tested
    if min(df, tested) < 1 or left <= _ROUNDING * max(explained, _ROUNDING):
        return np.nan
    return float(f_test_p(explained / tested / (left / df), int(tested), df))


def stratified_rank_p(values: Array, groups: Array, blocks: Array) -> float:
    """χ² = T'V⁻T, where T sums each group's ranks within blocks, over the block's size + 1.

    V is T's covariance under permutation within blocks. With one block this is Kruskal and Wallis's test,
    with complete blocks Friedman's, and with two groups van Elteren's.
    """
    sizes = np.bincount(blocks)[blocks]
    scores = pd.Series(values).groupby(blocks).rank().to_numpy() / (sizes + 1) - 0.5
    x = contrasts(groups, blocks)
    spread = np.bincount(blocks, scores**2)[blocks] / np.maximum(sizes - 1, 1)
    solved, _, tested, _ = np.linalg.lstsq(x.T @ (x * spread[:, None]), scores @ x, rcond=_ROUNDING)
    return float(f_test_p(scores @ x @ solved / tested, int(tested))) if tested else np.nan


def rank_sum_test_p(values: Array, groups: Array, blocks: Array) -> float:
    """Wilcoxon's, of two groups in one block."""
    if not np.ptp(values):
        return np.nan
    exact = np.bincount(groups).max() < _EXACT_BELOW and len(np.unique(values)) == len(values)
    sides = values[groups == 0], values[groups == 1]
    return max(
        float(stats.mannwhitneyu(*sides, method="exact" if exact else "asymptotic").pvalue), SMALLEST_P
    )


def signed_rank_p(values: Array, groups: Array, blocks: Array) -> float:
    """Wilcoxon's, where each block is a pair."""
    sizes = np.abs(differences := np.bincount(blocks, values * (2 * groups - 1)))
    if not sizes.any():
        return np.nan
    exact = len(sizes) < _EXACT_BELOW and sizes.all() and len(np.unique(sizes)) == len(sizes)
    tested = stats.wilcoxon(differences, correction=True, method="exact" if exact else "approx")
    return max(float(tested.pvalue), SMALLEST_P)
