"""Programmes as frozen scores: all that is needed to place any sample on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import match

LEAST_MEASURED = 0.5
"""The share of a programme's weight that a sample must have measured."""


@dataclass(frozen=True, eq=False)
class Weights:
    genes: pd.DataFrame
    """A row for each gene of any programme: `IDENTITY`, and the `mean` and `sd` of its log expression."""
    members: pd.DataFrame
    """Each programme's genes in order: its `position`, their `row` of `genes`, `weight` and `r`."""

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Programmes x genes. Each row sums to 1."""
        position, row, weight = (self.members[name].to_numpy() for name in ("position", "row", "weight"))
        shares = weight / np.bincount(position, weight)[position]
        return sparse.csr_array((shares, (position, row)), (position.max(initial=-1) + 1, len(self.genes)))

    def mean_z(self, genes: pd.DataFrame, logs: Array) -> Array:
        """Programmes x samples: Σ w z / Σ w over the genes that a sample measured, or NaN where they are few.

        `logs` are genes x samples, normalised as the cohort's were.
        """
        rows = match(self.genes, genes) if len(self.genes) else np.empty(0, int)
        own = np.where(rows[:, None] >= 0, logs[rows], np.nan)
        z = (own - self.genes[["mean"]].to_numpy()) / self.genes[["sd"]].to_numpy()
        measured = self.matrix @ np.isfinite(z)
        return np.asarray(
            self.matrix @ np.nan_to_num(z) / np.where(measured >= LEAST_MEASURED, measured, np.nan)
        )
