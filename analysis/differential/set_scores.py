"""Whether a gene set changes by more than it varies between replicates. Its genes may be co-regulated."""

import numpy as np
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.smoothing import spline_basis
from exprism.analysis.genes.enrichment import FEW_SETS
from exprism.analysis.stats.linear_models import variance_prior
from exprism.analysis.stats.p_values import two_sided_p

MOST_PRIOR_DF = 2
"""Sets share genes and samples, so their variances err together and seem more alike than they are."""
_FILLING_ROUNDS = 30


def set_test(logs: Array, design: Design, membership: sparse.csr_array, trend: bool) -> tuple[Array, Array]:
    """For genes x samples and sets x genes: each set's t for the design's last column, and its p.

    A sample's score is the set's precision-weighted mean, less that of all genes. The scores' variance is
    shrunk towards that of other sets of the same size. Without that shrinking, this is the limit of a
    rotation test of the score (Wu et al. 2010), which limma calls fry.
    """
    effects, weights = gene_effects(logs, design, trend)
    sizes, df = membership.sum(axis=1), design.residual_df
    centred = effects - np.average(effects, 0, weights)
    # On this scale, a set of independent genes has unit variance.
    scores = membership @ (weights[:, None] * centred) / np.sqrt(membership @ weights)[:, None]
    variance, prior_df = np.maximum(np.square(scores[:, 1:]).mean(axis=1), 1e-20), 0.0
    if len(sizes) >= FEW_SETS:
        by_size = np.column_stack([np.ones(len(sizes)), np.log(sizes)])
        prior, prior_df = variance_prior(variance, np.full(len(sizes), df), by_size, MOST_PRIOR_DF)
        variance = (prior_df * prior + df * variance) / (prior_df + df)
    statistic = scores[:, 0] / np.sqrt(variance)
    return statistic, two_sided_p(statistic, df + prior_df)


def gene_effects(logs: Array, design: Design, trend: bool) -> tuple[Array, Array]:
    """Each gene along the tested direction and then along the residuals' axes; and its weight.

    That is one over its moderated variance without its largest effect, as in fry. It treats all directions
    alike, as the test needs, and yet a gene that truly changes does not lose weight by its own change.
    """
    basis = np.linalg.qr(np.hstack([design.membership, design.columns]), "complete")[0]
    tested, df = design.n_parameters - 1, design.residual_df
    basis[:, tested] *= np.sign(basis[:, tested] @ design.columns[:, -1])
    logs = _filled(logs, basis[:, :tested])
    effects = logs @ basis[:, tested:]
    variance = np.square(effects[:, 1:]).mean(axis=1)
    variance = np.maximum(variance, 1e-5 * np.median(variance) + 1e-20)
    by_mean = spline_basis(logs.mean(axis=1) * trend, 4)
    prior, prior_df = variance_prior(variance, np.full(len(logs), df), by_mean, len(logs) * df)
    # Any other axes would make the answer depend on the order of the samples.
    residuals = effects[:, 1:] / np.sqrt(prior_df * prior + df * variance)[:, None]
    effects[:, 1:] = effects[:, 1:] @ np.linalg.eigh(residuals.T @ residuals)[1]
    squares = np.square(effects)
    posterior = (prior_df * prior + squares.sum(axis=1) - squares.max(axis=1)) / (prior_df + df)
    return effects, 1 / posterior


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
