"""Which genes are mapped, and how a sample's values become departures from the reference's mean."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.preprocess.expression import complete_logs, complete_values
from exprism.analysis.preprocess.gene_filter import (
    CONSTANT,
    CONTROL,
    INCOMPLETE,
    UNEXPRESSED,
    left_out,
    usable_rows,
)
from exprism.analysis.preprocess.normalisation import mean_quantiles, quantile_normalised
from exprism.analysis.som.portraits import paired_correlations
from exprism.analysis.stats.ranks import average_ranks

_KEPT_ORDERS = 32


class GeneChoice(NamedTuple):
    rows: Array
    left_out: dict[str, int]
    """How many genes the gene filter left out for each reason, and were among the `least_variable`."""


def choose_genes(cohort: Cohort, most: int) -> GeneChoice:
    """The usable genes, or the `most` that vary most on the log scale, in the cohort's order."""
    rows = usable = usable_rows(cohort)
    if len(rows) > most:
        logs = complete_logs(cohort, rows)
        # A sample that is brighter overall says nothing about which genes vary.
        logs -= logs.mean(axis=0, dtype=np.float64).astype(np.float32)
        logs -= logs.mean(axis=1, keepdims=True)
        rows = np.sort(rows[np.argsort(-np.einsum("ij,ij->i", logs, logs), kind="stable")[:most]])
    why = left_out(cohort)
    counts = {reason: int((why == reason).sum()) for reason in (UNEXPRESSED, CONSTANT, INCOMPLETE, CONTROL)}
    return GeneChoice(rows, counts | {"least_variable": len(usable) - len(rows)})


@dataclass(frozen=True, eq=False)
class Baseline(Stored):
    """Only mapped genes take part, so a sample is normalised alike with or without the other genes."""

    quantiles: Array
    """The log values that a sample's genes are given, in ascending order."""
    orders: Array
    """For some reference samples, the genes from lowest to highest."""
    means: Array
    """Each gene's mean normalised value in the reference."""
    has_levels: bool = True
    """Whether reference samples agree on which genes are high, so that a scrambled one stands out."""

    @classmethod
    def fit(cls, cohort: Cohort, rows: Array) -> tuple[Self, Array]:
        """The baseline, and the cohort's centred genes x samples matrix."""
        values = complete_values(cohort, rows)
        kept = np.linspace(0, cohort.n_samples - 1, min(cohort.n_samples, _KEPT_ORDERS)).astype(int)
        orders = np.argsort(values[:, kept].T, axis=1, kind="stable").astype(np.uint16)
        baseline = cls(mean_quantiles(complete_logs(cohort, rows)), orders, np.zeros(len(rows), np.float32))
        levels = baseline.normalise(values, cohort.units)
        baseline = replace(baseline, means=levels.mean(axis=1, dtype=np.float64).astype(np.float32))
        has_levels = bool(np.median(baseline.level_r(levels[:, kept])) > 0.5)
        levels -= baseline.means[:, None]
        return replace(baseline, has_levels=has_levels), levels

    def normalise(self, values: Array, units: Units) -> Array:
        """Genes x samples. Counts, CPM and their logs give the same."""
        return quantile_normalised(values, None if units is Units.LOG_RATIO else self._quantiles_of)

    def centre(self, values: Array, units: Units) -> Array:
        return self.normalise(values, units) - self.means[:, None]

    def level_r(self, levels: Array) -> Array:
        """Spearman's ρ of each normalised column with the reference's gene means."""
        r = np.zeros(levels.shape[1])
        for sample, column in enumerate(levels.T):
            measured = ~np.isnan(column)
            if measured.sum() > 2:
                own, usual = (average_ranks(values[measured])[None] for values in (column, self.means))
                r[sample] = paired_correlations(own, usual)[0]
        return r

    def _quantiles_of(self, measured: Array) -> Array:
        """The reference's distribution over just these genes, which may be mostly high or mostly low ones."""
        if measured.all():
            return self.quantiles
        return np.mean([self.quantiles[measured[order]] for order in self.orders], axis=0)
