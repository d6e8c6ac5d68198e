"""How deeply each sample was sequenced, judged by the genes that do not change."""

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.errors import Refusal

FEWEST_REFERENCE_GENES = 10


def size_factors(counts: Array) -> Array:
    """For each column of genes x samples, its median ratio to the genes' geometric means.

    Only genes without a zero take part. Where next to none is free of zeros, each gene is judged by the
    samples that have it, as in DESeq2's "poscounts". Genes with a missing value never take part.
    """
    counts = counts[~np.isnan(counts).any(axis=1)]
    positive = counts > 0
    if not positive.any(axis=0).all():
        raise Refusal(
            "A sample has no reads in any gene that was measured in all samples, so its depth is unknown. "
            "Leave out empty samples, and those with many missing values."
        )
    everywhere, anywhere = positive.all(axis=1), positive.any(axis=1)
    if everywhere.sum() >= min(FEWEST_REFERENCE_GENES, anywhere.sum()):
        logs = np.log(counts[everywhere], dtype=np.float64)
        return np.asarray(np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)))
    logs = np.log(np.where(positive, counts, np.nan)[anywhere], dtype=np.float64)
    medians = np.nanmedian(logs - np.nansum(logs, axis=1, keepdims=True) / counts.shape[1], axis=0)
    return np.asarray(np.exp(medians - medians.mean()))
