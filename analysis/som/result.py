"""A trained map: the portraits of its cohort, and all that a new sample is set against."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.core.units import Units
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.atlas import rows_in_atlas
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.method import Result
from exprism.analysis.preprocess.expression import complete_values, log_label
from exprism.analysis.som.baseline import Baseline
from exprism.analysis.som.lattice import coordinates, neighbour_distance, neighbourhood_means
from exprism.analysis.som.portraits import group_portraits, metagene_table
from exprism.analysis.som.settings import SomSettings
from exprism.analysis.som.spots import (
    DEFAULT_SPOTS,
    PEAK_LEVEL,
    SPOT_KINDS,
    Spots,
    lettered,
    peak_spots,
    score_name,
)
from exprism.analysis.som.supporting import SUPPORTING_MAPS, entropy
from exprism.analysis.som.variation import Variation
from exprism.analysis.util.wording import counted

if TYPE_CHECKING:
    from exprism.analysis.som.projection import Projection


@dataclass(frozen=True, eq=False)
class NodeSums:
    """What reference and projected samples share: the expression of any region of the map."""

    sums: Array
    """Nodes x samples: the sum of the centred values of each node's genes."""
    population: Array
    """The number of genes on each node."""

    def node_expression(self, nodes: Array) -> Array:
        """Per sample, the mean centred value of the genes on these nodes. NaN where they hold none."""
        n_genes = self.population[nodes].sum()
        return self.sums[nodes].sum(axis=0, dtype=np.float64) / (n_genes or np.nan)

    def spot_expression(self, spots: Spots) -> Array:
        """Spots x samples."""
        rows = [self.node_expression(spots.labels == spot) for spot in range(len(spots.names))]
        return np.reshape(rows, (len(rows), self.sums.shape[1]))


@dataclass(frozen=True, eq=False)
class SomResult(NodeSums, Result):
    settings: SomSettings
    units: Units
    samples: tuple[str, ...]
    genes: pd.DataFrame
    """A row per mapped gene: `IDENTITY`, length if known, node, and r and deviation from its metagene."""
    left_out: dict[str, int]
    """As in `GeneChoice`."""
    quantisation_error: float
    topographic_error: float
    spot_labels: pd.DataFrame
    """A row per node and a column for each kind of spot that needs no groups."""
    baseline: Baseline
    variation: Variation

    @property
    def grid(self) -> int:
        return self.settings.grid

    @cached_property
    def metagenes(self) -> Array:
        """Nodes x samples, float32: a row is a metagene and a column a portrait."""
        return self.portraits_of(self.sums)

    @cached_property
    def tissues(self) -> Tissues | None:
        """A map keeps no sample's values, so a gene's is taken as its mean plus that of its node's genes."""
        rows = rows_in_atlas(self.genes)
        nodes = self.genes["node"].to_numpy()[rows]
        levels = self.baseline.means[rows, None] + self.sums[nodes] / self.population[nodes, None]
        return Tissues.of(self.genes.iloc[rows], levels)

    def portraits_of(self, sums: Array) -> Array:
        return neighbourhood_means(sums, self.population, self.grid, self.settings.sigma)

    def apply(self, batch: Cohort, **options: Any) -> "Projection":
        """Place new samples on the map. The options are those of `project`."""
        from exprism.analysis.som.projection import project

        return project(self, batch, **options)

    def centred_values(self, cohort: Cohort) -> Array:
        """The genes x samples matrix that the map was trained on, rebuilt from its cohort."""
        rows = pd.Index(cohort.genes["gene"]).get_indexer(self.genes["gene"])
        if tuple(cohort.samples.index) != self.samples or (rows < 0).any():
            raise ValueError("the map was trained on another cohort")
        return self.baseline.centre(complete_values(cohort, rows), cohort.units)

    def supporting_map(self, name: str) -> Array:
        """A value per node, in the unit that `SUPPORTING_MAPS` gives. NaN where it is undefined."""
        match name:
            case "population":
                return self.population.astype(float)
            case "variance":
                variance = self.metagenes.var(axis=1, ddof=1)
                return np.log10(np.where(variance > 0, variance, np.nan))
            case "distance":
                return neighbour_distance(self.metagenes, self.grid) / np.sqrt(len(self.samples))
            case "correlation":
                return self._node_means(self.genes["r"])
            case "deviation":
                return np.sqrt(self._node_means(self.genes["deviation"] ** 2))
            case "entropy":
                return entropy(self.metagenes)
        raise NotFound(f"There is no supporting map “{name}”. Choose from: {', '.join(SUPPORTING_MAPS)}.")

    def _node_means(self, values: pd.Series) -> Array:
        return values.groupby(self.genes["node"]).mean().reindex(range(self.grid**2)).to_numpy(float)

    def spots(self, kind: str = DEFAULT_SPOTS, groups: pd.Categorical | None = None) -> Spots:
        if kind not in SPOT_KINDS:
            raise NotFound(f"There are no spots of kind “{kind}”. Choose from: {', '.join(SPOT_KINDS)}.")
        if kind != "group":
            return Spots.from_labels(self.spot_labels[kind].to_numpy())
        if groups is None or len(groups.remove_unused_categories().categories) < 2:
            raise Refusal("Group spots need a variable that divides the samples into two or more groups.")
        peaks = peak_spots(group_portraits(self.metagenes, groups).to_numpy(), self.grid)
        return Spots.from_labels(lettered(peaks, self.population, self.grid))

    def activity_threshold(self, spots: Spots) -> float:
        """A spot is active in a sample above this: the SD of all spots in all reference samples."""
        return float(self.spot_expression(spots).std()) if spots.names else float("nan")

    def sample_scores(self) -> pd.DataFrame:
        scores: dict[str, Array] = {}
        for kind in self.spot_labels:
            spots = self.spots(kind)
            scores |= dict(
                zip(
                    (score_name(kind, name) for name in spots.names), self.spot_expression(spots), strict=True
                )
            )
        return pd.DataFrame(scores)

    def score_families(self) -> dict[str, list[str]]:
        kinds = sorted(self.spot_labels, key=lambda kind: kind != DEFAULT_SPOTS)
        return {
            SPOT_KINDS[kind]: [score_name(kind, name) for name in self.spots(kind).names] for kind in kinds
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        nodes, spots = self.genes["node"].to_numpy(), self.spots()
        x, y = coordinates(self.grid)[nodes].T
        names = np.array([*spots.names, ""])[spots.labels[nodes]]
        genes = self.genes.assign(x=x, y=y, spot=names)[["gene", "symbol", "node", "x", "y", "spot", "r"]]
        return {
            "metagenes": metagene_table(self.metagenes, self.samples),
            "genes": genes,
            "spots": self.spot_table(*self.spot_labels),
        }

    def spot_table(self, *kinds: str) -> pd.DataFrame:
        ranked = self.genes.sort_values("r", ascending=False, kind="stable")
        names, nodes = identifiers.labels(ranked).to_numpy(), ranked["node"].to_numpy()
        rows = []
        for kind in kinds:
            spots = self.spots(kind)
            active = self.spot_expression(spots) > self.activity_threshold(spots)
            for number, name in enumerate(spots.names):
                inside = spots.labels == number
                genes = names[inside[nodes]]
                rows.append(
                    (kind, name, inside.sum(), len(genes), active[number].sum(), " ".join(genes[:10]))
                )
        return pd.DataFrame(rows, columns=["kind", "spot", "nodes", "genes", "active_samples", "top_genes"])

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
            "on the first two principal components and ending with a Gaussian neighbourhood of "
            f"σ = {self.settings.sigma:.2g} nodes (quantisation error {self.quantisation_error:.3g}, "
            f"topographic error {self.topographic_error:.3f}). A sample's portrait shows its value in each "
            "metagene, as in oposSOM (Löffler-Wirth et al. 2015). Overexpression spots were connected "
            f"regions above {PEAK_LEVEL:.0%} of a portrait's maximum."
        )
