"""DESeq2's Wald test (Love, Huber and Anders 2014), for all genes at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import cooks, dispersion, glm
from exprism.analysis.differential.linear import Design, Weighted
from exprism.analysis.differential.prior import Prior, fit_prior
from exprism.analysis.differential.smoothing import lowess
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.stats.p_values import adjusted_p, two_sided_p


@dataclass(frozen=True, eq=False)
class _Wald:
    effect: Array
    statistic: Array
    influences: Array
    prior: Prior


def deseq(
    values: Array, design: Design, progress: Progress = silent, sizes: Array | None = None
) -> pd.DataFrame:
    """count ~ NB(size factor · exp(Xβ), dispersion), for genes x samples. The statistic is β / SE(β).

    A row per gene: mean, log2_fold_change, statistic, p_value, fdr, and whether a count was an outlier that
    was `replaced`, or one that left the gene `withheld`. A gene with a missing count is not tested.
    """
    counts = np.rint(np.maximum(values, 0), dtype=np.float64)
    sizes = size_factors(counts) if sizes is None else sizes
    means = (counts / sizes).mean(axis=1)
    effect, statistic = np.full((2, len(counts)), np.nan)
    replaced, withheld = np.zeros((2, len(counts)), bool)
    rows = np.flatnonzero(means > 0)
    counts = counts[rows]
    first = _wald(counts, sizes, design, None, progress)
    effect[rows], statistic[rows] = first.effect, first.statistic
    withheld[rows] = cooks.untestable(counts, first.influences, design)

    progress(0.9, "Refitting genes with outlying counts")
    outlying = cooks.replaceable(first.influences, design)
    affected = outlying.any(axis=1)
    rows, counts, outlying = rows[affected], counts[affected], outlying[affected]
    counts = np.where(outlying, cooks.typical_counts(counts, sizes), counts)
    replaced[rows], means[rows] = True, (counts / sizes).mean(axis=1)
    effect[rows] = statistic[rows] = 0  # Stands for a gene whose only reads were the outliers.
    if (left := counts.any(axis=1)).any():
        second = _wald(counts[left], sizes, design, first.prior, silent)
        effect[rows[left]], statistic[rows[left]] = second.effect, second.statistic

    statistic[withheld] = np.nan
    p_values = two_sided_p(statistic)
    return pd.DataFrame(
        {
            "mean": means,
            "log2_fold_change": effect / np.log(2),
            "statistic": statistic,
            "p_value": p_values,
            "fdr": filtered_fdr(p_values, np.nan_to_num(means)),
            "replaced": replaced,
            "withheld": withheld,
        }
    )


def _wald(counts: Array, sizes: Array, design: Design, prior: Prior | None, progress: Progress) -> _Wald:
    n = len(counts)
    means = (counts / sizes).mean(axis=1)
    own, effect, statistic = np.empty((3, n))
    expected, influences = np.empty_like(counts), np.empty_like(counts)
    for rows in design.batches(n):
        progress(0.4 * rows.start / n, "Estimating dispersions")
        own[rows], expected[rows] = dispersion.genewise(counts[rows], sizes, design)
    prior = prior or fit_prior(means, own, design.residual_df)
    for rows in design.batches(n):
        progress(0.4 + 0.5 * rows.start / n, "Testing genes")
        final = dispersion.shrunken(counts[rows], expected[rows], design, own[rows], means[rows], prior)
        fit = glm.regress(counts[rows], sizes, design, final)
        system = Weighted(design, glm.weights(fit.expected, final))
        effect[rows], statistic[rows] = fit.effect, fit.effect / np.sqrt(system.covariance[:, -1, -1])
        influences[rows] = cooks.influence(counts[rows], sizes, design, fit.expected, system.leverage())
    return _Wald(effect, statistic, influences, prior)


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
