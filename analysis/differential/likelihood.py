"""The likelihood of a dispersion, on which the test spends most of its time."""

import numpy as np
from scipy.special import gammaln

from exprism.analysis.core.stored import Array
from exprism.analysis.differential.linear import Design, Weighted

_RAISED_TO = 16
"""From here on, two terms of Stirling's series give ln Γ to within 1e-9, several times faster than scipy."""


class CoxReid:
    """The log likelihood up to a constant, less a term that allows for the means having been fitted."""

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
        means = np.vecdot(self._counts[rows], logs) + logs.sum(axis=1) / dispersion[:, 0]
        return np.asarray(self._gammas(dispersion, rows) - means - correction)

    def _gammas(self, dispersion: Array, rows: Array | slice) -> Array:
        """Each gene's sum of ln Γ(count + shape) − ln Γ(shape) − count × ln shape, up to a constant."""
        shape = 1 / dispersion
        shifted = self._raised[rows] + shape
        logs = np.log(shifted * dispersion)
        total = np.vecdot(shifted, logs) - logs.sum(axis=1) / 2
        inverse = np.reciprocal(shifted, out=shifted)
        total += inverse.sum(axis=1) / 12 - np.vecdot(np.square(inverse, out=logs), inverse) / 360
        # Γ(x + 1) = x Γ(x) undoes the raising of the small counts.
        total -= np.vecdot(self._at_most[rows], np.log1p(np.arange(_RAISED_TO) * dispersion))
        of_shape = (shape - 0.5) * np.log(shape) - shape - gammaln(shape)
        return total + logs.shape[1] * of_shape[:, 0]
