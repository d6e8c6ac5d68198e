"""Non-negative matrix factorisation by alternating coordinate descent (HALS), with extrapolation."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.pca import leading_eigenvectors
from exprism.analysis.sweep.algorithms.factors import Factors, Training

ITERATIONS = 50
SCORING_SWEEPS = 60
_BLOCK = 16


def nmf(training: Training, k: int, seed: int) -> Factors:
    """Minimises ‖X − SW‖² over S, W ≥ 0. X is held as its means and leading components, for speed."""
    rank = 3 * k + 10
    left = np.column_stack([np.ones(len(training.scores), np.float32), training.scores[:, :rank]])
    right = np.vstack([training.means, training.axes[:rank]])
    scores, weights = _start(left, right, k, np.random.default_rng(seed))
    ahead, momentum, error = weights, 0.5, np.inf
    for _ in range(ITERATIONS):
        targets, gram = ahead @ right.T @ left.T, ahead @ ahead.T
        for _ in range(3):
            descend(scores, targets, gram)
        own = scores @ scores.T
        before, error = error, float(np.vdot(own, gram) - 2 * np.vdot(scores, targets))
        # Ang and Gillis (2019): press on while the error falls, and start afresh when it rises.
        momentum = min(momentum * 1.1, 0.95) if error < before else momentum / 1.5
        fresh = descend(ahead.copy(), scores @ left @ right, own)
        ahead = np.maximum(fresh + momentum * (fresh - weights), 0) if error < before else fresh
        weights = fresh
    sizes = np.linalg.norm(weights, axis=1)
    order = np.argsort(-sizes * scores.std(axis=1))
    weights = (weights / np.maximum(sizes, 1e-12)[:, None])[order]
    return Factors(weights, weights[:, :0], np.zeros(k, np.float32), weights, np.zeros_like(training.means))


def nonnegative_scores(weights: Array, values: Array) -> Array:
    """Features x samples, by least squares. The sweeps are fixed, so no sample depends on another."""
    targets, gram = weights @ values.T, weights @ weights.T
    scores = np.maximum(np.linalg.solve(gram + 1e-4 * np.eye(len(gram), dtype=gram.dtype), targets), 0)
    for _ in range(SCORING_SWEEPS):
        descend(scores, targets, gram)
    return scores


def descend(rows: Array, targets: Array, gram: Array) -> Array:
    """In place, set each row in turn to its non-negative best. In blocks, this is mostly matrix products."""
    diagonal = np.maximum(gram.diagonal(), 1e-12)[:, None]
    coupling = gram / diagonal
    np.fill_diagonal(coupling, 0)
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        inner, own = coupling[block, block].copy(), rows[block]
        rest = targets[block] / diagonal[block]
        if len(rows) > _BLOCK:
            coupling[block, block] = 0
            rest -= coupling[block] @ rows
        for row, wanted, others in zip(own, rest, inner, strict=True):
            wanted -= others @ own
            np.maximum(wanted, 0, out=row)
    return rows


def _start(left: Array, right: Array, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """NNDSVD (Boutsidis and Gallopoulos 2008) of `left @ right`, its zeros filled with small noise."""
    basis, triangle = np.linalg.qr(left)
    core = triangle @ right
    _, vectors = leading_eigenvectors(core @ core.T, k)
    vectors = np.pad(vectors, ((0, 0), (0, k - vectors.shape[1]))).astype(np.float32)
    samples, genes = (basis @ vectors).T, vectors.T @ core

    def mass(sign: int) -> Array:
        u, v = (np.linalg.norm(np.maximum(sign * side, 0), axis=1) for side in (samples, genes))
        return u * v

    signs = np.where(mass(1) >= mass(-1), np.float32(1), np.float32(-1))[:, None]
    balance = np.sqrt(np.linalg.norm(genes, axis=1, keepdims=True)) + np.float32(1e-12)
    small = np.float32(right[0].mean() / 100)
    scores, weights = (
        np.where(side > 0, side, small * np.abs(rng.standard_normal(side.shape, np.float32)))
        for side in (signs * samples * balance, signs * genes / balance)
    )
    return np.ascontiguousarray(scores), weights
