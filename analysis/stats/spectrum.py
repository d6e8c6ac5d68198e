"""The median eigenvalue and the inverse of a large Gram matrix."""

import numpy as np
from scipy import linalg

from exprism.analysis.core import Array
from exprism.analysis.stats.pca import MOST_EXACT
from exprism.analysis.util.blocks import row_blocks

_PROBES, _STEPS = 24, 30
_ROUGH_ROWS = 1000
"""So many tell the size of the median well enough to centre the search."""
_LEAST_SHIFT = 1e-6
"""For each row, as a share of the mean eigenvalue. With less, single precision could fail."""


def median_eigenvalue(gram: Array) -> float:
    """Beyond `MOST_EXACT` rows it is an estimate, within 2%, as all the eigenvalues would take far longer.

    That is by stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017), of the inverse: there the few huge
    eigenvalues fall together near zero, and leave the steps to the many small ones.
    """
    n = len(gram)
    if n <= MOST_EXACT:
        return float(np.median(np.linalg.eigvalsh(gram.astype(float))))
    some = slice(None, None, n // _ROUGH_ROWS + 1)
    shift = max(median_eigenvalue(gram[some, some]), n * _LEAST_SHIFT * float(gram.diagonal().mean()), 1e-12)
    shifted = gram.astype(np.float32)
    shifted.flat[:: n + 1] += shift
    medians = [_quadrature_median(*each) for each in zip(*_lanczos(inverse(shifted)), strict=True)]
    return max(1 / float(np.mean(medians)) - shift, 0)


def inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, which it overwrites."""
    factorise, invert = linalg.get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failed = factorise(matrix.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    half = invert(factor, overwrite_c=True)[0].T
    for rows in row_blocks(half):
        half[rows, rows.stop :] = half[rows.stop :, rows].T
        half[rows, rows] += np.tril(half[rows, rows], -1).T
    return np.asarray(half)


def _lanczos(matrix: Array) -> tuple[Array, Array]:
    """For each random start, the diagonal and the off-diagonal of its tridiagonal matrix."""
    n = len(matrix)
    vectors = (np.random.default_rng(0).choice([-1, 1], (_PROBES, n)) / np.sqrt(n)).astype(matrix.dtype)
    last, lengths, diagonals = np.zeros_like(vectors), [np.zeros(_PROBES, matrix.dtype)], []
    for _ in range(_STEPS):
        ahead = vectors @ matrix - lengths[-1][:, None] * last
        diagonals.append((ahead * vectors).sum(axis=1))
        ahead -= diagonals[-1][:, None] * vectors
        lengths.append(np.linalg.norm(ahead, axis=1))
        last, vectors = vectors, ahead / lengths[-1][:, None].clip(1e-30)
    return np.transpose(diagonals).astype(float), np.transpose(lengths[1:-1]).astype(float)


def _quadrature_median(diagonal: Array, off_diagonal: Array) -> float:
    nodes, vectors = linalg.eigh_tridiagonal(diagonal, off_diagonal)
    weights = vectors[0] ** 2
    return float(np.interp(0.5, weights.cumsum() - weights / 2, nodes))
