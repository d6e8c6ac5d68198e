"""UMAP of the samples in one model's latent space."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.stats.embedding import umap_layout
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.settings import ModelSettings

NEIGHBOURS = 15


@dataclass(frozen=True, eq=False)
class Embedding(Result):
    settings: ModelSettings
    positions: pd.DataFrame
    """sample, UMAP 1, UMAP 2."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"umap": self.positions}

    def summary(self) -> dict[str, Any]:
        return {"samples": len(self.positions), "neighbours": NEIGHBOURS}

    def methods_paragraph(self) -> str:
        return f"The scores of {self.settings.spec.title} were embedded by UMAP (McInnes et al., 2018)."


def embed(
    sweep: SweepResult, cohort: Cohort, settings: ModelSettings, progress: Progress = silent
) -> Embedding:
    if not len(scores := sweep.model_scores(settings.spec)):
        raise Refusal(f"Every unit of {settings.spec.title} is inactive.")
    x, y = umap_layout(scores.T, NEIGHBOURS, sweep.settings.seed, progress).T
    return Embedding(settings, pd.DataFrame({"sample": cohort.samples.index, "UMAP 1": x, "UMAP 2": y}))
