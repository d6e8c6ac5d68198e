"""Each sample predicted by ridge regression on the other samples, with weights fitted on the other genes.

For standardised genes x samples Z with p genes, P = (ZᵀZ / p + λ diag(noise))⁻¹ and S = Z P. Gene g has
leverage h = z_g P z_gᵀ / p. By Sherman and Morrison, leaving out that gene and sample j needs no refit:

    residual = S_gj / (P_jj (1 − h) + S_gj² / p)
"""

from functools import cached_property

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.products import vecdot
from exprism.analysis.stats.spectrum import inverse, median_eigenvalue
from exprism.analysis.util.blocks import by_rows

PENALTY, PENALTY_PER_SAMPLE = 0.25, 3.0
"""λ, as shares of the median eigenvalue, which is noise. The second is divided among the genes."""
_SUM_TO_ONE = 1e4
"""A penalty this much larger holds the weights to a sum of one."""
_ALIKE, _PLAINLY_ALIKE = 0.4, 0.8
"""Partial correlations."""
_TOO_WELL = 0.75
"""A residual variance, as a share of the median sample's."""


class LeaveOneOutRidge:
    def __init__(self, logs: Array, scale: Array, noise: Array) -> None:
        """`logs` is genes x samples, `scale` is each gene's, and a sample's `noise` lessens its weight."""
        genes, n = logs.shape
        self.logs, self.scale, self.noise = logs, scale, noise
        self.mean_weights = (1 / noise / (1 / noise).sum()).astype(np.float32)
        self.centre = logs @ self.mean_weights
        self.spread = scale * np.sqrt(np.einsum("ji,ji->j", self.z, self.z) / n)

        gram = (self.z.T @ self.z).astype(float)
        gram /= genes
        median = median_eigenvalue(gram if n <= genes else (self.z @ self.z.T).astype(float) / genes)
        share = PENALTY + PENALTY_PER_SAMPLE * n / genes
        self.penalty = max(share * median, 1e-4 * gram.trace() / min(genes, n), 1e-6)
        gram += self.penalty * _SUM_TO_ONE
        gram.flat[:: n + 1] += self.penalty * noise.astype(float)
        self.precision = inverse(gram)  # P
        self.solved = self.z @ self.precision.astype(np.float32)  # S
        self.leverage = np.einsum("ji,ji->j", self.solved, self.z) / genes
        del self.z  # Only a new sample needs it again.

    @cached_property
    def z(self) -> Array:
        z = self.logs - self.centre[:, None]
        z /= self.scale[:, None]
        return np.asarray(z)

    def expected(self, families: list[Array]) -> Array:
        """Genes x samples: each cell from neither its own gene nor any sample of its family."""
        genes, leverage = len(self.logs), self.leverage[:, None]
        diagonal = np.diag(self.precision).astype(np.float32)
        residuals = by_rows(lambda s, h: s / (diagonal * (1 - h) + s**2 / genes), self.solved, leverage)
        for members in families:
            # The same formula, with the family's block of P in place of P_jj.
            solved = self.solved[:, members]
            in_sample = solved @ np.linalg.inv(self.precision[np.ix_(members, members)])
            family_leverage = (in_sample * solved).sum(axis=1, keepdims=True) / genes
            residuals[:, members] = in_sample / (1 - leverage + family_leverage)
        residuals *= self.scale[:, None]
        return np.subtract(self.logs, residuals, out=residuals)

    def expected_of(self, logs: Array, without: Array) -> Array:
        """For each gene of a new sample, from the other genes, with no weight on the samples `without`."""
        z, coefficients = self._fit(logs)
        block = np.linalg.inv(self.precision[np.ix_(without, without)])
        excluded_weights = (coefficients + self.mean_weights)[without]
        coefficients -= self.precision[:, without] @ (block @ excluded_weights)
        solved = self.solved[:, without]
        leverage = self.leverage - vecdot(solved @ block, solved) / len(z)
        return np.asarray(logs - self.scale * (z - self.z @ coefficients) / (1 - leverage), np.float32)

    def lookalikes(self) -> Array:
        """Samples x samples: which pairs look like replicates."""
        diagonal = self.precision.diagonal().copy()
        return by_rows(lambda rows, own: _lookalikes(rows, own, diagonal), self.precision, diagonal[:, None])

    def lookalikes_of(self, logs: Array) -> Array:
        """Those that a new sample would have, from the row that it would add to P."""
        z, coefficients = self._fit(logs)
        weights = self.mean_weights + coefficients
        squared_error = np.square(z - self.z @ coefficients).mean()
        own = 1 / (squared_error + self.penalty * (1 + self.noise @ weights**2))
        return _lookalikes(-own * weights, own, np.diag(self.precision) + own * weights**2)

    def _fit(self, logs: Array) -> tuple[Array, Array]:
        """A new sample standardised, and its ridge coefficients: its weights less `mean_weights`."""
        z = (logs - self.centre) / self.scale
        return z, z @ self.solved / len(z)


def _lookalikes(p_ij: Array, p_ii: Array, p_jj: Array) -> Array:
    """Replicates have a high partial correlation, and are predicted suspiciously well.

    Two odd samples of one batch correlate too, but are predicted badly. Where most samples have a
    replicate, only the first sign is left.
    """
    partial = -p_ij / np.sqrt(p_ii * p_jj)
    residual_variance = np.median(p_jj) / np.maximum(p_ii, p_jj)
    return ((partial > _ALIKE) & (residual_variance < _TOO_WELL)) | (partial > _PLAINLY_ALIKE)
