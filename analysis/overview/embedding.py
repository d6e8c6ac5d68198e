"""UMAP of a cohort's samples."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import Field

from exprism.analysis.core import Cohort
from exprism.analysis.method import Method, Progress, Result, silent
from exprism.analysis.overview.components import (
    FEWEST_GENES,
    ComponentSettings,
    most_variable,
    scores_and_shares,
)
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.stats.embedding import umap_layout

COMPONENTS = 30


class UmapSettings(ComponentSettings):
    neighbours: int = Field(
        15,
        ge=2,
        le=200,
        title="Neighbours",
        description="More keep the broad layout; fewer, the fine detail.",
    )


@dataclass(frozen=True, eq=False)
class UmapResult(Result):
    settings: UmapSettings
    positions: pd.DataFrame
    """sample, UMAP 1, UMAP 2."""
    genes: int
    components: int
    neighbours: int

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"umap": self.positions}

    def summary(self) -> dict[str, Any]:
        return {"genes": self.genes, "components": self.components, "neighbours": self.neighbours}

    def methods_paragraph(self) -> str:
        return (
            f"{self.preprocessing} Samples were embedded by UMAP (McInnes et al., 2018) with "
            f"{self.neighbours} neighbours, from the first {self.components} principal components of the "
            f"{self.genes:,} most variable genes."
        ).lstrip()


def fit(cohort: Cohort, settings: UmapSettings, progress: Progress = silent) -> UmapResult:
    progress(0.05, "Finding principal components")
    logs = complete_logs(cohort, usable_rows(cohort))
    rows = most_variable(logs, settings.genes)
    scores, _ = scores_and_shares(logs[rows], COMPONENTS, settings.seed)
    neighbours = min(settings.neighbours, cohort.n_samples - 1)
    xy = umap_layout(scores, neighbours, settings.seed, progress)
    positions = pd.DataFrame({"sample": cohort.samples.index, "UMAP 1": xy[:, 0], "UMAP 2": xy[:, 1]})
    return UmapResult(
        settings, positions, len(rows), scores.shape[1], neighbours, preprocessing=described(cohort)
    )


UMAP = Method(
    name="umap",
    title="UMAP",
    version=2,
    settings=UmapSettings,
    result=UmapResult,
    fit=fit,
    if_corrected="use",
    check=lambda cohort: cohort.require("UMAP", 10, FEWEST_GENES),
    seconds=lambda cohort, settings: 15 + cohort.n_samples / 200,
    usual=None,
)
