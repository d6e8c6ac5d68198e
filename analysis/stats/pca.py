"""Principal components of an expression matrix."""

import numpy as np
from scipy import linalg

from exprism.analysis.core import Array

MOST_EXACT = 1500
"""Up to this many samples (or genes) the components are exact; beyond it they are found by sketching."""
_NEGLIGIBLE = 2e-6
"""A component with less than this share of the first one's variance is rounding error in float32."""


def principal_components(centred: Array, n: int, seed: int) -> tuple[Array, Array, Array]:
    """The truncated SVD of a genes x samples matrix whose rows are centred.

    Gives u (genes x n), the singular values (n) and vt (n x samples), with fewer than n components where
    the rank allows no more. The largest entry of each row of vt is positive, on every machine.
    """
    n_genes, n_samples = centred.shape
    n = min(n, n_genes, n_samples - 1)
    if n < 1 or not centred.any():
        return centred[:, :0].copy(), np.zeros(0, centred.dtype), centred[:0].copy()
    if n_samples <= MOST_EXACT:
        variances, axes = leading_eigenvectors(centred.T @ centred, n)
        vt = axes.T.astype(centred.dtype)
    else:
        sketch = _sketch(centred, n, seed)
        variances, axes = leading_eigenvectors(sketch @ sketch.T, n)
        vt = ((axes / np.sqrt(variances)).T @ sketch).astype(centred.dtype)
    vt *= np.sign(np.take_along_axis(vt, np.abs(vt).argmax(axis=1)[:, None], axis=1))
    singular = np.sqrt(variances).astype(centred.dtype)
    return centred @ vt.T / singular, singular, vt


def leading_eigenvectors(gram: Array, n: int) -> tuple[Array, Array]:
    """At most n eigenvalues of a Gram matrix, the largest first, and their vectors as columns."""
    size = len(gram)
    values, vectors = linalg.eigh(gram.astype(np.float64), subset_by_index=(max(size - n, 0), size - 1))
    real = values > _NEGLIGIBLE * max(values[-1], 0)
    return values[real][::-1], vectors[:, real][:, ::-1]


def _sketch(centred: Array, n: int, seed: int) -> Array:
    """A few rows with the same leading components as the whole matrix (Halko et al. 2011)."""
    if len(centred) <= MOST_EXACT:
        return centred
    basis = np.random.default_rng(seed).standard_normal((len(centred), n + 20), dtype=np.float32)
    for _ in range(5):
        basis = np.linalg.qr(centred @ np.linalg.qr((basis.T @ centred).T).Q).Q
    return basis.T @ centred
