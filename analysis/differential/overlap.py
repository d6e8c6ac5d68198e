"""Several contrasts of one cohort, gene by gene."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.result import DifferentialResult

UP, DOWN, CHANGED, NOT_SIGNIFICANT, NOT_TESTED = "udcnx"
STATES = {
    UP: "up",
    DOWN: "down",
    CHANGED: "changed",
    NOT_SIGNIFICANT: "not significant",
    NOT_TESTED: "not tested",
}
"""What a contrast says of a gene. A region is named by one of these letters for each contrast."""
_SHARED_NOISE = 0.2


@dataclass(frozen=True, eq=False)
class Overlap:
    genes: pd.DataFrame
    """gene, symbol: all of the cohort's."""
    changes: pd.DataFrame
    fdrs: pd.DataFrame
    states: pd.DataFrame
    """Each has a row per gene and a named column per contrast."""

    @classmethod
    def of(
        cls, results: Mapping[str, DifferentialResult], cutoffs: Cutoffs, by_direction: bool = False
    ) -> Self:
        genes = next(iter(results.values())).genes[["gene", "symbol"]]
        tables = {
            name: genes[["gene"]].merge(result.genes, "left", "gene") for name, result in results.items()
        }

        def states(name: str) -> Array:
            calls = cutoffs.calls(tables[name])
            called = np.where(calls > 0, UP, DOWN) if by_direction and results[name].directional else CHANGED
            # DESeq2 gives a gene with few reads a p-value but no FDR. It could never have been called.
            return np.where(tables[name]["fdr"].isna(), NOT_TESTED, np.where(calls, called, NOT_SIGNIFICANT))

        changes, fdrs = (
            pd.DataFrame({name: table[column] for name, table in tables.items()})
            for column in ("log2_fold_change", "fdr")
        )
        return cls(genes, changes, fdrs, pd.DataFrame({name: states(name) for name in results}))

    @property
    def names(self) -> list[str]:
        return list(self.states)

    @cached_property
    def significant(self) -> pd.DataFrame:
        return self.states.isin([UP, DOWN, CHANGED])

    @cached_property
    def regions(self) -> pd.Series:
        """That of each gene that any contrast calls."""
        return self.states[self.significant.any(axis=1)].astype(object).sum(axis=1).astype(str)

    @cached_property
    def sizes(self) -> pd.Series:
        """By region, the largest first."""
        return self.regions.value_counts().sort_index().sort_values(ascending=False, kind="stable")

    def described(self, region: str, names: Sequence[str] = ()) -> str:
        """Such as “Up in A and B; not tested in C”, with the contrasts' own names unless others are given."""
        pairs = list(zip(names or self.names, region, strict=False))
        among = {state: [name for name, own in pairs if own == state] for state in STATES}
        if len(rest := among.pop(NOT_SIGNIFICANT)) > 1:
            rest = ["the others"]
        among[NOT_SIGNIFICANT] = rest
        text = "; ".join(
            f"{STATES[state]} in {' and '.join(names)}" for state, names in among.items() if names
        )
        return text[0].upper() + text[1:]

    def table(self, rows: pd.Index) -> pd.DataFrame:
        """These genes, with each contrast's fold change and FDR."""
        parts = {"log2_fold_change": self.changes, "fdr": self.fdrs}
        columns = {f"{what}: {name}": part[name] for name in self.names for what, part in parts.items()}
        return self.genes.assign(**columns).loc[rows].reset_index(drop=True)

    def genes_in(self, region: str) -> pd.DataFrame:
        """As `table`. The first is the one whose weakest call is strongest."""
        rows = self.regions.index[self.regions == region]
        weakest = self.fdrs.where(self.significant).loc[rows].max(axis=1)
        return self.table(weakest.sort_values(kind="stable").index)


def noise_correlation(cohort: Cohort, first: DifferentialResult, second: DifferentialResult) -> float:
    """That of two contrasts' fold changes where no gene changes: 0.5 for equal groups with one control.

    Each fold change is a weighted sum of the samples' logs. With independent noise of one variance, the
    correlation is the cosine between the two sets of weights.
    """
    a, b = _weights(cohort, first), _weights(cohort, second)
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def share_noise(cohort: Cohort, first: DifferentialResult, second: DifferentialResult) -> bool:
    """Whether chance alone would make them overlap more. The two factors of a balanced 2 x 2 do not."""
    if first.directional and second.directional:
        return abs(noise_correlation(cohort, first, second)) >= _SHARED_NOISE
    return bool(
        len(np.intersect1d(first.plan(cohort).compared_samples, second.plan(cohort).compared_samples))
    )


def _weights(cohort: Cohort, result: DifferentialResult) -> Array:
    """The tested column, less what the others explain (Frisch-Waugh), shared among replicates."""
    plan, weights = result.plan(cohort), np.zeros(cohort.n_samples)
    tested = plan.design.columns[:, -1]
    of_units, unit = tested - plan.design.reduced.fitted(tested), plan.units.unit
    weights[plan.units.positions] = (of_units / np.bincount(unit))[unit]
    return weights
