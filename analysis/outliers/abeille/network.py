"""A trained autoencoder as plain arrays, and what it is given of a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from exprism.analysis.core import Array, Stored
from exprism.analysis.outliers.ridge.noise import log_counts

CLIP = 3.0
"""In standard deviations of the gene."""
MOST_COMPONENTS = 1000
"""Far more than a network's code can hold. In a larger cohort the rest is noise, and only costs time."""


@dataclass(frozen=True, eq=False)
class Layers(Stored):
    """Dense layers with an ELU between each two."""

    widths: tuple[int, ...]
    parameters: Array
    """Each layer's inputs x outputs weights, followed by its biases."""

    @classmethod
    def of(cls, layers: Sequence[tuple[Array, Array]]) -> Self:
        widths = (layers[0][0].shape[0], *(weights.shape[1] for weights, _ in layers))
        return cls(widths, np.concatenate([part.ravel() for layer in layers for part in layer], dtype="f4"))

    def __call__(self, rows: Array) -> Array:
        rows, start = rows.astype(np.float32), 0
        for inputs, outputs in zip(self.widths, self.widths[1:], strict=False):
            if start:
                rows = np.where(rows > 0, rows, np.expm1(np.minimum(rows, 0)))
            layer = self.parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            rows, start = rows @ layer[:-1] + layer[-1], start + layer.size
        return rows


class Standardised(NamedTuple):
    """Depth-corrected log counts, each gene clipped, centred and scaled."""

    z: Array
    centre: Array
    scale: Array
    middle: Array

    @classmethod
    def of(cls, counts: Array, sizes: Array) -> Self:
        logs = log_counts(counts, sizes)
        scale, middle = logs.std(axis=1, keepdims=True).clip(1e-3), np.median(logs, axis=1, keepdims=True)
        logs = np.clip(logs, middle - CLIP * scale, middle + CLIP * scale)
        centre = logs.mean(axis=1, keepdims=True)
        return cls((logs - centre) / scale, centre, scale, middle)

    def z_of(self, logs: Array, rows: Array) -> Array:
        middle, scale, centre = self.middle[rows, 0], self.scale[rows, 0], self.centre[rows, 0]
        return np.asarray((np.clip(logs, middle - CLIP * scale, middle + CLIP * scale) - centre) / scale)


def rotation(z: Array) -> tuple[Array, Array]:
    """The samples in the coordinates of their principal components, and the way back.

    Gives `scores` (samples x components) and `axes` (the same shape), with z = z @ axes @ scores.T. Up to
    `MOST_COMPONENTS` nothing is lost, so a network on the scores is a network on the genes with far fewer
    weights. The scores are scaled to give the median component, which is noise, a variance of 1.
    """
    variances, vectors = np.linalg.eigh((z.T @ z).astype(float))
    real = variances > 1e-6 * variances[-1]
    spread = np.sqrt(variances[real] / np.median(variances[real]) * z.shape[1])
    vectors, spread = vectors[:, real][:, -MOST_COMPONENTS:], spread[-MOST_COMPONENTS:]
    return (vectors * spread).astype(np.float32), (vectors / spread).astype(np.float32)
