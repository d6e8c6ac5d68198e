"""Each gene's distribution in a reference, and where a new sample's genes of interest lie in it."""

from dataclasses import dataclass
from heapq import nlargest
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.annotation import bands
from exprism.analysis.genes.identifiers import IDENTITY, labels, match
from exprism.analysis.genes.resolver import Resolver
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import ON_FIRST_PAGE, Batch, Scorer, Scores, Section, by_sample, predates
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import CONSTANT, CONTROL, INCOMPLETE, UNEXPRESSED, left_out
from exprism.analysis.stats.extremes import percentiles, unusual

_LOWER = np.r_[0, 0.25, 0.5, 1, 2:50:2] / 100
SHARES = np.r_[_LOWER, 0.5, 1 - _LOWER[::-1]]
"""Those at which a gene's quantiles are kept: closer in the tails, which decide what is unusual.

Stored references rely on them."""
_COLUMNS = ["gene", "band", "z", "percentile", "unusual", "note"]
_NOT_PLACED = {
    UNEXPRESSED: "Hardly expressed in the reference.",
    CONSTANT: "It does not vary in the reference.",
    INCOMPLETE: "Many reference samples have no value for it.",
    CONTROL: "It is a control, not a gene.",
}
_SWITCHED_ON = 2
"""In log2, above every sample of the reference."""
_METHODS = "A gene’s percentile was that of its normalised log expression among the reference’s samples."


@dataclass(frozen=True, eq=False)
class GeneSection(Section):
    first_page, template = "reference/genes_first_page.html", "reference/genes.html"

    genes_of_interest: pd.DataFrame

    @staticmethod
    def leading(sample: dict[str, Any]) -> list[dict[str, Any]]:
        """For the first page, in the user's order: those aberrant, unusual or furthest out."""
        called, rows = {call["gene"] for call in sample.get("calls", ())}, sample["genes_of_interest"]

        def interest(i: int) -> tuple[bool, bool, float]:
            row = rows[i]
            away = -1 if row["percentile"] is None else abs(row["percentile"] - 50)
            return row["gene"] in called, row["unusual"], away

        return [rows[i] for i in sorted(nlargest(ON_FIRST_PAGE, range(len(rows)), interest))]


@dataclass(frozen=True, eq=False)
class GeneLevels(Scorer):
    """Each gene is sorted on its own, so no column is any sample's."""

    folder, section, description, order = "genes", GeneSection, "", 8
    takes_candidates = True

    genes: pd.DataFrame
    """`IDENTITY`, the `mean` and `sd` of its logs, and why it is `left_out`, if it is."""
    quantiles: Array
    """Genes x `SHARES`."""
    n_samples: int

    @classmethod
    def freeze(cls, results: Results) -> Self:
        cohort, parts = results.cohort, []
        for rows in np.array_split(np.arange(cohort.n_genes), cohort.values.size // 2_000_000 + 1):
            logs = np.sort(complete_logs(cohort, rows))
            at = SHARES * (cohort.n_samples - 1)
            below, above = logs[:, np.floor(at).astype(int)], logs[:, np.ceil(at).astype(int)]
            parts.append(np.c_[logs.mean(axis=1), logs.std(axis=1), below + (above - below) * (at % 1)])
        table = np.vstack(parts).astype(np.float32)
        genes = cohort.genes[IDENTITY].assign(mean=table[:, 0], sd=table[:, 1], left_out=left_out(cohort))
        return cls(genes.reset_index(drop=True), table[:, 2:], cohort.n_samples)

    def score(self, batch: Batch) -> Scores:
        if not batch.candidates:
            return Scores(GeneSection(by_sample(_COLUMNS)), {"genes_note": ""})
        listed = self._looked_up(batch)
        rows = listed["row"].to_numpy()
        genes = self.genes.iloc[rows]
        offered = np.where(rows >= 0, match(self.genes, batch.cohort.genes)[rows], -1)
        levels, quantiles = batch.levels(offered, genes), self.quantiles[rows]
        # As many evenly spaced values as there were samples.
        known = np.array([np.interp(np.linspace(0, 1, self.n_samples), SHARES, own) for own in quantiles])
        why = np.where(rows >= 0, genes["left_out"].map(_NOT_PLACED).fillna(""), listed["absence"])
        off = (genes["left_out"] == UNEXPRESSED).to_numpy() & (not batch.centred)

        def placed(i: int) -> pd.DataFrame:
            own = np.where(why == "", levels[:, i], np.nan)
            on = off & (levels[:, i] > quantiles[:, -1] + _SWITCHED_ON)
            note = np.select(
                [on, why != "", np.isnan(own)],
                ["Hardly expressed in the reference, and far higher here.", why, "Not measured here."],
                "",
            )
            return listed.assign(
                z=(own - genes["mean"].to_numpy()) / genes["sd"].clip(1e-6).to_numpy(),
                percentile=percentiles(own.astype(np.float32), known.astype(np.float32)),
                unusual=unusual(own, known),
                note=(note + listed["remark"]).str.strip(),
            )

        table = by_sample(_COLUMNS, np.flatnonzero(batch.unplaced == ""), placed)
        return Scores(
            GeneSection(table), {"genes_note": batch.unplaced}, methods=[_METHODS] * bool(len(table))
        )

    def _looked_up(self, batch: Batch) -> pd.DataFrame:
        """A row for each gene that a name can mean, with its `row` here or -1."""
        resolver, found = Resolver(self.genes), []
        for name in batch.candidates:
            meanings = resolver.meanings(name)
            absence = "Absent from the reference." if meanings else "No gene of this name is known."
            remark = f" “{name}” can mean several genes." if len(meanings) > 1 else ""
            rows = [each.row for each in meanings if each.row >= 0] or [-1]
            found += [(name, row, absence, remark) for row in rows]
        table = pd.DataFrame(found, columns=["name", "row", "absence", "remark"])
        table = table[(table["row"] < 0) | ~table["row"].duplicated()].reset_index(drop=True)
        genes, held = self.genes.iloc[table["row"]], table["row"] >= 0
        return table.assign(
            gene=np.where(held, labels(genes), table["name"]), band=np.where(held, bands(genes), "")
        )

    @classmethod
    def absent(cls, batch: Batch) -> Scores:
        return Scores(GeneSection(by_sample(_COLUMNS)), {"genes_note": predates("percentiles of genes")})
