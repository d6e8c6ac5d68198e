"""Opening a superset up: the sets and genes through which it differs between two groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.sets import collection
from exprism.analysis.supersets.contrast import USUAL_SHIFT, compare_scores, differences, effects
from exprism.analysis.supersets.result import SupersetResult

HIGH_IMPACT_SDS = 2
CHANGED_SHARE = 0.05
"""Ordinary enrichment is sought in this share of the genes: those that differ most."""


@dataclass(frozen=True, eq=False)
class Impact:
    model: SupersetResult
    levels: Array
    set_scores: Array
    between: Contrast

    @cached_property
    def effects(self) -> Array:
        """Of each superset."""
        return effects(self.model.scores, self.between)

    @cached_property
    def strongest(self) -> Array:
        """The living supersets, from the one that differs most."""
        alive = self.model.alive
        return alive[np.argsort(-np.abs(self.effects[alive]), kind="stable")]

    @cached_property
    def gs_scores(self) -> Array:
        """Supersets x sets: gsScore = B_ji (mean h_i in cases − mean h_i in controls) (Chen et al. 2018)."""
        return self.model.encoder.set_weights * differences(self.set_scores, self.between)

    @cached_property
    def gs_z_scores(self) -> Array:
        """The gsScores, positive on the side to which the superset differs, in their standard deviations."""
        side = np.where(self.effects < 0, -1, 1)[:, None]
        return side * self.gs_scores / np.maximum(self.gs_scores.std(axis=1, ddof=1, keepdims=True), 1e-30)

    @cached_property
    def set_effects(self) -> Array:
        return effects(self.set_scores, self.between)

    @cached_property
    def gene_effects(self) -> Array:
        return effects(self.levels, self.between)

    @cached_property
    def set_tests(self) -> pd.DataFrame:
        """p_value and fdr by set, or no columns where the groups are circular."""
        return compare_scores(self.set_scores, self.between, USUAL_SHIFT).filter(["p_value", "fdr"])

    def sets(self, superset: int) -> pd.DataFrame:
        """Every set, indexed by its place in the wiring, from the one that does most for the difference."""
        wiring = self.model.wiring
        table = pd.DataFrame(
            {
                "set": wiring.sets,
                "genes": wiring.sizes,
                "gs_score": self.gs_scores[superset],
                "weight": self.model.encoder.set_weights[superset].astype(np.float32),
                "effect": self.set_effects,
                "high_impact": self.gs_z_scores[superset] > HIGH_IMPACT_SDS,
            }
        )
        return table.iloc[np.argsort(-self.gs_z_scores[superset], kind="stable")]

    def genes(self, position: int) -> pd.DataFrame:
        """A set's genes, indexed by their place in the wiring, from the one that adds most to its change."""
        wiring, encoder = self.model.wiring, self.model.encoder
        edges = np.flatnonzero(wiring.edge_sets == position)
        rows = np.searchsorted(wiring.starts, edges, side="right") - 1
        added = encoder.gene_weights[edges] * differences(self.levels[rows], self.between)
        table = wiring.genes.iloc[rows].assign(effect=effects(self.levels[rows], self.between))
        return table.iloc[np.argsort(-added * np.sign(added.sum()), kind="stable")]

    def overlap(self, supersets: Array) -> Array:
        """How many high-impact sets each pair of these supersets shares."""
        high = (self.gs_z_scores[supersets] > HIGH_IMPACT_SDS).astype(int)
        return high @ high.T

    @cached_property
    def enrichment(self) -> pd.DataFrame:
        """By set: fold, rank and, unless the groups are circular, fdr. The network takes no part in it."""
        symbols, sets = self.model.wiring.genes["human_symbol"], list(self.model.wiring.sets)
        changed = np.argsort(-np.abs(self.gene_effects), kind="stable")[: round(CHANGED_SHARE * len(symbols))]
        table = over_representation(symbols.iloc[changed], symbols, collection(self.model.settings.sets))
        table = table.set_index("set").reindex(sets)
        table["rank"] = table["p_value"].rank(method="max", na_option="bottom").astype(int)
        return table[["fold", "rank"] if self.between.circular else ["fold", "rank", "fdr"]]
