"""The false discovery rate."""

import numpy as np

from exprism.analysis.core.stored import Array

SMALLEST_P = float(np.finfo(float).tiny)
"""Reported in place of a p-value that underflows, so that its logarithm can be drawn."""


def benjamini_hochberg(p_values: Array) -> Array:
    """NaN stays NaN, and does not count as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    rates = np.full(len(p_values), np.nan)
    rates[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return rates
