"""Whether a gene set changes by more than it varies between replicates. Its genes may be co-regulated."""

import numpy as np
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.smoothing import spline_basis
from exprism.analysis.genes.enrichment import FEW_SETS
from exprism.analysis.stats.linear_models import posterior_variance, variance_prior
from exprism.analysis.stats.p_values import two_sided_p

MOST_PRIOR_DF = 2
"""Sets share genes and samples, so their variances err together and seem more alike than they are."""
_MANY_SAMPLES = 300
"""With more, no one direction has a say in a gene's weight, and the axes would be slow to find."""
_FILLING_ROUNDS = 30


def set_test(logs: Array, design: Design, membership: sparse.csr_array, trend: bool) -> tuple[Array, Array]:
    """For genes x samples and sets x genes: each set's t for the design's last column, and its p.

    A sample's score is the set's precision-weighted mean, less that of all genes. The scores' variance is
    shrunk towards that of other sets of the same size. Without that shrinking, this is the limit of a
    rotation test of the score (Wu et al. 2010), which limma calls fry.
    """
    basis = design.basis.copy()
    basis[:, -1] *= np.sign(basis[:, -1] @ design.columns[:, -1])
    logs, sizes, df = _filled(logs, basis[:, :-1]), membership.sum(axis=1), design.residual_df
    weights = gene_weights(logs, basis, trend)
    logs -= weights @ logs / weights.sum()
    # On this scale, a set of independent genes has unit variance.
    scores = (membership * weights) @ logs / np.sqrt(membership @ weights)[:, None]
    variance = np.maximum(np.square(scores - design.fitted(scores)).sum(axis=1) / df, 1e-20)
    prior_df = 0.0
    if len(sizes) >= FEW_SETS:
        by_size = np.column_stack([np.ones(len(sizes)), np.log(sizes)])
        prior, prior_df = variance_prior(variance, np.full(len(sizes), df), by_size, MOST_PRIOR_DF)
        variance = posterior_variance(variance, df, prior, prior_df)
    statistic = scores @ basis[:, -1] / np.sqrt(variance)
    return statistic, two_sided_p(statistic, df + prior_df)


def gene_weights(logs: Array, basis: Array, trend: bool) -> Array:
    """One over each gene's moderated variance without its largest effect, as in fry.

    `basis` is the design's, orthonormal, and ends in the tested direction. The effects are along that and the
    residuals' principal axes. So all directions are treated alike, as the test needs, and yet a gene that
    truly changes does not lose weight by its own change.
    """
    df, residuals = len(basis) - basis.shape[1], logs - logs @ basis @ basis.T
    squares = np.einsum("gs,gs->g", residuals, residuals)
    squares = np.maximum(squares, 1e-5 * np.median(squares) + 1e-20)
    by_mean = spline_basis(logs.mean(axis=1) * trend, 4)
    prior, prior_df = variance_prior(squares / df, np.full(len(logs), df), by_mean, len(logs) * df)
    squares += prior_df * prior
    if len(basis) <= _MANY_SAMPLES:
        # Any other axes would make the answer depend on the order of the samples.
        axes = np.linalg.eigh(residuals.T @ (residuals / squares[:, None]))[1]
        largest = np.square(residuals @ axes).max(axis=1)
        squares -= np.maximum(largest - np.square(logs @ basis[:, -1]), 0)
    return np.asarray((prior_df + df) / squares)


def _filled(logs: Array, covariates: Array) -> Array:
    """A gap takes the value that the covariates predict, which says nothing of what is tested."""
    logs = logs.astype(float)
    rows = np.isnan(logs).any(axis=1)
    own = logs[rows]
    gaps = np.isnan(own)
    filled = np.where(gaps, np.nanmean(own, axis=1, keepdims=True), own)
    for _ in range(_FILLING_ROUNDS):
        filled = np.where(gaps, filled @ covariates @ covariates.T, own)
    logs[rows] = filled
    return logs
