"""Scored samples, whether the cohort's own or new ones, and their tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.method import Result
from exprism.analysis.outliers.abeille.trees import Trees, anomaly_score
from exprism.analysis.outliers.cells import Cells, dependence_factor
from exprism.analysis.outliers.counts import tested_rows
from exprism.analysis.outliers.settings import OutlierSettings
from exprism.analysis.outliers.switched_on import no_calls
from exprism.analysis.stats.p_values import adjusted_p
from exprism.analysis.util.tsv import Table

_ROWS_AT_A_TIME = 80_000


@dataclass(frozen=True, eq=False)
class Scored(Result, ABC):
    scores_name: ClassVar[str] = "scores"
    """That of the table with a row for every gene in every sample."""
    settings: OutlierSettings
    genes: pd.DataFrame
    """Every gene of the cohort, as `choose_genes` gives them."""
    samples: pd.DataFrame
    """A row per sample: sample, verdict, reason, calls, noise, size_factor."""
    called: Array
    """The row and the column of each call, as 2 x calls."""
    forest: Trees
    gaps: Array = field(default_factory=lambda: np.zeros((2, 0), int), kw_only=True)
    """Likewise, the cells that had no value. They were filled for the fit, and are never called or shown."""
    switched_on: pd.DataFrame = field(default_factory=no_calls, kw_only=True)
    """The calls in genes that are too weak for `cells`, as `Background.calls` gives them."""

    @property
    @abstractmethod
    def cells(self) -> Cells: ...

    @abstractmethod
    def _small_tables(self) -> dict[str, pd.DataFrame]: ...

    def tables(self) -> dict[str, pd.DataFrame]:
        return {self.scores_name: self.scores(), **self._small_tables()}

    def tables_to_write(self) -> dict[str, Table]:
        return {self.scores_name: self.scores_in_parts, **self._small_tables()}

    @cached_property
    def tested(self) -> pd.DataFrame:
        """A row for each row of `cells`, indexed by the gene's row in the cohort."""
        return self.genes.iloc[tested_rows(self.genes)]

    @property
    def n_calls(self) -> int:
        return self.called.shape[1] + len(self.switched_on)

    @property
    def genes_measured(self) -> Array:
        """Of the tested ones, in each sample."""
        return np.full(len(self.samples), len(self.tested))

    def aberrant(self, rows: Array | int, columns: Array | int) -> Array:
        """Whether each of these cells is called."""
        return self._among(self.called, rows, columns)

    def _among(self, cells: Array, rows: Array | int, columns: Array | int) -> Array:
        n = len(self.samples)
        return np.isin(np.multiply(rows, n) + columns, cells[0] * n + cells[1])

    def of_sample(self, column: int) -> pd.DataFrame:
        """A row per gene that it measured or switched on, indexed by the gene's row in the cohort."""
        return self._of_samples(slice(column, column + 1))

    def _of_samples(self, these: slice) -> pd.DataFrame:
        """Their tables, one under another."""
        p_values, measured = (
            self.cells.p_values(slice(None), these).T,
            ~np.isnan(self.cells.counts[:, these].T),
        )
        columns, rows = measured.nonzero()
        table = self._table(rows, columns := columns + these.start, p_values[measured])
        fdr = [adjusted_p(own[tests], "by") for own, tests in zip(p_values, measured, strict=True)]
        table.insert(table.columns.get_loc("aberrant"), "fdr", np.concatenate(fdr))
        table.index = self.tested.index[rows]
        shown = table["count"].notna().to_numpy()
        own = self.switched_on[self.switched_on["column"].between(these.start, these.stop - 1)]
        if shown.all() and own.empty:
            return table
        table = self._with_switched_on(table[shown], own.set_index("row", drop=False))
        return table.iloc[np.lexsort((table.index, np.r_[columns[shown], own["column"]]))]

    def of_gene(self, row: int) -> pd.DataFrame:
        """A row per sample. It has no FDR, which is a matter of each sample's other genes."""
        columns = np.arange(len(self.samples))
        table = self._table(np.full(len(columns), row), columns, self.cells.p_values(row, columns))
        return self.with_anomaly(table).assign(size_factor=self.cells.sizes)

    def with_anomaly(self, table: pd.DataFrame) -> pd.DataFrame:
        divergence, delta = table["divergence"].to_numpy(), table["delta"].to_numpy()
        return table.assign(anomaly=anomaly_score(self.forest, divergence, delta))

    def scores(self) -> pd.DataFrame:
        return pd.concat(self.scores_in_parts(), ignore_index=True)

    def scores_in_parts(self) -> Iterator[pd.DataFrame]:
        """A few samples at a time."""
        step = max(_ROWS_AT_A_TIME // len(self.tested), 1)
        return (self._of_samples(slice(start, start + step)) for start in range(0, len(self.samples), step))

    @cached_property
    def calls(self) -> pd.DataFrame:
        """The highest score first, indexed by the gene's row in the cohort and the sample's column."""
        rows, columns = self.called
        p_values = self.cells.p_values(rows, columns)
        table = self.with_anomaly(self._table(rows, columns, p_values))
        # Calls are a sample's smallest p-values, so its other genes only add to the number of tests.
        by_sample, tests = pd.Series(p_values).groupby(columns), self.genes_measured[columns]
        fdr = by_sample.transform(adjusted_p) * tests / by_sample.transform("size") * dependence_factor(tests)
        table.insert(table.columns.get_loc("aberrant"), "fdr", fdr.clip(upper=1))
        table.index = pd.MultiIndex.from_arrays([self.tested.index[rows], columns], names=["row", "column"])
        table = self._with_switched_on(table, self.switched_on.set_index(["row", "column"], drop=False))
        return table.sort_values("score", ascending=False, kind="stable")

    def _with_switched_on(self, table: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
        if calls.empty:
            return table
        named = calls.assign(
            sample=self.samples["sample"].to_numpy()[calls["column"]],
            **{name: self.genes[name].to_numpy()[calls["row"]] for name in ("gene", "symbol")},
            fold_change=calls["count"] / calls["expected"].where(calls["expected"] > 0),
            aberrant=True,
        )
        more = named.reindex(columns=table.columns).astype(table.dtypes)
        return pd.concat([table, more]).rename_axis(table.index.names)

    def _table(self, rows: Array, columns: Array, p_values: Array) -> pd.DataFrame:
        cells, at = self.cells, (rows, columns)
        gaps = self._among(self.gaps, rows, columns)
        counts, expected = np.where(gaps, np.nan, cells.counts[at]), cells.expected[at]
        return pd.DataFrame(
            {
                "sample": self.samples["sample"].to_numpy()[columns],
                "gene": self.tested["gene"].to_numpy()[rows],
                "symbol": self.tested["symbol"].to_numpy()[rows],
                "count": counts,
                "expected": expected,
                "fold_change": counts / np.where(expected > 0, expected, np.nan),
                "divergence": cells.divergence[at],
                "delta": cells.delta[at],
                "score": np.abs(cells.statistic[at]),
                "p_value": p_values,
                "aberrant": self.aberrant(rows, columns),
            }
        )
