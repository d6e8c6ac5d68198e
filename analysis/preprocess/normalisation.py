"""Size factors and quantile normalisation, for the methods whose models hold a normalisation of their own."""

from collections.abc import Callable
from functools import partial

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.ranks import average_ranks, row_medians
from exprism.analysis.util.blocks import by_rows

FEWEST_REFERENCE_GENES = 10


def size_factors(counts: Array) -> Array:
    """For each column of genes x samples, its median ratio to the genes' geometric means.

    Only genes without a zero take part. Where next to none is free of zeros, each gene is judged by the
    samples that have it, as in DESeq2's "poscounts". Genes with a missing value never take part.
    """
    complete = ~np.isnan(counts).any(axis=1)
    positive = counts > 0
    positive[~complete] = False
    if not positive.any(axis=0).all():
        raise Refusal(
            "A sample has no reads in any gene that was measured in all samples, so its depth is unknown. "
            "Leave out empty samples, and those with many missing values."
        )
    everywhere, anywhere = positive.all(axis=1), positive.any(axis=1)
    if everywhere.sum() >= min(FEWEST_REFERENCE_GENES, anywhere.sum()):
        used, log = counts[everywhere], partial(np.log, dtype=np.float64, order="C")
        levels = by_rows(lambda genes: log(genes).mean(axis=1), used)
        return np.asarray(np.exp(by_rows(lambda samples: row_medians(log(samples) - levels), used.T)))
    logs = np.log(np.where(positive, counts, np.nan)[anywhere], dtype=np.float64)
    medians = np.nanmedian(logs - np.nansum(logs, axis=1, keepdims=True) / counts.shape[1], axis=0)
    return np.asarray(np.exp(medians - medians.mean()))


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
