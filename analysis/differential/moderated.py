"""The moderated t and F tests (Smyth 2004), for log expression."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.linear import Design, Weighted, estimates_table
from exprism.analysis.differential.smoothing import spline_basis
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.linear_models import posterior_variance, variance_prior
from exprism.analysis.stats.p_values import adjusted_p, f_test_p, two_sided_p
from exprism.analysis.stats.products import vecdot


class LeastSquares(NamedTuple):
    """A row for each gene."""

    mean: Array
    coefficients: Array
    """NaN for one that the gene's missing values leave undetermined."""
    unscaled: Array
    """The covariance of the tested coefficients, for unit noise."""
    squares: Array
    """The residuals' sum of squares."""
    df: Array


def moderated_t(logs: Array, design: Design, trend: bool) -> pd.DataFrame:
    """t = β / √(v s̃²) on d0 + d degrees of freedom, with s̃² = (d0 s0² + d s²) / (d0 + d) (Smyth 2004).

    Of k tested coefficients, the statistic is F = βᵀV⁻¹β / (k s̃²). From genes x samples, an `estimates_table`
    with mean, statistic, p_value and fdr. A gene is fitted to the samples that have a value, and tested if it
    varies and they give its tested coefficients and a variance.
    """
    mean, coefficients, unscaled, squares, df = least_squares(logs, design)
    varies = np.fmax.reduce(logs, axis=1) > np.fmin.reduce(logs, axis=1)
    tested = varies & (df > 0) & ~np.isnan(design.effect(coefficients))
    df = df[tested]
    variance = squares[tested] / df
    if len(df) < 3 or np.median(variance) < 1e-20:
        raise Refusal(
            "Too few genes vary within the groups to test against. "
            "Check that the samples are not copies of each other, and that they have values."
        )
    basis = spline_basis(mean[tested] if trend else np.zeros(len(df)), 2 + (len(df) >= 6) + (len(df) >= 30))
    prior, prior_df = variance_prior(np.maximum(variance, 1e-5 * np.median(variance)), df, basis)
    posterior = posterior_variance(variance, df, prior, prior_df)
    total_df = np.minimum(df + prior_df, df.sum())
    effects, covariance = coefficients[tested, -design.tested :], unscaled[tested] * posterior[:, None, None]
    statistic, p_values, margin = np.full((3, len(logs)), np.nan)
    if design.tested == 1:
        error = np.sqrt(covariance[:, 0, 0])
        statistic[tested] = effects[:, 0] / error
        p_values[tested] = two_sided_p(statistic[tested], total_df)
        distinct, which = np.unique(total_df, return_inverse=True)
        margin[tested] = error * stdtrit(distinct, 1 - LEVEL / 2)[which]
    else:
        whitened = np.linalg.solve(covariance, effects[:, :, None])[:, :, 0]
        statistic[tested] = vecdot(effects, whitened) / design.tested
        p_values[tested] = f_test_p(statistic[tested], design.tested, total_df)
    slopes = coefficients[:, design.membership.shape[1] :]
    slopes[~varies] = 0 * np.abs(slopes[~varies])  # Not rounding's remainder.
    columns = {"mean": mean, "statistic": statistic, "p_value": p_values, "fdr": adjusted_p(p_values)}
    return estimates_table(design, coefficients, margin, **columns)


def least_squares(logs: Array, design: Design) -> LeastSquares:
    parts = [_least_squares(logs[rows], design) for rows in design.batches(max(len(logs), 1))]
    return LeastSquares(*map(np.concatenate, zip(*parts, strict=True)))


def _least_squares(logs: Array, design: Design) -> LeastSquares:
    present = np.isfinite(logs)
    values, n = np.where(present, logs, 0).astype(np.float64), present.sum(axis=1)
    system = Weighted(design, present.astype(float))
    # Missing values can make columns dependent, which an ordinary inverse would not survive.
    distinct = system.information[:1] if present.all() else system.information
    strengths, axes = np.linalg.eigh(distinct)
    usable = strengths > 1e-9
    inverse = np.divide(1, strengths, np.zeros_like(strengths), where=usable)
    covariance = (axes * inverse[:, None, :]) @ axes.transpose(0, 2, 1)
    system.covariance = np.broadcast_to(covariance, system.information.shape)
    estimable = np.broadcast_to(
        (axes**2 * usable[:, None, :]).sum(axis=2) > 1 - 1e-8, system.information.shape[:2]
    )
    filled = system.block_weights > 0.5
    coefficients, fitted = system.solve(values)
    return LeastSquares(
        values.sum(axis=1) / np.where(n > 0, n, np.nan),
        np.where(np.hstack([filled & estimable.all(axis=1, keepdims=True), estimable]), coefficients, np.nan),
        system.covariance[:, -design.tested :, -design.tested :].copy(),
        (present * (values - fitted) ** 2).sum(axis=1),
        n - filled.sum(axis=1) - usable.sum(axis=1),
    )
