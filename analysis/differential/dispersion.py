"""Each gene's dispersion: its variance is mean + dispersion x mean squared."""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln

from exprism.analysis.core import Array
from exprism.analysis.differential.glm import SMALLEST_MEAN, regress
from exprism.analysis.differential.linear import Design, Weighted
from exprism.analysis.differential.prior import SMALLEST_DISPERSION, Prior
from exprism.analysis.stats.products import vecdot

_STRIDE = 0.5
_FINE_STRIDE = 0.05
_ALL = slice(None)
_RAISED_TO = 16
"""From here on, two terms of Stirling's series give ln Γ to within 1e-9, several times faster than scipy."""


class CoxReid:
    """A gene's negative binomial log likelihood, less ½ ln det(XᵀWX) for the means having been fitted."""

    def __init__(self, counts: Array, expected: Array, design: Design) -> None:
        """Both are genes x samples, and the counts are whole numbers."""
        self._counts, self._expected, self._design = counts, expected, design
        self._raised = np.maximum(counts, _RAISED_TO)
        bins = np.minimum(counts, _RAISED_TO).astype(int) + (_RAISED_TO + 1) * np.arange(len(counts))[:, None]
        tallies = np.bincount(bins.ravel(), minlength=(_RAISED_TO + 1) * len(counts))
        self._at_most = tallies.reshape(len(counts), _RAISED_TO + 1)[:, :-1].cumsum(axis=1).astype(float)

    def __call__(self, log_dispersion: Array, rows: Array | slice) -> Array:
        dispersion, expected = np.exp(log_dispersion)[:, None], self._expected[rows]
        inflation = expected * dispersion
        inflation += 1
        correction = Weighted(self._design, expected / inflation).log_determinant() / 2
        logs = np.log(inflation, out=inflation)
        means = vecdot(self._counts[rows], logs) + logs.sum(axis=1) / dispersion[:, 0]
        return np.asarray(self._gammas(dispersion, rows) - means - correction)

    def _gammas(self, dispersion: Array, rows: Array | slice) -> Array:
        """Each gene's sum of ln Γ(count + shape) − ln Γ(shape) − count × ln shape, up to a constant."""
        shape = 1 / dispersion
        shifted = self._raised[rows] + shape
        logs = np.log(shifted * dispersion)
        total = vecdot(shifted, logs) - logs.sum(axis=1) / 2
        inverse = np.reciprocal(shifted, out=shifted)
        total += inverse.sum(axis=1) / 12 - vecdot(np.square(inverse, out=logs), inverse) / 360
        # Γ(x + 1) = x Γ(x) undoes the raising of the small counts.
        total -= vecdot(self._at_most[rows], np.log1p(np.arange(_RAISED_TO) * dispersion))
        of_shape = (shape - 0.5) * np.log(shape) - shape - gammaln(shape)
        return total + logs.shape[1] * of_shape[:, 0]


def genewise(counts: Array, sizes: Array, design: Design) -> tuple[Array, Array]:
    """Each gene's own Cox-Reid estimate, and the expected counts that it rests on."""
    normalised = counts / sizes
    linear = design.fitted(normalised)
    start = np.clip(_by_moments(normalised, linear, sizes, design), SMALLEST_DISPERSION, _largest(design))
    only_group_means = design.cells.max() + 1 == design.n_parameters
    expected = linear * sizes if only_group_means else regress(counts, sizes, design, start).expected
    expected = np.maximum(expected, SMALLEST_MEAN)

    # As in DESeq2, a gene that varies no more than Poisson counts do stays at the floor.
    found = np.exp(_climb(CoxReid(counts, expected, design), np.log(start), _largest(design)))
    return np.where(start > SMALLEST_DISPERSION, found, start), expected


def shrunken(counts: Array, expected: Array, design: Design, own: Array, means: Array, prior: Prior) -> Array:
    """The posterior mode, with ln dispersion ~ N(ln trend, prior variance). One far above keeps its own."""
    centre, likelihood = np.log(prior.trend(means)), CoxReid(counts, expected, design)

    def posterior(logs: Array, rows: Array | slice) -> Array:
        penalty = (logs - centre[rows]) ** 2 / (2 * prior.variance)
        return likelihood(logs, rows) - penalty

    above = np.log(own) - centre
    start = np.where(above > np.log(0.1), np.log(own), centre)
    return np.where(above > 2 * prior.spread, own, np.exp(_climb(posterior, start, _largest(design))))


def _largest(design: Design) -> float:
    return max(10, design.n_samples)


def _by_moments(normalised: Array, linear: Array, sizes: Array, design: Design) -> Array:
    """The smaller of two quick estimates: about the fitted values, and about the overall mean."""
    fitted, mean = np.maximum(linear, 1), normalised.mean(axis=1)
    about_fit = (((normalised - fitted) ** 2 - fitted) / fitted**2).sum(axis=1) / design.residual_df
    about_mean = (normalised.var(axis=1, ddof=1) - mean * np.mean(1 / sizes)) / mean**2
    return np.asarray(np.minimum(about_fit, about_mean))


def _climb(height: Callable[[Array, Array | slice], Array], start: Array, largest: float) -> Array:
    """The nearest peak for each gene, in log dispersion: stride uphill, then fit two parabolas."""
    lowest, highest = np.log(SMALLEST_DISPERSION), np.log(largest)
    at = start.copy()
    left, here, right = (height(at + offset, _ALL) for offset in (-_STRIDE, 0, _STRIDE))
    while len(rows := np.flatnonzero((right > here) & (at < highest))):
        at[rows] += _STRIDE
        left[rows], here[rows] = here[rows], right[rows]
        right[rows] = height(at[rows] + _STRIDE, rows)
    while len(rows := np.flatnonzero((left > here) & (at > lowest))):
        at[rows] -= _STRIDE
        right[rows], here[rows] = here[rows], left[rows]
        left[rows] = height(at[rows] - _STRIDE, rows)
    at += _STRIDE * _vertex(left, here, right)
    left, here, right = (height(at + offset, _ALL) for offset in (-_FINE_STRIDE, 0, _FINE_STRIDE))
    return np.asarray(np.clip(at + _FINE_STRIDE * _vertex(left, here, right), lowest, highest))


def _vertex(left: Array, here: Array, right: Array) -> Array:
    """The top of the parabola through three heights, in strides from the middle one."""
    bend = 2 * here - left - right
    return np.asarray(np.clip(np.divide(right - left, 2 * bend, np.zeros(len(bend)), where=bend > 0), -2, 2))
