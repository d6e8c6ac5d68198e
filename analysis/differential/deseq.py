"""DESeq2's Wald and likelihood ratio tests (Love, Huber and Anders 2014), for all genes at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import cooks, dispersion, glm
from exprism.analysis.differential.linear import Design, Weighted, estimates_table
from exprism.analysis.differential.prior import Prior, fit_prior
from exprism.analysis.differential.smoothing import lowess
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, adjusted_p, f_test_p, two_sided_p


@dataclass(frozen=True, eq=False)
class _Fit:
    coefficients: Array
    statistic: Array
    error: Array
    influences: Array
    prior: Prior


def deseq(
    values: Array, design: Design, progress: Progress = silent, sizes: Array | None = None
) -> pd.DataFrame:
    """count ~ NB(size factor · exp(Xβ), dispersion), for genes x samples.

    The statistic is Wald's β / SE(β) or, of several coefficients, the likelihood ratio's χ². Gives an
    `estimates_table` with mean, statistic, p_value, fdr, and whether a count was an outlier that was
    `replaced`, or one that left the gene `withheld`. A gene with a missing count is not tested.
    """
    counts = np.rint(np.maximum(values, 0), dtype=np.float64)
    sizes = size_factors(counts) if sizes is None else sizes
    means = (counts / sizes).mean(axis=1)
    coefficients = np.full((len(counts), design.n_parameters), np.nan)
    statistic, error = np.full((2, len(counts)), np.nan)
    replaced, withheld = np.zeros((2, len(counts)), bool)
    rows = np.flatnonzero(means > 0)
    counts = counts[rows]
    first = _fit(counts, sizes, design, None, progress)
    coefficients[rows], statistic[rows], error[rows] = first.coefficients, first.statistic, first.error
    withheld[rows] = cooks.untestable(counts, first.influences, design)

    progress(0.9, "Refitting genes with outlying counts")
    outlying = cooks.replaceable(first.influences, design)
    affected = outlying.any(axis=1)
    rows, counts, outlying = rows[affected], counts[affected], outlying[affected]
    counts = np.where(outlying, cooks.typical_counts(counts, sizes), counts)
    replaced[rows], means[rows] = True, (counts / sizes).mean(axis=1)
    # Stands for a gene whose only reads were the outliers.
    coefficients[rows], statistic[rows], error[rows] = 0, 0, np.nan
    if (left := counts.any(axis=1)).any():
        second, rows = _fit(counts[left], sizes, design, first.prior, silent), rows[left]
        coefficients[rows], statistic[rows], error[rows] = second.coefficients, second.statistic, second.error

    statistic[withheld] = error[withheld] = np.nan
    p_values = (
        two_sided_p(statistic) if design.tested == 1 else f_test_p(statistic / design.tested, design.tested)
    )
    return estimates_table(
        design,
        coefficients / np.log(2),
        ORDINARY_CRITICAL * error / np.log(2),
        mean=means,
        statistic=statistic,
        p_value=p_values,
        fdr=filtered_fdr(p_values, np.nan_to_num(means)),
        replaced=replaced,
        withheld=withheld,
    )


def _fit(counts: Array, sizes: Array, design: Design, prior: Prior | None, progress: Progress) -> _Fit:
    n = len(counts)
    means = (counts / sizes).mean(axis=1)
    own, statistic, error = np.full((3, n), np.nan)
    coefficients = np.empty((n, design.n_parameters))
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
        coefficients[rows] = fit.coefficients
        if design.tested == 1:
            error[rows] = np.sqrt(system.covariance[:, -1, -1])
            statistic[rows] = fit.coefficients[:, -1] / error[rows]
        else:
            reduced = _reduced(counts[rows], sizes, design.reduced, final)
            statistic[rows] = glm.likelihood_ratio(counts[rows], fit, reduced, final)
        influences[rows] = cooks.influence(counts[rows], sizes, design, fit.expected, system.leverage())
    return _Fit(coefficients, statistic, error, influences, prior)


def _reduced(counts: Array, sizes: Array, design: Design, dispersions: Array) -> glm.Regression:
    """As in DESeq2, a bare intercept is not fitted but taken from the mean normalised count."""
    if design.n_parameters > 1:
        return glm.regress(counts, sizes, design, dispersions)
    means = (counts / sizes).mean(axis=1, keepdims=True)
    return glm.Regression(np.log(means), means * sizes)


def filtered_fdr(p_values: Array, means: Array) -> Array:
    """The FDR among genes with enough reads, NaN for the rest: DESeq2's independent filtering.

    The cut-off is the lowest that finds about as many genes as any does.
    """
    empty = np.mean(means == 0)
    shares = np.linspace(empty, 0.95 if empty < 0.95 else 1, 50)
    cuts, order = np.quantile(means, shares), np.argsort(p_values)[: np.isfinite(p_values).sum()]
    ascending, levels = p_values[order], means[order]
    found, best = np.array([_discoveries(ascending[levels >= cut]) for cut in cuts]), 0
    if found.max() > 10:
        smooth = lowess(shares, found.astype(float), share=0.2)
        noise = np.sqrt(np.mean((found - smooth)[found > 0] ** 2))
        best = int(np.argmax(found > smooth.max() - noise))
    return adjusted_p(np.where(means >= cuts[best], p_values, np.nan))


def _discoveries(ascending: Array) -> int:
    """How many of these p-values have an FDR below the level."""
    ranks = np.arange(1, len(ascending) + 1)
    return int(ranks[ascending * (len(ascending) / ranks) < LEVEL].max(initial=0))
