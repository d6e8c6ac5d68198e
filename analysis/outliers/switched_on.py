"""Genes that are too weak in the cohort to be predicted, but far above that in a patient or two.

Such a gene has no pattern to follow, so it is set against its own background: the samples in which it is off.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr

from exprism.analysis.core import Array, Cohort, Stored
from exprism.analysis.genes.species import human_genes
from exprism.analysis.outliers.cells import dependence_factor
from exprism.analysis.outliers.counts import WEAK, few_samples
from exprism.analysis.outliers.settings import OutlierSettings
from exprism.analysis.stats.p_values import SMALLEST_P

GAP = 10
"""A gene is on at so many times its highest background count plus one."""
_SAMPLES_FOR_GAP = 60
"""A smaller background shows less of a gene's tail, so its gap is wider in proportion."""
LEAST_READS = 50
_LEAST_SD, _PRIOR_DF = 0.6, 20
"""Of ln(count + 1). Stray reads vary at least so much, however many zeros the cohort happens to have."""
_GENES_AT_ONCE = 2000
_MEASURES = ("count", "expected", "score", "p_value", "fdr")


def no_calls() -> pd.DataFrame:
    whole = np.empty(0, int)
    return pd.DataFrame({"row": whole, "column": whole} | dict.fromkeys(_MEASURES, np.empty(0)))


@dataclass(frozen=True, eq=False)
class Background(Stored):
    genes: pd.DataFrame
    """By row in the cohort: the `highest` and `mean` normalised count, and `centre`, `sd` and `n` of logs."""
    tests: int
    """These genes and the caller's, which share one FDR."""

    @classmethod
    def fit(cls, cohort: Cohort, genes: pd.DataFrame, sizes: Array, families: Array) -> Self:
        rows = np.flatnonzero((genes["left_out"] == WEAK) & ~_tells_sex(genes))
        blocks = np.array_split(rows, len(rows) // _GENES_AT_ONCE + 1)
        table = pd.concat(_background(cohort.values[block] / sizes, families) for block in blocks)
        return cls(table.set_axis(rows).astype(np.float32), len(rows) + int((genes["left_out"] == "").sum()))

    def calls(self, counts: Array, sizes: Array, settings: OutlierSettings) -> pd.DataFrame:
        """A row per call in every gene of the cohort x samples: its row, column and measures."""
        gap = GAP * (_SAMPLES_FOR_GAP / self.genes["n"]).clip(lower=1)
        least = (gap * (self.genes["highest"] + 1)).clip(lower=LEAST_READS).to_numpy()
        found = [
            np.flatnonzero((own[self.genes.index] >= np.maximum(least * size, LEAST_READS)) & (size > 0))
            for own, size in zip(counts.T, sizes, strict=True)
        ]
        columns = np.repeat(np.arange(len(found)), list(map(len, found)))
        genes = self.genes.iloc[np.concatenate(found)].astype(float)
        count, n = counts[genes.index, columns], genes["n"]
        t = (np.log1p(count / sizes[columns]) - genes["centre"]) / (genes["sd"] * np.sqrt(1 + 1 / n))
        p_value = np.maximum(stdtr(n - 1 + _PRIOR_DF, -t), SMALLEST_P)
        # Each is held to what Benjamini and Yekutieli ask of a sample's first call.
        fdr = p_value * self.tests * dependence_factor(self.tests)
        table = pd.DataFrame({"row": genes.index, "column": columns}, genes.index).assign(
            count=count, expected=genes["mean"] * sizes[columns], score=t, p_value=p_value, fdr=fdr
        )
        table = table[table["fdr"] <= settings.fdr].reset_index(drop=True)
        return table if settings.method == "ridge" else table.assign(p_value=np.nan, fdr=np.nan)


def _tells_sex(genes: pd.DataFrame) -> pd.Series:
    """The one man among women has every Y gene switched on, and no defect."""
    bands = genes["human_symbol"].map(human_genes().table["band"]).fillna("")
    return bands.str.startswith("Y") | genes["symbol"].str.upper().isin(["XIST", "TSIX"])


def _background(levels: Array, families: Array) -> pd.DataFrame:
    """Of normalised genes x samples, less the few families that lie above the lowest wide gap."""
    order = np.argsort(-levels, axis=1)
    falling, ranks = np.take_along_axis(levels, order, axis=1), np.arange(levels.shape[1])
    on = np.zeros(len(levels), int)
    most = few_samples(len(np.unique(families)))
    for gene, last in zip(*np.nonzero(falling[:, :-1] >= GAP * (falling[:, 1:] + 1)), strict=True):
        if len(set(families[order[gene, : last + 1]])) <= most:
            on[gene] = last + 1
    off = pd.DataFrame(np.where(ranks >= on[:, None], falling, np.nan))
    logs = np.log1p(off)
    measures = {"highest": off.max(axis=1), "mean": off.mean(axis=1), "centre": logs.mean(axis=1)}
    return pd.DataFrame(measures).assign(sd=logs.std(axis=1).clip(lower=_LEAST_SD), n=off.count(axis=1))
