"""The supersets in a reference, and those on which a new sample is most extreme."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import (
    NOT_REFITTED,
    REJECTED,
    Batch,
    Scorer,
    Scores,
    Section,
    by_sample,
    numbered_samples,
)
from exprism.analysis.stats.extremes import COLUMNS, judged
from exprism.analysis.supersets.result import SupersetResult


@dataclass(frozen=True, eq=False)
class SupersetSection(Section):
    template = "supersets/report.html"

    supersets: pd.DataFrame


@dataclass(frozen=True, eq=False)
class FrozenSupersets(SupersetResult, Scorer):
    folder, section, description = "supersets", SupersetSection, "supersets"

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        if not (model := results.find(SupersetResult)):
            return None
        return cls.copy_of(model, samples=model.samples.assign(sample=numbered_samples(results.cohort)))

    def score(self, batch: Batch) -> Scores:
        try:
            scored = self.apply(batch.cohort)
        except Refusal as refusal:
            return self.absent(batch, str(refusal))
        unfit = (scored.samples["verdict"] == NOT_COMPARABLE).to_numpy()
        reasons = "Withheld. " + scored.samples["reason"].to_numpy()
        notes = np.select([batch.rejected, unfit], [REJECTED, reasons], "")
        own, known, about = scored.scores[self.alive], self.scores[self.alive], self.described()
        shown = np.flatnonzero(notes == "")
        return Scores(
            SupersetSection(by_sample(COLUMNS, shown, lambda i: judged(own[:, i], known, about))),
            {"supersets_note": notes},
            methods=[f"{self.methods_paragraph()} {NOT_REFITTED}"] if len(shown) else [],
        )

    @classmethod
    def absent(cls, batch: Batch, why: str = "This reference has no supersets.") -> Scores:
        return Scores(SupersetSection(by_sample(COLUMNS)), {"supersets_note": why})
