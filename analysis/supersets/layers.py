"""The cohort in the layers below the supersets, which a fit's result is too small to hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.method import FollowUp, Progress, Result, Settings, silent
from exprism.analysis.preprocess.expression import complete_values
from exprism.analysis.supersets.result import SupersetResult

_SAMPLES_AT_A_TIME = 64


class LayerSettings(Settings):
    pass


@dataclass(frozen=True, eq=False)
class Layers(Result):
    levels: Array
    """Normalised genes x samples."""
    set_scores: Array
    """Sets x samples."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def summary(self) -> dict[str, Any]:
        return {"genes": len(self.levels), "sets": len(self.set_scores)}

    def methods_paragraph(self) -> str:
        return "Each sample's gene sets were scored by the first layer of the trained network."


def layers_of(
    model: SupersetResult, cohort: Cohort, settings: LayerSettings | None = None, progress: Progress = silent
) -> Layers:
    rows, n = model.rows_in(cohort), cohort.n_samples
    values = complete_values(cohort, rows)
    levels = np.empty((len(rows), n), np.float32)
    set_scores = np.empty((len(model.wiring.sets), n), np.float32)
    for start in range(0, n, _SAMPLES_AT_A_TIME):
        progress(start / n, "Scoring the gene sets")
        part = slice(start, start + _SAMPLES_AT_A_TIME)
        levels[:, part] = model.scale.levels(values[:, part])
        set_scores[:, part] = model.set_scores(levels[:, part])
    return Layers(levels, set_scores)


LAYERS = FollowUp("layers", "Gene-set scores of the supersets", 1, LayerSettings, Layers, layers_of)
