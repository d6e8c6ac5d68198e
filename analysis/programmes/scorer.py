"""The programmes in a reference, and where a new sample lies on each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.method import Results
from exprism.analysis.method.scorer import NOT_REFITTED, Batch, Scorer, Scores, Section, by_sample
from exprism.analysis.programmes.result import Programmes

_COLUMNS = ["programme", "name", "score", "percentile"]


@dataclass(frozen=True, eq=False)
class ProgrammeSection(Section):
    template = "programmes/report.html"

    programmes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class FrozenProgrammes(Programmes, Scorer):
    folder, section, description, order = "programmes", ProgrammeSection, "programmes", 10

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        """Percentiles need each programme's scores, but not whose they are."""
        if not (found := results.find(Programmes)) or found.programmes.empty:
            return None
        return cls.copy_of(found, samples=(), scores=np.sort(found.scores), background=found.background[:0])

    def score(self, batch: Batch) -> Scores:
        scores = self.score_samples(batch.cohort.genes, batch.logs)
        unmeasured = np.where(np.isnan(scores).all(axis=0), "Too few of their genes were measured.", "")
        notes = np.where(batch.withheld != "", batch.withheld, unmeasured)
        shown = np.flatnonzero(notes == "")
        return Scores(
            ProgrammeSection(by_sample(_COLUMNS, shown, lambda i: self.placed(scores[:, i]))),
            {"programmes_note": notes},
            methods=[f"{self.methods_paragraph()} {NOT_REFITTED}"] if len(shown) else [],
        )
