"""The principal components before and after a batch correction, to judge it by."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.specimens import patient_variables
from exprism.analysis.method import FollowUp, Progress, Result, Settings, silent
from exprism.analysis.overview.components import (
    COMPONENTS,
    ComponentSettings,
    most_variable,
    scores_and_shares,
)
from exprism.analysis.preprocess.batch_correction import batch_share, corrected
from exprism.analysis.preprocess.batch_design import BatchDesign
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows


class CorrectionSettings(Settings):
    batch: str = Field("", title="Batch")
    keep: tuple[str, ...] = Field((), title="Keep")


@dataclass(frozen=True, eq=False)
class CorrectedComponents(Result):
    scores: pd.DataFrame
    """Samples x PC1, PC2 ..."""
    variance_shares: Array
    genes: int
    is_corrected: bool
    batch_share: float = np.nan
    """Of the variance before correction, beside what is kept. NaN for a cohort that is corrected already."""
    chance_share: float = np.nan

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"components": self.scores}

    def summary(self) -> dict[str, Any]:
        return {"variance_shares": self.variance_shares.tolist(), "batch_share": self.batch_share}

    def methods_paragraph(self) -> str:
        return (
            f"{'After' if self.is_corrected else 'Before'} correction: {self.preprocessing} Principal "
            f"components were computed from the {self.genes:,} most variable genes, centred and not scaled."
        )


def other_side(
    overview: Any, cohort: Cohort, settings: CorrectionSettings, progress: Progress = silent
) -> CorrectedComponents:
    """What the overview does not show: a cohort as it would be corrected, or a corrected one as it was."""
    progress(0.1, "Correcting for the batch")
    shares = np.nan, np.nan
    if cohort.correction:
        other = cohort.uncorrected
    else:
        other = corrected(cohort, settings.batch, settings.keep)
        design = BatchDesign.of(cohort.samples, settings.batch, settings.keep)
        shares = batch_share(complete_logs(cohort, usable_rows(cohort)), design)
    progress(0.7, "Finding principal components")
    chosen: ComponentSettings = overview.settings
    logs = complete_logs(other, usable_rows(other))
    rows = most_variable(logs, chosen.genes)
    scores, variance = scores_and_shares(logs[rows], COMPONENTS, chosen.seed)
    table = pd.DataFrame(scores, columns=[f"PC{i + 1}" for i in range(len(variance))])
    return CorrectedComponents(
        table, variance, len(rows), bool(other.correction), *shares, preprocessing=described(other)
    )


def _variables(samples: pd.DataFrame, settings: CorrectionSettings) -> list[str]:
    named = [str(variables.variable(samples, name).name) for name in (settings.batch, *settings.keep) if name]
    return [*named, *patient_variables(samples)]


CORRECTION: FollowUp[Any, CorrectionSettings, CorrectedComponents] = FollowUp(
    name="batch-correction",
    title="Before and after batch correction",
    version=1,
    settings=CorrectionSettings,
    result=CorrectedComponents,
    run=other_side,
    variables=_variables,
    quick=True,
)
