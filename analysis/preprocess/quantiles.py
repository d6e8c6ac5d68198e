"""Quantile normalisation, split into what is learnt from a cohort and what is done to one sample."""

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.stats.ranks import average_ranks


def mean_quantiles(values: Array) -> Array:
    """The distribution that every sample is given: the mean of the sorted columns."""
    total = np.zeros(len(values))
    for column in values.T:
        total += np.sort(column)
    return total / values.shape[1]


def to_quantiles(values: Array, quantiles: Array) -> Array:
    """Give one sample the ascending `quantiles`, as limma's `normalizeQuantiles(ties=TRUE)` does."""
    ranks = average_ranks(values)
    return (quantiles[ranks.astype(int)] + quantiles[np.ceil(ranks).astype(int)]) / 2
