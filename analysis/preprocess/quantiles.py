"""Quantile normalisation, split into what is learnt from a cohort and what is done to one sample."""

from collections.abc import Callable

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.stats.ranks import average_ranks


def mean_quantiles(values: Array) -> Array:
    """The distribution that every sample is given: the mean of the sorted columns."""
    total = np.zeros(len(values))
    for column in values.T:
        total += np.sort(column)
    return total / values.shape[1]


def quantile_normalised(values: Array, quantiles_of: Callable[[Array], Array] | None) -> Array:
    """Genes x samples, each column from its ranks alone, as limma's `normalizeQuantiles(ties=TRUE)`.

    `quantiles_of` takes flags of a sample's measured genes, and gives them as many ascending values. With
    None, a sample only loses its median: the spread of log ratios is their signal. NaN stays.
    """
    levels, before = np.full(values.shape[::-1], np.nan, np.float32), None
    for level, column in zip(levels, np.ascontiguousarray(values.T), strict=True):
        if not (measured := np.isfinite(column)).any():
            continue
        if quantiles_of is None:
            level[measured] = column[measured] - np.median(column[measured])
            continue
        if before is None or not np.array_equal(measured, before):
            before, quantiles = measured, quantiles_of(measured)
        ranks = average_ranks(column[measured])
        level[measured] = (quantiles[ranks.astype(int)] + quantiles[np.ceil(ranks).astype(int)]) / 2
    return np.ascontiguousarray(levels.T)
