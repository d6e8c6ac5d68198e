"""Planting outliers of known size in a cohort's counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.method import Result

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


@dataclass(frozen=True, eq=False)
class Planted(Result):
    recall: pd.DataFrame
    """A row per kind of outlier: kind, planted, called, recall."""
    curve: pd.DataFrame
    """Recall and precision as the cut on the score is lowered."""
    calls: int
    """In all the draws, planted or not."""
    auprc: float

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"recall": self.recall, "curve": self.curve}

    def summary(self) -> dict[str, Any]:
        planted, found = (int(self.recall[name].sum()) for name in ("planted", "called"))
        precision = found / self.calls if self.calls else np.nan
        return {"planted": planted, "recall": found / planted, "precision": precision, "auprc": self.auprc}

    def methods_paragraph(self) -> str:
        return (
            f"We injected {self.summary()['planted']:,} outliers, in one cell of every thousand, and "
            "refitted the caller. Any call that had not been injected counted as false."
        )
