"""The programmes in a reference, and where a new sample lies on each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import match
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import (
    NOT_REFITTED,
    ON_FIRST_PAGE,
    Batch,
    Scorer,
    Scores,
    Section,
    by_sample,
)
from exprism.analysis.programmes.result import Programmes
from exprism.analysis.stats.extremes import unusual

COLUMNS = ["programme", "name", "score", "percentile", "unusual", "named"]


@dataclass(frozen=True, eq=False)
class ProgrammeSection(Section):
    first_page, template = "programmes/first_page.html", "programmes/report.html"

    programmes: pd.DataFrame

    @staticmethod
    def leading(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """For the first page: the unusual ones, and then the named ones that are furthest out."""
        ranked = sorted(
            rows, key=lambda row: (row.get("unusual", 0), row.get("named", 0), abs(row["percentile"] - 50))
        )
        return sorted(ranked[-ON_FIRST_PAGE:], key=lambda row: -row["percentile"])


def without_samples(found: Programmes) -> dict[str, Any]:
    """Percentiles need each programme's scores, but not whose they are."""
    return {"samples": (), "scores": np.sort(found.scores), "background": found.background[:0]}


def place(programmes: Programmes, batch: Batch) -> tuple[pd.DataFrame, Array]:
    """`COLUMNS` for each sample and programme, the most extreme first; and why a sample has none."""
    genes, known = programmes.genes, programmes.scores
    scores = programmes.score_samples(genes, batch.levels(match(genes, batch.cohort.genes), genes))
    # Another platform's noise narrows a mean of z-scores.
    scores = batch.aligned(scores, known.mean(axis=1), known.std(axis=1))
    unmeasured = np.where(np.isnan(scores).all(axis=0), "Too few of their genes were measured.", "")
    notes = np.where(batch.unplaced != "", batch.unplaced, unmeasured)
    about = programmes.programmes[["programme"]].assign(named=programmes.programmes["kind"] != "")

    def rows(i: int) -> pd.DataFrame:
        return programmes.placed(scores[:, i]).merge(about.assign(unusual=unusual(scores[:, i], known)))

    return by_sample(COLUMNS, np.flatnonzero(notes == ""), rows), notes


@dataclass(frozen=True, eq=False)
class FrozenProgrammes(Programmes, Scorer):
    folder, section, description, order = "programmes", ProgrammeSection, "programmes", 6

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        if not (found := results.find(Programmes)) or found.programmes.empty:
            return None
        return cls.copy_of(found, **without_samples(found))

    def score(self, batch: Batch) -> Scores:
        table, notes = place(self, batch)
        return Scores(
            ProgrammeSection(table),
            {"programmes_note": notes},
            methods=[f"{self.methods_paragraph()} {NOT_REFITTED}"] if len(table) else [],
        )
