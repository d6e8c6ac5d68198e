"""One estimate from those of several cohorts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, two_sided_p

INTERVAL = ["effect", "lower", "upper"]
METHODS = "Estimates were pooled in a random-effects model (DerSimonian and Laird 1986)."


class Pooled(NamedTuple):
    effect: float
    lower: float
    upper: float
    p_value: float
    i_squared: float
    """The share of the variation between the estimates that is beyond chance. NaN for one estimate."""
    heterogeneity_p: float
    """Of Cochran's Q."""


def pooled(estimates: pd.DataFrame, ratios: bool = False) -> Pooled:
    """The mean weighted by 1 / (variance + τ²), of each `effect` with its 95% `lower` and `upper`.

    `ratios` are pooled as logs.
    """
    effects, lowers, uppers = (np.log if ratios else np.asarray)(estimates[INTERVAL].to_numpy(float).T)
    variances = np.square((uppers - lowers) / (2 * ORDINARY_CRITICAL))
    weights, df = 1 / variances, len(effects) - 1
    q = weights @ np.square(effects - np.average(effects, weights=weights))
    if df and q > df:
        weights = 1 / (variances + (q - df) / (weights.sum() - weights @ weights / weights.sum()))
    mean, error = np.average(effects, weights=weights), weights.sum() ** -0.5
    interval = mean + ORDINARY_CRITICAL * error * np.array([0, -1, 1])
    effect, lower, upper = map(float, np.exp(interval) if ratios else interval)
    i_squared, q_p = (float(1 - df / max(q, df)), float(chdtrc(df, q))) if df else (np.nan, np.nan)
    return Pooled(effect, lower, upper, float(two_sided_p(mean / error)), i_squared, q_p)
