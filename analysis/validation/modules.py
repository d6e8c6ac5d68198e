"""A discovery's programmes and spots in another cohort: their scores, and whether they hold together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.strata import centred_within, crossed, members, strata_levels
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.identifiers import IDENTITY, match
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import Programmes
from exprism.analysis.programmes.discovery import mean_correlation
from exprism.analysis.programmes.scoring import LEAST_MEASURED
from exprism.analysis.som import SomResult
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.p_values import adjusted_p, permutation_p
from exprism.analysis.stats.ranks import average_ranks

PROGRAMME, SPOT = "programme", "spot"
PRESERVED, NOT_PRESERVED, UNMEASURED = "Preserved", "Not preserved", "Cannot tell"
LEADING, FEWEST_GENES = 50, 5
LEAST_EXCESS = 0.1
"""In a large cohort, genes that hardly go together still beat random ones."""
RANDOM_SETS = 399
_MOST_SAMPLES, _LEAST_BIN, _MOST_BINS = 400, 200, 6
METHODS = (
    f"A programme’s or spot’s coherence was the mean correlation between its {LEADING} leading measured "
    f"genes, within any declared batch and stratum. It was compared with that of {RANDOM_SETS} sets of "
    "random genes matched for mean expression and variance in the same cohort, and called preserved at "
    f"{LEVEL:.0%} FDR (Benjamini-Hochberg) if it exceeded theirs by {LEAST_EXCESS:g}."
)


@dataclass(frozen=True, eq=False)
class Modules:
    about: pd.DataFrame
    """kind, id, name."""
    genes: pd.DataFrame
    members: pd.DataFrame
    """Each module's genes, the leading ones first: its `position`, their `row` of `genes`, and `weight`."""

    @classmethod
    def of(cls, programmes: Programmes | None, som: SomResult) -> Self:
        spots, typicality = som.spots(), som.genes["r"].to_numpy().clip(1e-6)
        parts = [
            (
                SPOT,
                letter,
                spots.about.at[letter, "name"],
                som.genes.iloc[rows].assign(weight=typicality[rows]),
            )
            for letter, rows in zip(spots.names, spots.members, strict=True)
        ]
        if programmes:
            rows = programmes.programmes.itertuples()
            parts[:0] = [(PROGRAMME, row.programme, row.name, programmes.genes_of(row.Index)) for row in rows]
        tables = [genes.assign(position=i) for i, (*_, genes) in enumerate(parts)]
        every = pd.concat(tables or [som.genes[:0].assign(position=0, weight=0.0)], ignore_index=True)
        return cls(
            pd.DataFrame([part[:3] for part in parts], columns=["kind", "id", "name"]),
            every.drop_duplicates("gene")[IDENTITY].reset_index(drop=True),
            every[["position", "weight"]].assign(row=pd.factorize(every["gene"])[0]),
        )

    def measured_in(self, cohort: Cohort) -> pd.DataFrame:
        """`members` that are usable in it, with their `row` there, and the `share` of its module's weight."""
        rows, table = match(self.genes, cohort.genes), self.members
        share = table["weight"] / table.groupby("position")["weight"].transform("sum")
        table = table.assign(row=rows[table["row"]], share=share)
        return table[table["row"].isin(usable_rows(cohort))]

    def scores(self, cohort: Cohort) -> Array:
        """Modules x samples: the weighted mean of z-scores within the cohort. NaN if too few are measured."""
        scores = np.full((len(self.about), cohort.n_samples), np.nan)
        for position, own in self.measured_in(cohort).groupby("position"):
            if own["share"].sum() >= LEAST_MEASURED:
                total = own["weight"].to_numpy() @ unit_rows(complete_logs(cohort, own["row"].to_numpy()))
                scores[position] = unit_rows(total) * np.sqrt(cohort.n_samples - 1)
        return scores

    def preservation(self, cohort: Cohort) -> pd.DataFrame:
        """`about`, with each one's `coherence` in the cohort beside that of matched random genes."""
        if cohort.n_samples > _MOST_SAMPLES:
            cohort = cohort.select(evenly_spaced(cohort.n_samples, _MOST_SAMPLES))
        usable, measured = usable_rows(cohort), self.measured_in(cohort)
        logs = complete_logs(cohort, usable)
        strata = crossed(np.zeros(cohort.n_samples), *strata_levels(cohort.samples).values())
        units = unit_rows(centred_within(logs, strata)).astype(np.float32)
        bins, rng = _bins(logs), np.random.default_rng(0)
        shuffled = np.empty((RANDOM_SETS, len(usable)), np.int32)
        for own in bins:
            shuffled[:, own] = rng.permuted(np.tile(own, (RANDOM_SETS, 1)), axis=1)

        tested = {}
        for position, own in measured.groupby("position"):
            if own["share"].sum() >= LEAST_MEASURED and len(own) >= FEWEST_GENES:
                rows = np.searchsorted(usable, own["row"][:LEADING])
                tested[position] = np.vstack([rows, shuffled[:, rows]])
        figures = dict(zip(tested, _tested(list(tested.values()), units), strict=True))
        columns = ["coherence", "random", "random_upper", "p_value"]
        table = pd.DataFrame.from_dict(figures, "index", float, columns).reindex(self.about.index)
        share = measured.groupby("position")["share"].sum().reindex(self.about.index, fill_value=0)
        table = self.about.assign(genes_measured=share).join(table)
        fdr = table.groupby("kind")["p_value"].transform(lambda p: adjusted_p(p.to_numpy())).astype(float)
        preserved = (fdr <= LEVEL) & (table["coherence"] - table["random"] >= LEAST_EXCESS)
        verdict = np.select([preserved, fdr.isna()], [PRESERVED, UNMEASURED], NOT_PRESERVED)
        return table.assign(fdr=fdr, preserved=preserved, verdict=verdict)


def tally(preservation: pd.DataFrame) -> str:
    """Of one kind in one cohort."""
    untested = int((preservation["verdict"] == UNMEASURED).sum())
    tested = f"{preservation['preserved'].sum()} of {len(preservation) - untested} preserved"
    return tested + f", and {untested} with too few genes measured or expressed" * bool(untested)


def _bins(logs: Array) -> list[Array]:
    """Genes of like level and, within that, of like spread: high and variable genes go together more."""
    count = int(np.clip(np.sqrt(len(logs) / _LEAST_BIN), 1, _MOST_BINS))

    def split(rows: Array, values: Array) -> list[Array]:
        return [rows[own] for own in members((average_ranks(values[rows]) * count // len(rows)).astype(int))]

    spread = logs.std(axis=1)
    return [own for level in split(np.arange(len(logs)), logs.mean(axis=1)) for own in split(level, spread)]


def _tested(modules: list[Array], units: Array) -> list[tuple[float, float, float, float]]:
    """Each is sets x genes, the real set first. Gives its coherence, the others' mean and limit, and p."""
    if not modules:
        return []
    starts = np.cumsum([0, *(len(rows) for sets in modules for rows in sets)])
    genes = np.concatenate([sets.ravel() for sets in modules])
    sets = sparse.csr_array((np.ones(len(genes), np.float32), genes, starts), (len(starts) - 1, len(units)))
    return [
        (own, random.mean(), np.quantile(random, 1 - LEVEL), float(permutation_p(own, random)))
        for own, random in (
            (row[0], row[1:]) for row in mean_correlation(sets, units).reshape(len(modules), -1)
        )
    ]
