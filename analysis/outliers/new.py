"""Scoring new samples on a frozen reference. Each is scored alone, so none affects another."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import NOT_COMPARABLE, VERDICTS
from exprism.analysis.outliers import verdict
from exprism.analysis.outliers.abeille.caller import Abeille
from exprism.analysis.outliers.cells import Cells
from exprism.analysis.outliers.ridge.caller import Ridge
from exprism.analysis.outliers.scored import Scored
from exprism.analysis.util.wording import counted

Caller: TypeAlias = Ridge | Abeille
_PER_GENE = ("expected", "divergence", "delta", "statistic", "error")


@dataclass(frozen=True, eq=False)
class NewOutliers(Scored):
    scores_name = "outliers"
    scored: Cells
    counts: Array
    """Every gene of the cohort x new samples, tested or not. NaN where the upload lacks it."""
    notes: tuple[str, ...]
    reference_methods: str

    @property
    def cells(self) -> Cells:
        return self.scored

    @property
    def genes_measured(self) -> Array:
        return np.asarray((~np.isnan(self.scored.counts)).sum(axis=0))

    def _small_tables(self) -> dict[str, pd.DataFrame]:
        return {"outlier_calls": self.calls, "outlier_samples": self.samples}

    def summary(self) -> dict[str, Any]:
        verdicts = self.samples["verdict"]
        return {
            "method": self.settings.caller,
            "calls": self.n_calls,
            "verdicts": {name: int((verdicts == name).sum()) for name in VERDICTS},
            "notes": list(self.notes),
        }

    def methods_paragraph(self) -> str:
        return (
            f"{self.reference_methods} We then scored {counted(len(self.samples), 'new sample')} against "
            "that reference without refitting it, and withheld the calls of any that was not comparable."
        )


def score_new(
    caller: Caller, counts: Array, switched_on: Array | None = None
) -> tuple[Cells, Array, pd.DataFrame]:
    """For tested genes x new samples: their cells, which are aberrant, and a row on each sample.

    `switched_on` counts each sample's calls among the other genes.
    """
    calls = np.zeros(counts.shape[1]) if switched_on is None else switched_on.astype(float)
    per_gene = {name: np.full(counts.shape, np.nan, np.float32) for name in _PER_GENE}
    aberrant, (sizes, noise, df) = np.zeros(counts.shape, bool), np.full((3, counts.shape[1]), np.nan)
    findings = []
    for i, own in enumerate(counts.T):
        rows, sizes[i] = np.flatnonzero(~np.isnan(own)), caller.reference.size_of(own)
        if finding := verdict.of_input(len(rows) / len(own), sizes[i], caller.reference.sizes):
            findings.append(finding)
            continue
        column = caller.score(own[rows], rows, sizes[i])
        noise[i], calls[i] = column.noise, calls[i] + column.aberrant.sum()
        finding = verdict.of_fit(column.noise, int(calls[i]), len(rows), new=True)
        if finding[0] != NOT_COMPARABLE:
            aberrant[rows, i], df[i] = column.aberrant, column.df
            for field, values in per_gene.items():
                values[rows, i] = getattr(column, field)
        findings.append(verdict.of_repeat(finding, column.lookalikes) if column.lookalikes else finding)
    samples = pd.DataFrame(findings, columns=["verdict", "reason"])
    samples = samples.assign(
        calls=np.where(samples["verdict"] == NOT_COMPARABLE, np.nan, calls),
        noise=noise,
        size_factor=sizes,
        genes_measured=(~np.isnan(counts)).mean(axis=0),
    )
    return Cells(counts=counts, **per_gene, sizes=sizes, noise=noise, df=df), aberrant, samples
