"""Immune, stromal and proliferation: three programmes with the same genes in every reference."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.genes.vocabulary import cell_markers
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import Batch, Scorer, Scores, Section, by_sample, predates
from exprism.analysis.programmes.fit import score_sets
from exprism.analysis.programmes.result import Programmes
from exprism.analysis.programmes.scorer import place, without_samples

NAMES = ("Immune", "Stromal", "Proliferation")
LEAST_COHERENCE = 0.1
"""The mean correlation of a programme's genes. Where its cells are absent they are read, but as noise."""
_COLUMNS = ["name", "score", "percentile", "unusual"]
_LEUKOCYTES = ("T and NK cells", "B cells", "Macrophages", "Monocytes and neutrophils")
_METHODS = (
    "The immune score was the mean z-score of the Human Protein Atlas’s leukocyte markers that are in the "
    "Hallmark set of allograft rejection; the stromal score, of its fibroblast markers in that of "
    "epithelial-mesenchymal transition; and proliferation, of the genes in both E2F targets and G2M "
    "checkpoint."
)


def core_sets() -> Collection:
    """Each holds the genes on which two sources agree."""
    markers, hallmark = cell_markers(), collection("hallmark").members
    pairs = [
        ([gene for name in _LEUKOCYTES for gene in markers[name]], "HALLMARK_ALLOGRAFT_REJECTION"),
        (markers["Fibroblasts"], "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"),
        (hallmark("HALLMARK_E2F_TARGETS"), "HALLMARK_G2M_CHECKPOINT"),
    ]
    shared = (sorted(set(genes).intersection(hallmark(name))) for genes, name in pairs)
    return Collection.of_human(zip(NAMES, shared, strict=True))


@dataclass(frozen=True, eq=False)
class CoreSection(Section):
    first_page = "programmes/core.html"
    names = NAMES

    core_programmes: pd.DataFrame
    core_scored: tuple[str, ...]
    """Those that the reference can score."""


@dataclass(frozen=True, eq=False)
class CoreProgrammes(Scorer):
    folder, section, description, order = "core", CoreSection, "", 5

    known: Programmes | None

    @classmethod
    def freeze(cls, results: Results) -> Self:
        try:
            found = score_sets(results.cohort, core_sets(), "immune, stromal and proliferation")
        except Refusal:
            return cls(None)
        return cls(replace(found, **without_samples(found)))

    def score(self, batch: Batch) -> Scores:
        if not self.known:
            return Scores(CoreSection(by_sample(_COLUMNS), ()), {"core_note": ""})
        about = self.known.programmes
        scored = tuple(about["name"][about["coherence"] >= LEAST_COHERENCE])
        table, notes = place(self.known, batch)
        table = table[table["name"].isin(scored)][[*_COLUMNS, "position"]].reset_index(drop=True)
        return Scores(CoreSection(table, scored), {"core_note": notes}, methods=[_METHODS] * bool(len(table)))

    @classmethod
    def absent(cls, batch: Batch) -> Scores:
        why = predates("immune, stromal and proliferation scores")
        return Scores(CoreSection(by_sample(_COLUMNS), ()), {"core_note": why})
