"""Quantile normalisation, split into what is learnt from a cohort and what is done to one sample."""

import numpy as np

from exprism.analysis.stored import Array


def mean_quantiles(values: Array) -> Array:
    """The distribution that every sample is given: the mean of the sorted columns."""
    total = np.zeros(len(values))
    for column in values.T:
        total += np.sort(column)
    return total / values.shape[1]


def average_ranks(values: Array) -> Array:
    """Ranks from 0. Ties share their mean rank: breaking them would invent signal among zero counts."""
    order = np.argsort(values)
    ascending = values[order]
    edges = np.flatnonzero(np.r_[True, ascending[1:] != ascending[:-1], True])
    ranks = np.empty(len(values))
    ranks[order] = np.repeat((edges[:-1] + edges[1:] - 1) / 2, np.diff(edges))
    return ranks


def to_quantiles(values: Array, quantiles: Array) -> Array:
    """Give one sample the ascending `quantiles`, as limma's `normalizeQuantiles(ties=TRUE)` does."""
    ranks = average_ranks(values)
    return (quantiles[ranks.astype(int)] + quantiles[np.ceil(ranks).astype(int)]) / 2
