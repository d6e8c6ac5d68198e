"""What the five algorithms are given, and the one form in which they answer."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.pca import principal_components

COMPONENTS = 256


@dataclass(frozen=True, eq=False)
class Training:
    """The scaled training samples, with the principal components that all algorithms share."""

    values: Array
    """Samples x genes."""
    means: Array
    scores: Array
    """Samples x components."""
    axes: Array
    """Components x genes, orthonormal."""

    @classmethod
    def of(cls, values: Array, means: Array, seed: int) -> Self:
        axes, singular, samples = principal_components((values - means).T, COMPONENTS, seed)
        return cls(values, means, np.ascontiguousarray(samples.T * singular), np.ascontiguousarray(axes.T))

    @property
    def variances(self) -> Array:
        return np.asarray(self.scores.var(axis=0))


@dataclass(frozen=True, eq=False)
class Factors:
    """Each array but `bias` has a row per feature.

    Scores are `(x - means) @ encoder.T + offset`, which a network then rectifies; NMF has no encoder. They
    reconstruct `scores @ decoder + bias`, which a network passes through a sigmoid.
    """

    weights: Array
    """What BioBombe labels: the unmixing matrix for ICA, and otherwise the decoder."""
    encoder: Array
    offset: Array
    decoder: Array
    bias: Array
