"""ABEILLE's measures (Labory et al. 2022). Every matrix is genes x samples."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from exprism.analysis.core import Array, Stored
from exprism.analysis.util.blocks import by_rows


def log_ratios(counts: Array, expected: Array) -> Array:
    return np.asarray(np.log2((counts + 1) / (expected + 1)))


def divergence_score(counts: Array, expected: Array) -> Array:
    """log2((count + 1) / (expected + 1)), standardised within each gene."""
    ratios = log_ratios(counts, expected)
    ratios -= ratios.mean(axis=1, keepdims=True)
    return _ratio(ratios, ratios.std(axis=1, ddof=1, keepdims=True))


def delta_count(counts: Array, expected: Array) -> Array:
    """log2 of the expected count over the gene's mean count in the other samples."""
    others = (counts.sum(axis=1, keepdims=True, dtype=float) - counts) / (counts.shape[1] - 1)
    return delta_against(others.astype(expected.dtype), expected)


def delta_against(mean_count: Array, expected: Array) -> Array:
    ratio = _ratio(expected, mean_count)
    return np.asarray(np.log2(ratio, out=np.zeros_like(ratio), where=ratio > 0))


class Regression(NamedTuple):
    """Each gene's least-squares line of delta count on divergence, and each sample's influence on it."""

    intercept: Array
    slope: Array
    hat: Array
    type_error: Array
    """The standardised residual, as ABEILLE calls it."""
    cooks_distance: Array
    dfbetas: Array
    """Of the slope."""


def regression(divergence: Array, delta: Array) -> Regression:
    """Closed forms, which hold because a gene's divergences have mean 0 and variance 1."""
    n = divergence.shape[1]
    divergence, delta = divergence.astype(float), delta.astype(float)
    intercept = delta.mean(axis=1, keepdims=True)
    slope = (divergence * delta).sum(axis=1, keepdims=True) / (n - 1)
    residuals = delta - intercept - slope * divergence
    hat = np.minimum(1 / n + divergence**2 / (n - 1), 1)
    squares = np.square(residuals).sum(axis=1, keepdims=True)
    standardised = _ratio(residuals, np.sqrt(squares / (n - 2) * (1 - hat)))
    without = np.sqrt(np.maximum(squares - _ratio(residuals**2, 1 - hat), 0) / (n - 3))
    return Regression(
        intercept[:, 0],
        slope[:, 0],
        hat,
        standardised,
        _ratio(standardised**2 * hat, 2 * (1 - hat)),
        _ratio(divergence * residuals, (1 - hat) * without * np.sqrt(n - 1)),
    )


@dataclass(frozen=True, eq=False)
class RatioMoments(Stored):
    """All that the divergence of a new sample needs of the reference."""

    mean: Array
    squares: Array
    samples: int

    @classmethod
    def of(cls, counts: Array, expected: Array) -> Self:
        def moments(counts: Array, expected: Array) -> Array:
            ratios = log_ratios(counts, expected).astype(np.float32)
            return np.c_[ratios.mean(axis=1), ratios.var(axis=1)]

        (mean, variance), n = by_rows(moments, counts, expected).T.copy(), counts.shape[1]
        return cls(mean, n * variance, n)

    def divergence_of(self, counts: Array, expected: Array, rows: Array) -> Array:
        """What it would be if the sample joined the reference, so that it reads like theirs."""
        n, gap = self.samples, log_ratios(counts, expected) - self.mean[rows]
        return _ratio(gap * n / (n + 1), np.sqrt((self.squares[rows] + gap**2 * n / (n + 1)) / n))


def _ratio(above: Array, below: Array) -> Array:
    """Zero where it is undefined, as in ABEILLE."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 0))
