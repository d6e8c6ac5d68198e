"""P-values: of a z, a t or an F, of a permutation test, and adjusted for the false discovery rate."""

from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaln, ndtr, ndtri, stdtr

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL

SMALLEST_P = float(np.finfo(float).tiny)
"""Reported in place of a p-value that underflows, so that its logarithm can be drawn."""
ORDINARY_CRITICAL = float(ndtri(1 - LEVEL / 2))
"""The standard errors on each side of a 95% interval."""
ROUNDING = 1e-9
"""Statistics that differ by less than this are tied."""


def adjusted_p(p_values: Array, method: Literal["bh", "by"] = "bh") -> Array:
    """Adjusted by Benjamini and Hochberg, or Benjamini and Yekutieli. NaN stays NaN, and is no test.

    It is SciPy's `false_discovery_control`, whose import would hold up the first page.
    """
    adjusted = np.array(p_values, float, order="C")
    flat = adjusted.reshape(-1)
    if ((flat < 0) | (flat > 1)).any():
        raise ValueError("p-values must be between 0 and 1")
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    ranks = np.arange(1.0, len(order) + 1)
    scaled = flat[order] * (len(order) / ranks) * (np.sum(1 / ranks) if method == "by" else 1)
    flat[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return adjusted


def holm_p(p_values: Array) -> Array:
    """Adjusted for the family-wise error rate (Holm 1979). NaN stays NaN, and is no test."""
    adjusted = np.array(p_values, float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.minimum(np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def two_sided_p(statistic: Array, df: Array | float | None = None) -> Array:
    """Of Student's t or, with no `df`, of a z."""
    size = np.abs(np.asarray(statistic, float))
    return np.maximum(2 * (ndtr(-size) if df is None else stdtr(df, -size)), SMALLEST_P)


def f_test_p(statistic: Array, tested: int, df: Array | float | None = None) -> Array:
    """Of an F of so many `tested` coefficients. With no `df`, the variance is known and this is a χ² test."""
    return np.maximum(
        chdtrc(tested, tested * statistic) if df is None else fdtrc(tested, df, statistic), SMALLEST_P
    )


def overlap_p(overlaps: Array, background: int, sizes: Array, draws: Array) -> Array:
    """The hypergeometric probability of at least this overlap, summed term by term: for few `draws` only."""

    def log_choose(n: Array | int, k: Array) -> Array:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    hits, sizes, draws = np.arange(draws.max() + 1), sizes[..., None], draws[..., None]
    ways = log_choose(sizes, hits) + log_choose(background - sizes, draws - hits)
    terms = np.exp(ways - log_choose(background, draws)) * (hits >= overlaps[..., None])
    return np.asarray(terms.sum(axis=-1).clip(max=1))


def permutation_p(observed: Array | float, null: Array) -> Array:
    """The share of shuffles that did at least as well, counting the real data as one of them."""
    beaten = np.searchsorted(np.sort(null), np.asarray(observed) - ROUNDING)
    return np.asarray((1 + len(null) - beaten) / (1 + len(null)))
