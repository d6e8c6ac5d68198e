"""The moderated t test (Smyth 2004), for log expression."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.differential.linear import Design, Weighted
from exprism.analysis.differential.smoothing import spline_basis
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.linear_models import variance_prior
from exprism.analysis.stats.p_values import adjusted_p, two_sided_p


def moderated_t(logs: Array, design: Design, trend: bool) -> pd.DataFrame:
    """t = β / √(v s̃²) on d0 + d degrees of freedom, with s̃² = (d0 s0² + d s²) / (d0 + d) (Smyth 2004).

    From genes x samples, a row per gene: mean, log2_fold_change, statistic, p_value, fdr. A gene is fitted
    to the samples that have a value, and tested if it varies and they give a difference and a variance.
    """
    fits = np.hstack([_least_squares(logs[rows], design) for rows in design.batches(len(logs))])
    mean, effect, unscaled, squares, df = fits
    varies = np.fmax.reduce(logs, axis=1) > np.fmin.reduce(logs, axis=1)
    tested = varies & (df > 0) & ~np.isnan(effect)
    df = df[tested]
    variance = squares[tested] / df
    if len(df) < 3 or np.median(variance) < 1e-20:
        raise Refusal(
            "Too few genes vary within the groups to test against. "
            "Check that the samples are not copies of each other, and that they have values."
        )
    basis = spline_basis(mean[tested] if trend else np.zeros(len(df)), 2 + (len(df) >= 6) + (len(df) >= 30))
    prior, prior_df = variance_prior(np.maximum(variance, 1e-5 * np.median(variance)), df, basis)
    posterior = prior + (variance - prior) * df / (df + prior_df)
    statistic, p_values = np.full((2, len(logs)), np.nan)
    statistic[tested] = effect[tested] / np.sqrt(unscaled[tested] * posterior)
    p_values[tested] = two_sided_p(statistic[tested], np.minimum(df + prior_df, df.sum()))
    return pd.DataFrame(
        {
            "mean": mean,
            "log2_fold_change": np.where(varies, effect, 0 * np.abs(effect)),
            "statistic": statistic,
            "p_value": p_values,
            "fdr": adjusted_p(p_values),
        }
    )


def _least_squares(logs: Array, design: Design) -> Array:
    """Five rows: the mean, the difference, its variance for unit noise, residual squares and their df."""
    present = np.isfinite(logs)
    values, n = np.where(present, logs, 0).astype(np.float64), present.sum(axis=1)
    system = Weighted(design, present.astype(float))
    # Missing values can make columns dependent, which an ordinary inverse would not survive.
    strengths, axes = np.linalg.eigh(system.information)
    usable = strengths > 1e-9
    inverse = np.divide(1, strengths, np.zeros_like(strengths), where=usable)
    system.covariance = (axes * inverse[:, None, :]) @ axes.transpose(0, 2, 1)
    estimable = (axes[:, -1] ** 2 * usable).sum(axis=1) > 1 - 1e-8
    effect, fitted = system.solve(values)
    return np.array(
        [
            values.sum(axis=1) / np.where(n > 0, n, np.nan),
            np.where(estimable, effect, np.nan),
            system.covariance[:, -1, -1],
            (present * (values - fitted) ** 2).sum(axis=1),
            n - (system.block_weights > 0.5).sum(axis=1) - usable.sum(axis=1),
        ]
    )
