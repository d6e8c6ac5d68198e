"""The sweep's usual model in a reference, and where a new sample lies in its latent space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import NOT_REFITTED, Batch, Scorer, Scores, Section, by_sample
from exprism.analysis.stats.extremes import COLUMNS, judged
from exprism.analysis.sweep.coverage import Coverage
from exprism.analysis.sweep.design import Design
from exprism.analysis.sweep.model import Model
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.transfer import transfer

MOST_CLOUD = 800
_CLOUD_CELLS, _FEWEST_IN_CELL = 16, 3


@dataclass(frozen=True, eq=False)
class LatentSection(Section):
    template = "sweep/report.html"

    features: pd.DataFrame
    cloud: Array
    """The reference samples on the first two latent features, as 2 x samples."""
    cloud_axes: tuple[str, ...]

    def blurred(self) -> Self:
        """With its cloud as the cells that hold several samples."""
        if not self.cloud.size:
            return self
        # From the mean and spread, as the least and greatest values are each one sample's.
        limits = self.cloud.mean(axis=1)[:, None] + np.outer(self.cloud.std(axis=1), [-3, 3])
        counts, edges = np.histogramdd(self.cloud.T, _CLOUD_CELLS, limits.tolist())
        cells = np.nonzero(counts >= _FEWEST_IN_CELL)
        centres = [(edge[cell] + edge[cell + 1]) / 2 for edge, cell in zip(edges, cells, strict=True)]
        return replace(self, cloud=np.array(centres))

    def points(self, x: float, y: float) -> list[list[int]]:
        """The cloud and then this point, in a picture 200 wide."""
        points = np.c_[self.cloud, [x, y]]
        low, span = points.min(axis=1, keepdims=True), np.ptp(points, axis=1, keepdims=True)
        return list((8 + 184 * (points - low) / np.maximum(span, 1e-12)).round().T.astype(int).tolist())


@dataclass(frozen=True, eq=False)
class Latent(Scorer):
    folder, section, description = "latent", LatentSection, "latent model"

    design: Design
    model: Model
    features: pd.DataFrame
    methods: str

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        if not (sweep := results.find(SweepResult)):
            return None
        features = sweep.usual_features(results.find(Coverage)).reset_index(drop=True)
        return cls(sweep.design, sweep.weights_of_usual_model(results), features, sweep.methods_paragraph())

    def score(self, batch: Batch) -> Scores:
        try:
            scores = transfer(self.model, self.design, batch.units, batch.cohort, standardise=False).scores
        except Refusal as refusal:
            return self.absent(batch, str(refusal))
        known, shown = self.model.scores, np.flatnonzero(batch.withheld == "")
        place = np.full((2, batch.cohort.n_samples), np.nan)
        place[: len(scores[:2]), shown] = scores[:2, shown]
        section = LatentSection(
            features=by_sample(COLUMNS, shown, lambda i: judged(scores[:, i], known, self.features)),
            cloud=known[:2, :: known.shape[1] // MOST_CLOUD + 1],
            cloud_axes=tuple(self.features["about"].head(2)),
        )
        methods = f"{self.methods} Its model {self.model.spec.title} was used. {NOT_REFITTED}"
        columns = {"features_note": batch.withheld, "x": place[0], "y": place[1]}
        return Scores(section, columns, methods=[methods] if len(shown) else [])

    @classmethod
    def absent(cls, batch: Batch, why: str = "This reference has no latent model.") -> Scores:
        columns = {"features_note": why, "x": np.nan, "y": np.nan}
        return Scores(LatentSection(by_sample(COLUMNS), np.zeros((2, 0)), ()), columns)
