"""The frozen half of the network, from expression values to scores, in numpy and scipy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from exprism.analysis.core import Array, Stored, Units
from exprism.analysis.preprocess.normalisation import mean_quantiles, quantile_normalised
from exprism.analysis.supersets.autoencoder.wiring import Wiring


@dataclass(frozen=True, eq=False)
class Scale(Stored):
    """Gives every sample one distribution, so that counts, CPM and their logs score alike."""

    quantiles: Array
    """Ascending. Empty for log ratios, whose spread is their signal: they only lose their median."""
    order: Array
    """The genes from lowest to highest on average."""

    @classmethod
    def fit(cls, logs: Array, units: Units) -> Self:
        quantiles = np.empty(0) if units is Units.LOG_RATIO else mean_quantiles(logs)
        return cls(quantiles.astype(np.float32), np.argsort(logs.mean(axis=1)).astype(np.uint16))

    def levels(self, values: Array) -> Array:
        return quantile_normalised(values, self._quantiles_of if len(self.quantiles) else None)

    def _quantiles_of(self, measured: Array) -> Array:
        """The genes that a sample lacks may be mostly low ones, and take their quantiles with them."""
        return self.quantiles[measured[self.order]]


@dataclass(frozen=True, eq=False)
class Encoder(Stored):
    """h = relu(A (x - means) / spread + a) scores the gene sets, and z = relu(B h + b) the supersets."""

    means: Array
    spread: float
    gene_weights: Array
    """A value for each edge of the wiring. Half precision, as is B."""
    set_scales: Array
    """A is the gene weights times their set's scale."""
    set_bias: Array
    set_weights: Array
    """B: supersets x sets."""
    superset_bias: Array

    def set_scores(self, wiring: Wiring, levels: Array) -> Array:
        """Sets x samples. A missing gene counts as being at its mean."""
        inputs = np.nan_to_num((levels - self.means[:, None]) / np.float32(self.spread), copy=False)
        sums = wiring.matrix(self.gene_weights).T @ inputs
        return np.maximum(sums * self.set_scales[:, None] + self.set_bias[:, None], 0)

    def superset_scores(self, set_scores: Array) -> Array:
        """Supersets x samples."""
        return np.maximum(self.set_weights.astype(np.float32) @ set_scores + self.superset_bias[:, None], 0)
