"""Spots, latent features and supersets in one form: a score for each sample, and a list of genes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.som import SomResult
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.supersets import SupersetResult, superset_name
from exprism.analysis.sweep import Model, SweepResult

TITLES = {"som": "Spots", "sweep": "Latent features", "supersets": "Supersets"}
MOST_GENES = 200


@dataclass(frozen=True, eq=False)
class Components:
    method: str
    names: list[str]
    ids: Array
    """The spot's name, the feature's row in its sweep, or the superset's number."""
    genes: pd.DataFrame
    scores: Array
    """Components x samples."""
    weights: Array
    """Components x genes. A spot has none outside itself, and no low side."""

    @property
    def signed(self) -> bool:
        return self.method != "som"

    @property
    def list_size(self) -> int:
        return min(MOST_GENES, len(self.genes) // 10)

    def leading(self, sign: int = 1) -> Array:
        """Components x genes: flags those of most weight on one side."""
        weights, size = sign * self.weights, self.list_size
        limits = np.partition(weights, -size, axis=1)[:, -size, None]
        return np.asarray((weights >= limits) & (weights > 0))

    def mixed(self, rng: np.random.Generator) -> Self:
        """Random mixtures, which span the same space and so hold as much of the data."""
        rotation = np.linalg.qr(rng.standard_normal((len(self.names),) * 2)).Q.astype(np.float32)
        rotation /= np.maximum(self.scores.std(axis=1), 1e-12)
        return replace(self, scores=rotation @ self.scores, weights=rotation @ self.weights)

    @property
    def unit_scores(self) -> Array:
        return unit_rows(self.scores)


def of_spots(som: SomResult) -> Components:
    spots = som.spots()
    inside = spots.labels[som.genes["node"].to_numpy()] == np.arange(len(spots.names))[:, None]
    weights = inside * np.maximum(som.genes["r"].to_numpy(np.float32), np.float32(1e-6))
    names = [f"Spot {name}" for name in spots.names]
    return Components("som", names, np.array(spots.names), som.genes, som.spot_expression(spots), weights)


def of_features(sweep: SweepResult, model: Model) -> Components:
    rows = sweep.rows(model.spec)
    names, weights = [sweep.feature_title(row) for row in rows], np.asarray(model.weights, np.float32)
    return Components("sweep", names, rows, sweep.design.genes, sweep.scores(rows), weights)


def of_supersets(model: SupersetResult) -> Components:
    """A gene's weight is the sum over its paths through the sets, as if every set were active."""
    encoder, alive = model.encoder, model.alive
    through = (encoder.set_weights[alive] * encoder.set_scales).astype(np.float32)
    weights = np.ascontiguousarray((model.wiring.matrix(encoder.gene_weights) @ through.T).T)
    names = [superset_name(position) for position in alive]
    return Components("supersets", names, alive + 1, model.wiring.genes, model.scores[alive], weights)
