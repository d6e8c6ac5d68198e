"""The negative binomial regression of each gene's counts, given its dispersion."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from exprism.analysis.core import Array
from exprism.analysis.differential.linear import Design, Weighted

SMALLEST_MEAN = 0.5
"""DESeq2's floor on an expected count. It keeps the fold change finite where a group has no reads."""
_MOST_STEPS = 300
_LONGEST_STEP = 3.0
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: Array
    """Genes x parameters, in natural logs. NaN where the fit did not converge."""
    expected: Array
    """Genes x samples, before the floor."""


def weights(expected: Array, dispersion: Array) -> Array:
    """Genes x samples: the working weights of the log link, 1 / (1 / mean + dispersion)."""
    return np.asarray(1 / (1 / np.maximum(expected, SMALLEST_MEAN) + dispersion[:, None]))


def regress(counts: Array, sizes: Array, design: Design, dispersion: Array) -> Regression:
    """By iteratively reweighted least squares. A gene drops out of the loop once it has converged."""
    coefficients, logs = Weighted(design, np.ones_like(counts)).solve(np.log(counts / sizes + 0.1))
    floor = np.log(SMALLEST_MEAN / sizes)
    pace, last_step = np.ones(len(counts)), np.zeros_like(counts)
    moving = np.arange(len(counts))
    for _ in range(_MOST_STEPS):
        current = logs[moving]
        floored = np.maximum(current, floor)
        expected = sizes * np.exp(floored)
        system = Weighted(design, weights(expected, dispersion[moving]))
        new_coefficients, new_logs = system.solve(floored + counts[moving] / expected - 1)
        step = new_logs - current
        length = np.abs(step).max(axis=1)
        # Genes with wild counts overshoot and swing to and fro. Shorter steps reach the same answer.
        swinging = (step * last_step).sum(axis=1) < -0.5 * (last_step**2).sum(axis=1)
        pace[moving[swinging]] /= 2
        share = np.minimum(pace[moving], _LONGEST_STEP / np.maximum(length, _TOLERANCE))
        logs[moving] = current + share[:, None] * step
        coefficients[moving] += share[:, None] * (new_coefficients - coefficients[moving])
        moving, last_step = moving[length > _TOLERANCE], step[length > _TOLERANCE]
        if not len(moving):
            break
    coefficients[moving] = np.nan
    return Regression(coefficients, sizes * np.exp(logs))


def likelihood_ratio(counts: Array, full: Regression, reduced: Regression, dispersion: Array) -> Array:
    """Twice each gene's gain in log likelihood. NaN where either fit did not converge."""

    def log_likelihood(fit: Regression) -> Array:
        spread = (counts + 1 / dispersion[:, None]) * np.log1p(dispersion[:, None] * fit.expected)
        total = (xlogy(counts, fit.expected) - spread).sum(axis=1)
        return np.where(np.isnan(fit.coefficients[:, 0]), np.nan, total)

    return np.asarray(np.maximum(2 * (log_likelihood(full) - log_likelihood(reduced)), 0))
