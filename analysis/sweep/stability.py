"""How alike two models are: as subspaces (SVCCA), and feature by feature."""

from collections.abc import Sequence

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.util.deferred import optimize

SPECTRUM = 0.98
SAME_FEATURE = 0.9
"""The |r| of gene weights from which two features count as one."""


class Comparison:
    """Of several features x genes matrices. One product of them all serves every pair."""

    def __init__(self, weights: Sequence[Array]) -> None:
        stacked = np.vstack(weights, dtype=np.float32)
        stacked -= stacked.mean(axis=1, keepdims=True)
        self._gram = stacked @ stacked.T
        ends = np.cumsum([len(each) for each in weights])
        self._rows = [slice(end - len(each), end) for each, end in zip(weights, ends, strict=True)]
        self._whiteners = [_whitener(self._gram[rows, rows]) for rows in self._rows]

    def svcca(self, a: int, b: int) -> float:
        """The mean canonical correlation (Raghu et al. 2017)."""
        cross = self._whiteners[a].T @ self._gram[self._rows[a], self._rows[b]] @ self._whiteners[b]
        if not cross.size:
            return np.nan
        squares = np.linalg.eigvalsh(cross @ cross.T if len(cross) < cross.shape[1] else cross.T @ cross)
        return float(np.sqrt(squares.clip(0, 1)).mean())

    def recurring(self, a: int, b: int) -> tuple[Array, Array]:
        """The features of each that, matched one to one, have their like in the other."""
        lengths = np.sqrt(self._gram.diagonal())
        rows, columns = self._rows[a], self._rows[b]
        alike = np.abs(self._gram[rows, columns]) > SAME_FEATURE * np.outer(lengths[rows], lengths[columns])
        ours, theirs = optimize.linear_sum_assignment(alike, maximize=True)
        return ours[alike[ours, theirs]], theirs[alike[ours, theirs]]


def _whitener(gram: Array) -> Array:
    """Takes the features to their leading singular vectors."""
    squares, vectors = np.linalg.eigh(gram.astype(np.float64))
    singular, vectors = np.sqrt(squares.clip(0))[::-1], vectors[:, ::-1]
    if not singular.size:
        return vectors
    last = singular[np.searchsorted(np.cumsum(singular), SPECTRUM * singular.sum())]
    # PCA's singular values are all alike, and a cut among equals would be arbitrary.
    kept = singular > 0.998 * last
    return np.asarray(vectors[:, kept] / singular[kept], np.float32)
