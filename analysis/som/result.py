"""A trained map as a result: its tables, its findings and its gene lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.genes import identifiers, naming
from exprism.analysis.method import Components, Finding, GeneLists, Result, Results, score_id, score_name
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.som.lattice import coordinates
from exprism.analysis.som.portraits import metagene_table
from exprism.analysis.som.projection import Projection, project
from exprism.analysis.som.spots import DEFAULT_SPOTS, PEAK_LEVEL, SPOT_KINDS, spot_id
from exprism.analysis.som.trained import TrainedMap
from exprism.analysis.util.wording import counted


@dataclass(frozen=True, eq=False)
class SomResult(TrainedMap, Result):
    def apply(self, batch: Cohort, **options: Any) -> Projection:
        """Place new samples on the map. The options are those of `project`."""
        return project(self, batch, **options)

    def findings(self, results: Results) -> Iterator[Finding]:
        spots, about = self.spot_table(DEFAULT_SPOTS), ""
        statement = f"The map has {counted(len(spots), 'spot')} of co-expressed genes."
        if len(spots):
            top = spots.loc[spots["active_samples"].idxmax()]
            about = top["spot"]
            statement += (
                f" Spot {about} ({top['name']}) is active in the most samples, {top['active_samples']:,}."
            )
        yield Finding(
            "SOM portraits",
            statement,
            "Any data give a map with spots: this is not a test.",
            about=about,
            diagnostic=True,
        )

    def as_components(self, results: Results | None = None) -> Components:
        spots = self.spots()
        inside = spots.labels[self.genes["node"].to_numpy()] == np.arange(len(spots.names))[:, None]
        weights = inside * np.maximum(self.genes["r"].to_numpy(np.float32), np.float32(1e-6))
        names, scores = [f"Spot {spots.title(name)}" for name in spots.names], self.spot_expression(spots)
        return Components("Spots", names, np.array(spots.names), self.genes, scores, weights, signed=False)

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        # Even on noise spots gather noisy genes, and some sets are rich in those.
        spots, noise = self.as_components(), self.genes["deviation"].to_numpy()
        return GeneLists(spots.names.__getitem__, spots.ids, spots.weights > 0, self.genes, noise=noise)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        genes = self._gene_table()
        return {"map": genes[genes["gene"] == cohort.genes["gene"].iloc[row]]}

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        return {
            "spots": self.sample_scores().rename(columns=score_id),
            "metagenes": np.ascontiguousarray(self.metagenes.T),
        }

    def var(self, cohort: Cohort) -> dict[str, Array]:
        nodes = self.genes.set_index("gene")["node"]
        return {"node": nodes.reindex(cohort.genes["gene"], fill_value=-1).to_numpy()}

    def sample_scores(self) -> pd.DataFrame:
        scores: dict[str, Array] = {}
        for kind in self.spot_labels:
            scores.update(zip(self._score_names(kind), self.spot_expression(self.spots(kind)), strict=True))
        return pd.DataFrame(scores)

    def score_families(self) -> dict[str, list[str]]:
        kinds = sorted(self.spot_labels, key=lambda kind: kind != DEFAULT_SPOTS)
        return {SPOT_KINDS[kind]: self._score_names(kind) for kind in kinds}

    def _score_names(self, kind: str) -> list[str]:
        return [
            score_name(spot_id(kind, letter), name) for letter, name in self.spots(kind).about["name"].items()
        ]

    def _gene_table(self) -> pd.DataFrame:
        nodes, spots = self.genes["node"].to_numpy(), self.spots()
        x, y = coordinates(self.grid)[nodes].T
        names = np.array([*spots.names, ""])[spots.labels[nodes]]
        genes = self.genes.assign(x=x, y=y, spot=names)[["gene", "symbol", "node", "x", "y", "spot", "r"]]
        return genes.assign(spot_name=genes["spot"].map(spots.about["name"]).fillna(""))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "metagenes": metagene_table(self.metagenes, self.samples),
            "genes": self._gene_table(),
            "spots": pd.concat([self.spot_table(kind) for kind in self.spot_labels]),
        }

    def spot_table(self, kind: str, groups: pd.Categorical | None = None) -> pd.DataFrame:
        spots, written = self.spots(kind, groups), identifiers.labels(self.genes).to_numpy()
        columns = {
            "kind": kind,
            "spot": spots.names,
            "nodes": np.bincount(spots.labels + 1, minlength=len(spots.names) + 1)[1:],
            "genes": list(map(len, spots.members)),
            "active_samples": (self.spot_expression(spots) > self.activity_threshold(spots)).sum(axis=1),
            "top_genes": [" ".join(written[rows[:10]]) for rows in spots.members],
        }
        return pd.DataFrame(columns | {name: list(spots.about[name]) for name in ("name", "evidence")})

    def summary(self) -> dict[str, Any]:
        return {
            "grid": self.grid,
            "genes": len(self.genes),
            "samples": len(self.samples),
            **{f"genes_{reason}": count for reason, count in self.left_out.items()},
            "spots": len(self.spots().names),
            "quantisation_error": self.quantisation_error,
            "topographic_error": self.topographic_error,
        }

    def methods_paragraph(self) -> str:
        least = self.left_out["least_variable"]
        dropped = f"We left out the {counted(least, 'usable gene')} that varied least. " if least else ""
        normalised = (
            "were centred on each sample's median"
            if self.units is Units.LOG_RATIO
            else "were quantile normalised, with average ranks for ties,"
        )
        return (
            f"{self.preprocessing} ".lstrip()
            + dropped
            + f"The values of {counted(len(self.genes), 'gene')} in {counted(len(self.samples), 'sample')} "
            f"({log_label(self.units)}) {normalised} and each gene's mean was subtracted. Genes were "
            f"clustered on a {self.grid} × {self.grid} self-organising map by the batch algorithm, started "
            "on the first two principal components and ending with a Gaussian neighbourhood of σ = "
            f"{self.settings.sigma:.2g} nodes (quantisation error {self.quantisation_error:.3g}, "
            f"topographic error {self.topographic_error:.3f}). A sample's portrait shows its value in each "
            "metagene, as in oposSOM (Löffler-Wirth et al. 2015). Overexpression spots were connected "
            f"regions above {PEAK_LEVEL:.0%} of a portrait's maximum, and were named by their most typical "
            f"genes. {naming.METHODS}"
        )
