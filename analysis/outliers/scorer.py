"""The caller in a reference, and a new sample's aberrant and candidate genes."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import NOT_COMPARABLE, UNUSUAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import bands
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
from exprism.analysis.outliers import genome, genome_plot
from exprism.analysis.outliers.candidates import CandidateSettings, answer, look_up
from exprism.analysis.outliers.new import NewOutliers
from exprism.analysis.outliers.result import OutlierResult

_MEASURES = ["gene", "count", "expected", "fold_change", "fdr"]
_CALLS = [*_MEASURES, "band", "run"]
_RUNS = ["run", "direction", "genes", "tested", "fold_change", "p_value"]
_ANSWERS = [*_MEASURES, "answer", "reason", "fall", "rise"]
_NO_CALLER = "This reference has no outlier caller, which takes a cohort of read counts."


@dataclass(frozen=True, eq=False)
class OutlierSection(Section):
    first_page, template = "outliers/first_page.html", "outliers/report.html"

    calls: pd.DataFrame
    candidates: pd.DataFrame
    runs: pd.DataFrame = field(default_factory=lambda: by_sample(_RUNS))
    bands: pd.DataFrame = field(default_factory=pd.DataFrame)
    """As `Genome.bands`, with the number that are tested as `genes`."""
    band_changes: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """Bands x samples: the median log2 fold change of their genes."""

    def plot(self, sample: dict[str, Any]) -> dict[str, Any] | None:
        if not (sample["searched"] and len(self.bands) and self.bands["genes"].any()):
            return None
        trend = self.band_changes[:, sample["position"]]
        return genome_plot.coordinates(self.bands, trend, sample["calls"])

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
    takes_candidates = independent = True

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
        settings = CandidateSettings.parse({"names": batch.candidates})
        listed = look_up(self, batch.cohort, settings, silent) if batch.candidates else None

        def answers(position: int) -> pd.DataFrame:
            assert listed
            table = answer(self, found, position, found.counts[:, position], listed)
            return table.assign(gene=table["symbol"].where(table["symbol"] != "", table["name"]))

        verdicts = found.samples["verdict"]
        searched = np.flatnonzero(verdicts != NOT_COMPARABLE)
        section = _section(
            found, searched, by_sample(_ANSWERS, searched if batch.candidates else (), answers)
        )
        reasons = found.samples["reason"].to_numpy()
        doubted = [verdicts == NOT_COMPARABLE, verdicts == UNUSUAL]
        notes = np.select(doubted, ["Withheld. " + reasons, "Caution. " + reasons], "")
        methods = [f"{self.methods_paragraph()} {NOT_REFITTED} {genome.METHODS}"] if len(searched) else []
        return Scores(
            section, {"searched": verdicts != NOT_COMPARABLE, "calls_note": notes}, found.notes, methods
        )

    @classmethod
    def absent(cls, batch: Batch, why: str = _NO_CALLER) -> Scores:
        section = OutlierSection(by_sample(_CALLS), by_sample(_ANSWERS))
        return Scores(section, {"searched": False, "calls_note": why})


def _section(found: NewOutliers, searched: Array, candidates: pd.DataFrame) -> OutlierSection:
    whole, cells = genome.Genome.of(found.genes), found.cells
    places, every = whole.places[found.tested.index], range(len(whole.bands))
    by_band = pd.DataFrame(np.log2((cells.counts + 0.5) / (cells.expected + 0.5))).groupby(places)
    tested = by_band.count().reindex(every, fill_value=0).to_numpy()
    rows, columns = (found.calls.index.get_level_values(level) for level in ("row", "column"))
    calls = found.calls.reset_index(drop=True)
    calls = calls.assign(gene=labels(calls), band=bands(found.genes.iloc[rows]), run="")
    runs: dict[int, list[tuple[Any, ...]]] = {position: [] for position in searched}
    for position, own in runs.items():
        at = np.flatnonzero(columns == position)
        higher = (calls["count"] > calls["expected"]).to_numpy()[at]
        # A gene that was switched on is none of the tested ones.
        more = whole.places[rows[at].difference(found.tested.index)]
        sizes = tested[:, position] + np.bincount(more[more >= 0], minlength=len(every))
        for run in whole.runs(whole.places[rows[at]], higher, sizes):
            calls.loc[members := at[run.members], "run"] = whole.title(run)
            direction, size = "higher" if higher[run.members[0]] else "lower", sizes[run.first : run.last + 1]
            change = calls["fold_change"][members].median()
            own.append((whole.title(run), direction, len(members), size.sum(), change, run.p_value))
    return OutlierSection(
        calls=by_sample(_CALLS, searched, lambda i: calls[columns == i]),
        candidates=candidates,
        runs=by_sample(_RUNS, searched, lambda i: pd.DataFrame(runs[i], columns=_RUNS)),
        bands=whole.bands.assign(genes=by_band.size().reindex(every, fill_value=0)),
        band_changes=by_band.median().reindex(every).to_numpy(np.float32),
    )
