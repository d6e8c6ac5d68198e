"""What all the genes together say about a gene's dispersion, given its mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, polygamma

from exprism.analysis.core import Array
from exprism.analysis.differential.smoothing import local_lines
from exprism.analysis.errors import Refusal

SMALLEST_DISPERSION = 1e-8
SMALLEST_VARIANCE = 0.25
_MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class Prior:
    trend: Callable[[Array], Array]
    """The typical dispersion at a mean normalised count."""
    spread: float
    """The robust standard deviation of the genes' log estimates about the trend."""
    variance: float
    """The part of that spread, squared, that is not sampling noise."""


def fit_prior(means: Array, dispersions: Array, residual_df: int) -> Prior:
    """The log-normal prior of Love et al. (2014), from each gene's mean count and its own dispersion."""
    informative = dispersions > 100 * SMALLEST_DISPERSION
    if informative.sum() < 3:
        raise Refusal(
            "The samples of a group hardly differ in any gene, so there is no biological variation to test "
            "against. Check that they are not copies of each other, and that the values are raw counts."
        )
    means, dispersions = means[informative], dispersions[informative]
    trend = _hyperbola(means, dispersions) or _local_trend(means, dispersions)
    residuals = np.log(dispersions / trend(means))
    spread = _MAD_TO_SD * float(np.median(np.abs(residuals - np.median(residuals))))
    if residual_df > 3:
        variance = spread**2 - float(polygamma(1, residual_df / 2))
    else:
        variance = _variance_by_shape(residuals, residual_df)
    return Prior(trend, spread, max(variance, SMALLEST_VARIANCE))


def _hyperbola(means: Array, dispersions: Array) -> Callable[[Array], Array] | None:
    """a + b / mean, by gamma regression without the genes far from it. None where that does not fit."""
    terms = np.column_stack([np.ones(len(means)), 1 / means])
    coefficients = np.array([0.1, 1.0])
    for _ in range(11):
        ratio = dispersions / (terms @ coefficients)
        near, before = (ratio > 1e-4) & (ratio < 15), coefficients
        x, y = terms[near], dispersions[near]
        for _ in range(25):
            if ((fitted := x @ coefficients) <= 0).any():
                return None
            last, coefficients = coefficients, np.linalg.lstsq(x / fitted[:, None], y / fitted, rcond=None)[0]
            if np.allclose(coefficients, last, rtol=1e-9, atol=0):
                break
        if (coefficients <= 0).any():
            return None
        if (np.log(coefficients / before) ** 2).sum() < 1e-6:
            return lambda at: np.asarray(coefficients[0] + coefficients[1] / at)
    return None


def _local_trend(means: Array, dispersions: Array) -> Callable[[Array], Array]:
    """A smooth curve on the log scale. Genes with more reads have better estimates, and weigh more."""
    x = np.log(means)
    knots = np.linspace(x.min(), x.max(), 50)
    curve = local_lines(x, np.log(dispersions), means, knots, share=0.7)
    return lambda at: np.asarray(np.exp(np.interp(np.log(at), knots, curve)))


def _variance_by_shape(residuals: Array, df: int) -> float:
    """The variance of the normal that, added to log(chi-squared / df), best gives the residuals' histogram.

    With so few replicates the sampling noise is too skewed for its variance simply to be subtracted.
    """
    edges = np.linspace(-10, 10, 41)
    observed = np.histogram(residuals, edges)[0]
    deviates = np.linspace(-5, 5, 101)
    variances = np.linspace(0, 8, 401)
    shifted = edges[:, None] - np.sqrt(variances)[:, None, None] * deviates
    shares = np.diff(chdtr(df, df * np.exp(shifted)) @ np.exp(-(deviates**2) / 2), axis=1)
    # The floor stops one stray gene from deciding the answer.
    shares = shares / shares.sum(axis=1, keepdims=True) + 1e-4
    return float(variances[np.argmax(np.log(shares) @ observed)])
