"""Planting outliers of known size in a cohort's counts."""

import numpy as np

from exprism.analysis.core.stored import Array

RATE = 1e-3
"""The share of cells that get one."""


def chosen_cells(shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Array, Array]:
    """Their rows and columns."""
    cells = shape[0] * shape[1]
    return np.divmod(rng.choice(cells, max(round(RATE * cells), 1), replace=False), shape[1])


def shifted(
    counts: Array, sizes: Array, cells: tuple[Array, Array], z: Array | float, rng: np.random.Generator
) -> Array:
    """Counts for these cells that lie z SD above or below their gene's mean (Brechtmann et al. 2018)."""
    rows, columns = cells
    genes, gene = np.unique(rows, return_inverse=True)
    logs = np.log2(counts[genes] / sizes + 1, dtype=float)
    planted = logs.mean(axis=1)[gene] + rng.choice([-1, 1], len(rows)) * z * logs.std(axis=1, ddof=1)[gene]
    return np.asarray(np.round(sizes[columns] * 2 ** planted.clip(max=40)))


def scaled(counts: Array, fold: float, rng: np.random.Generator) -> Array:
    """What these counts might have been at `fold` times the expression."""
    if fold > 1:
        return np.asarray(np.round(counts * fold))
    return np.asarray(rng.binomial(np.round(counts).astype(np.int64), fold))
