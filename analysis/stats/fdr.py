"""The false discovery rate."""

from typing import Literal

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.util.deferred import stats

SMALLEST_P = float(np.finfo(float).tiny)
"""Reported in place of a p-value that underflows, so that its logarithm can be drawn."""


def adjusted_p(p_values: Array, method: Literal["bh", "by"] = "bh") -> Array:
    """Adjusted by Benjamini and Hochberg, or Benjamini and Yekutieli. NaN stays NaN, and is no test."""
    adjusted, tested = np.array(p_values, float), ~np.isnan(p_values)
    adjusted[tested] = stats.false_discovery_control(adjusted[tested], method=method)
    return adjusted
