"""Preranked gene set enrichment analysis (Subramanian et al. 2005), for thousands of sets at once."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from exprism.analysis.core import Array

PERMUTATIONS = 4000
SMALLEST_P = 1e-10
_NULL_SIZES = 16
"""Random sets are drawn at so many sizes. The null changes smoothly between them."""
_FEWEST_ALIKE = 40
"""The random sets that must lean a set's way for it to be scored. Past the last so many lies the tail."""


def gsea(statistic: Array, membership: sparse.csr_array, seed: int = 0) -> tuple[pd.DataFrame, Array]:
    """For genes in falling order and sets x genes: each set's es, nes and p_value, and its leading edge.

    The NES is the ES over the mean of random sets that lean the same way, and p is the share of those that
    score as much. Both are NaN where the ranking is so lopsided that next to none does. The leading edges are
    flags for `membership`'s entries, whose columns must be sorted within each row.
    """
    weights, sizes = _weights(statistic), np.diff(membership.indptr)
    scores, leading = np.empty(len(sizes)), np.empty(membership.nnz, bool)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        entries = membership.indptr[rows, None] + np.arange(size)
        steps = _steps(weights, membership.indices[entries])
        scores[rows], leading[entries] = _scores(*steps), _leading(*steps)
    grid = np.unique(np.geomspace(sizes.min(), sizes.max(), _NULL_SIZES).round().astype(int))
    rng = np.random.default_rng(seed)
    drawn = np.array([rng.choice(len(weights), grid[-1], replace=False) for _ in range(PERMUTATIONS)])
    null = [_scores(*_steps(weights, np.sort(drawn[:, :size]))) for size in grid]
    nes, p_values = np.full((2, len(sizes)), np.nan)
    for sign in (1, -1):
        if (side := sign * scores > 0).any():
            alike = [np.sort(sign * each[sign * each > 0]) for each in null]
            own, p_values[side] = _judged(sign * scores[side], sizes[side], alike, grid, weights[::sign])
            nes[side] = sign * own
    return pd.DataFrame({"es": scores, "nes": nes, "p_value": p_values}), leading


def running_score(statistic: Array, positions: Array) -> tuple[Array, Array, Array]:
    """At a set's ascending positions: the running sum just before, that just after, and the leading edge."""
    before, after = _steps(_weights(statistic), positions[None])
    return before[0], after[0], _leading(before, after)[0]


def _weights(statistic: Array) -> Array:
    return np.maximum(np.abs(np.asarray(statistic, float)), 1e-12)


def _steps(weights: Array, positions: Array) -> tuple[Array, Array]:
    """The sum rises by a member's share of the set's weight, and falls evenly at all other genes."""
    size, own = positions.shape[1], weights[positions]
    own /= own.sum(axis=1, keepdims=True)
    after = own.cumsum(axis=1) - (positions - np.arange(size)) / (len(weights) - size)
    return after - own, after


def _scores(before: Array, after: Array) -> Array:
    """The running sum's farthest point from zero."""
    low, high = before.min(axis=1), after.max(axis=1)
    return np.where(high >= -low, high, low)


def _leading(before: Array, after: Array) -> Array:
    """Flags the members up to the peak, or from the trough on."""
    members = np.arange(before.shape[1])
    up, down = members <= after.argmax(axis=1)[:, None], members >= before.argmin(axis=1)[:, None]
    return np.where(_scores(before, after)[:, None] > 0, up, down)


def _judged(
    scores: Array, sizes: Array, null: list[Array], grid: Array, weights: Array
) -> tuple[Array, Array]:
    """The NES and p of positive scores, from the ascending positive scores of random sets of each size."""
    means = np.array([each.mean() if len(each) >= _FEWEST_ALIKE else np.nan for each in null])
    nes = scores / np.exp(np.interp(np.log(sizes), np.log(grid), np.log(means)))
    levels, rates = _rates(weights)
    log_p = np.zeros(len(scores))
    for size, random, mean, share in zip(grid, null, means, np.eye(len(grid)), strict=True):
        part = np.interp(np.log(sizes), np.log(grid), share)
        if np.isnan(mean) or not part.any():
            continue
        # Beyond the random sets, p falls as its Chernoff bound does.
        start, own = random[-_FEWEST_ALIKE // 2], nes * mean
        beaten = len(random) - np.searchsorted(random, np.minimum(own, start))
        further = np.interp(np.maximum(own, start), levels, rates) - np.interp(start, levels, rates)
        effective_size = size * (1 - size / len(weights))
        log_p += part * (np.log((beaten + 1) / (len(random) + 1)) - effective_size * further)
    return nes, np.where(np.isnan(nes), np.nan, np.maximum(np.exp(log_p), SMALLEST_P))


def _rates(weights: Array) -> tuple[Array, Array]:
    """Scores e, and the rate I(e) in P(ES ≥ e) ≈ exp(−m I(e)) for m random genes.

    The sum reaches e at the share k of the ranking if Σ w (1[gene is before k] − e − k) ≥ 0 over the set. So
    I(e) = min over k of max over θ of −log mean exp(θ w (1[before k] − e − k)), here with genes in bins.
    """
    n = len(weights)
    edges = np.unique(np.round(n * expit(np.linspace(-1, 1, 80) * np.log(2 * n + 1))).astype(int))
    binned = np.array([weights[start:end].mean() for start, end in pairwise(edges)]) / weights.mean()
    margins = (np.tri(len(binned)) - edges[1:, None] / n)[:-1]
    levels, tilts = np.linspace(0, 1, 51), np.geomspace(0.01, 100, 48)[:, None, None] * binned
    shares = np.diff(edges) / n
    bounds = [(np.exp(np.clip(tilts * (margins - e), -60, 60)) @ shares).min(axis=0).max() for e in levels]
    return levels, np.maximum(-np.log(bounds), 0)
