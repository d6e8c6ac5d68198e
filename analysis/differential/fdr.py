"""False discovery rates."""

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.smoothing import lowess
from exprism.analysis.stats.p_values import adjusted_p


def filtered_fdr(p_values: Array, means: Array) -> Array:
    """The FDR among genes with enough reads, NaN for the rest: DESeq2's independent filtering.

    The cut-off is the lowest that finds about as many genes as any does.
    """
    empty = np.mean(means == 0)
    shares = np.linspace(empty, 0.95 if empty < 0.95 else 1, 50)
    rates = [adjusted_p(np.where(means >= cut, p_values, np.nan)) for cut in np.quantile(means, shares)]
    found = np.array([(rate < LEVEL).sum() for rate in rates])
    if found.max() <= 10:
        return rates[0]
    smooth = lowess(shares, found.astype(float), share=0.2)
    noise = np.sqrt(np.mean((found - smooth)[found > 0] ** 2))
    return rates[np.argmax(found > smooth.max() - noise)]
