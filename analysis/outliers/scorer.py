"""The caller in a reference, and a new sample's aberrant and candidate genes."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import NOT_COMPARABLE, UNUSUAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.method import Results, silent
from exprism.analysis.method.scorer import (
    NOT_REFITTED,
    Batch,
    Scorer,
    Scores,
    Section,
    by_sample,
    numbered_samples,
)
from exprism.analysis.outliers.candidates import CandidateSettings, answer, look_up
from exprism.analysis.outliers.result import OutlierResult

_CALLS = ["gene", "count", "expected", "fold_change", "fdr"]
_ANSWERS = [*_CALLS, "answer", "reason", "fall", "rise"]
_NO_CALLER = "This reference has no outlier caller, which takes a cohort of read counts."


@dataclass(frozen=True, eq=False)
class OutlierSection(Section):
    template = "outliers/report.html"

    calls: pd.DataFrame
    candidates: pd.DataFrame

    def decisions(self, sample: pd.Series) -> dict[str, str]:
        genes = defaultdict[str, str](lambda: "not called" if sample["searched"] else "not searched")
        for gene in self.calls[self.calls["position"] == sample.name].itertuples():
            genes[gene.gene] = f"aberrant, {'lower' if gene.count < gene.expected else 'higher'}"
        for gene in self.candidates[self.candidates["position"] == sample.name].itertuples():
            genes.setdefault(gene.gene, gene.answer)
        return genes


@dataclass(frozen=True, eq=False)
class FrozenCaller(OutlierResult, Scorer):
    folder, section, order, description = "outliers", OutlierSection, 10, "outlier caller"
    takes_candidates = True

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        if not (fit := results.find(OutlierResult)):
            return None
        return cls.copy_of(fit, samples=fit.samples.assign(sample=numbered_samples(results.cohort)))

    def score(self, batch: Batch) -> Scores:
        try:
            found = self.apply(batch.cohort)
        except Refusal as refusal:
            # Its words can name a sample, and so belong only in the report of a single one.
            alone = batch.cohort.n_samples == 1
            return self.absent(batch, str(refusal) if alone else "Finding outliers needs raw read counts.")
        listed = look_up(self, batch.cohort, CandidateSettings.parse({"names": batch.candidates}), silent)

        def answers(position: int) -> pd.DataFrame:
            table = answer(self, found, position, found.counts[:, position], listed)
            return table.assign(gene=table["symbol"].where(table["symbol"] != "", table["name"]))

        verdicts, calls = found.samples["verdict"], found.calls.assign(gene=labels(found.calls))
        searched = np.flatnonzero(verdicts != NOT_COMPARABLE)
        section = OutlierSection(
            calls=by_sample(_CALLS, searched, lambda i: calls[calls.index.get_level_values("column") == i]),
            candidates=by_sample(_ANSWERS, searched if batch.candidates else (), answers),
        )
        reasons = found.samples["reason"].to_numpy()
        doubted = [verdicts == NOT_COMPARABLE, verdicts == UNUSUAL]
        notes = np.select(doubted, ["Withheld. " + reasons, "Take care. " + reasons], "")
        methods = [f"{self.methods_paragraph()} {NOT_REFITTED}"] if len(searched) else []
        return Scores(
            section, {"searched": verdicts != NOT_COMPARABLE, "calls_note": notes}, found.notes, methods
        )

    @classmethod
    def absent(cls, batch: Batch, why: str = _NO_CALLER) -> Scores:
        section = OutlierSection(by_sample(_CALLS), by_sample(_ANSWERS))
        return Scores(section, {"searched": False, "calls_note": why})
