"""Ordering rows so that similar ones lie side by side."""

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.util.deferred import hierarchy


def cluster_order(rows: Array) -> Array:
    """The leaves of Ward's hierarchical clustering, on Euclidean distance."""
    if len(rows) < 3:
        return np.arange(len(rows))
    return np.asarray(hierarchy.leaves_list(hierarchy.linkage(rows, "ward")))


def evenly_spaced(total: int, most: int) -> Array:
    """All positions below `total`, or `most` of them at even steps."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)
