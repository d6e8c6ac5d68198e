"""Each sample as a ridge blend of the other samples, with weights fitted on the other genes.

Leaving out a gene and a sample needs no refit: both follow from one inverse, by Sherman and Morrison.
"""

import numpy as np

from exprism.analysis.core.stored import Array

PENALTY, PENALTY_PER_SAMPLE = 0.25, 3.0
"""As shares of the median eigenvalue, which is noise. The second is divided among the genes."""
_ALIKE, _PLAINLY_ALIKE = 0.4, 0.8
"""Partial correlations."""
_TOO_WELL = 0.75
_SUM_TO_ONE = 1e4
"""A penalty this much larger holds the weights to a sum of one."""


class Blend:
    def __init__(self, logs: Array, scale: Array, noise: Array) -> None:
        """`logs` is genes x samples, `scale` is each gene's, and a sample's `noise` lessens its weight."""
        genes, n = logs.shape
        self.logs, self.scale, self.noise = logs, scale, noise
        self.even = (1 / noise / (1 / noise).sum()).astype(np.float32)
        self.centre = logs @ self.even
        self.z = (logs - self.centre[:, None]) / scale[:, None]
        gram = (self.z.T @ self.z).astype(float) / genes
        variances = np.linalg.eigvalsh(gram)[-min(genes, n) :]
        share = PENALTY + PENALTY_PER_SAMPLE * n / genes
        self.penalty = max(share * np.median(variances), 1e-4 * variances.mean(), 1e-6)
        self.precision = np.linalg.inv(gram + self.penalty * (np.diag(noise) + _SUM_TO_ONE))
        self.solved = self.z @ self.precision.astype(np.float32)
        self.spread = scale * np.sqrt(np.einsum("ji,ji->j", self.z, self.z) / n)
        self.spare = 1 - np.einsum("ji,ji->j", self.solved, self.z) / genes
        """One less each gene's leverage."""

    def expected(self, families: list[Array]) -> Array:
        """For each cell, from neither its own gene nor any sample of its family."""
        genes, solved, spare = len(self.z), self.solved, self.spare[:, None]
        residuals = solved / (np.diag(self.precision).astype(np.float32) * spare + solved**2 / genes)
        for members in families:
            plain = solved[:, members] @ np.linalg.inv(self.precision[np.ix_(members, members)])
            own = (plain * solved[:, members]).sum(axis=1, keepdims=True)
            residuals[:, members] = plain / (spare + own / genes)
        return np.asarray(self.logs - self.scale[:, None] * residuals)

    def lookalikes(self) -> Array:
        """Samples x samples: which pairs look like replicates."""
        return _lookalikes(self.precision, np.diag(self.precision)[:, None], np.diag(self.precision))

    def expected_of(self, logs: Array, without: Array) -> Array:
        """For each gene of a new sample, from the other genes, with no weight on the samples `without`."""
        z, shifts = self._fit(logs)
        inverse, solved = np.linalg.inv(self.precision[np.ix_(without, without)]), self.solved[:, without]
        shifts -= self.precision[:, without] @ (inverse @ (shifts + self.even)[without])
        spare = self.spare + np.vecdot(solved @ inverse, solved) / len(z)
        return np.asarray(logs - self.scale * (z - self.z @ shifts) / spare, np.float32)

    def lookalikes_of(self, logs: Array) -> Array:
        """Those that a new sample would have, were it among the samples."""
        z, shifts = self._fit(logs)
        weights, residuals = self.even + shifts, z - self.z @ shifts
        own = 1 / (np.square(residuals).mean() + self.penalty * (1 + self.noise @ weights**2))
        return _lookalikes(-own * weights, own, np.diag(self.precision) + own * weights**2)

    def _fit(self, logs: Array) -> tuple[Array, Array]:
        """The standardised sample, and how its weights differ from even ones."""
        z = (logs - self.centre) / self.scale
        return z, z @ self.solved / len(z)


def _lookalikes(shared: Array, own: Array, others: Array) -> Array:
    """From entries of the precision matrix. Replicates go together, and are predicted suspiciously well.

    Two odd samples of one batch go together too, but are predicted badly. Where most samples have a
    replicate, only the first sign is left.
    """
    partial = -shared / np.sqrt(own * others)
    unexplained = np.median(others) / np.maximum(own, others)
    return np.asarray(((partial > _ALIKE) & (unexplained < _TOO_WELL)) | (partial > _PLAINLY_ALIKE))
