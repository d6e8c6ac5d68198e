"""Which genes of a contrast count as changed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL


class Cutoffs(NamedTuple):
    fdr: float = LEVEL
    fold: float = 1
    """The least fold change, up or down. It filters the genes that pass the FDR: it is not tested."""

    def calls(self, genes: pd.DataFrame) -> Array:
        """1 for a gene that is up, −1 for one that is down, else 0. Without a direction, all are 1."""
        change = genes["log2_fold_change"].to_numpy()
        passes = (genes["fdr"].to_numpy() < self.fdr) & (np.abs(change) >= np.log2(self.fold))
        return np.where(passes, np.where(change < 0, -1, 1), 0)

    def __str__(self) -> str:
        return f"{100 * self.fdr:g}% FDR" + (f" and {self.fold:g}-fold" if self.fold > 1 else "")
