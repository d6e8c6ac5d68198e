"""Views of a whole cohort: how two callers agree, and what the correction removed."""

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.outliers.abeille.divergence import log_ratios
from exprism.analysis.outliers.result import OutlierResult


def agreement(ridge: OutlierResult, abeille: OutlierResult) -> pd.DataFrame:
    """A row per cell that either called, indexed by its gene's and its sample's position in the cohort.

    A score is NaN where that caller did not test the gene.
    """
    called = [each.calls.index.to_frame().to_numpy(int) for each in (ridge, abeille)]
    genes, columns = np.unique(np.vstack(called), axis=0).T
    table = ridge.genes.iloc[genes][["gene", "symbol"]].set_axis(pd.MultiIndex.from_arrays([genes, columns]))
    table.insert(0, "sample", ridge.samples["sample"].to_numpy()[columns])
    for name, result in (("ridge", ridge), ("abeille", abeille)):
        rows = result.tested.index.get_indexer(genes)
        calls = result.calls["score"].reindex(table.index)
        table[f"{name}_score"] = np.where(rows >= 0, np.abs(result.cells.statistic[rows, columns]), calls)
        table[f"{name}_aberrant"] = calls.notna()
    return table


def correlations(result: OutlierResult, columns: Array) -> tuple[Array, Array]:
    """Between these samples, over centred genes: of their log counts, and of their ratios to expectation."""
    cells = result.cells
    counts = cells.counts.take(columns, axis=1)
    before, after = (
        np.corrcoef(logs - logs.mean(axis=1, keepdims=True), rowvar=False)
        for logs in (
            np.log2(counts / cells.sizes[columns] + 1),
            log_ratios(counts, cells.expected.take(columns, axis=1)),
        )
    )
    return before, after
