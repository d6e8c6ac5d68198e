"""A trained map: its genes, nodes and spots, which are all that a new sample is set against."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.errors import Inapplicable, NotFound
from exprism.analysis.genes.atlas import rows_in_atlas
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.preprocess.expression import complete_values
from exprism.analysis.som.baseline import Baseline
from exprism.analysis.som.lattice import neighbour_distance, neighbourhood_means
from exprism.analysis.som.portraits import group_portraits
from exprism.analysis.som.settings import SomSettings
from exprism.analysis.som.spots import DEFAULT_SPOTS, SPOT_KINDS, Spots, lettered, peak_spots
from exprism.analysis.som.variation import Variation


class SupportingMap(NamedTuple):
    title: str
    unit: str
    reading: str


SUPPORTING_MAPS = {
    "population": SupportingMap(
        "Population",
        "genes",
        "How many genes each node holds. A node with none takes its colour from those around it.",
    ),
    "variance": SupportingMap(
        "Variance",
        "log10 variance",
        "How much each metagene varies between samples; spots appear where it is high.",
    ),
    "distance": SupportingMap(
        "Neighbour distance",
        "RMS log difference",
        "How far each metagene is from those beside it; ridges separate modules of genes.",
    ),
    "correlation": SupportingMap(
        "Gene–metagene correlation",
        "mean r",
        "How well a node's genes correlate with its metagene. Where it is low, the portrait says little "
        "about them.",
    ),
    "deviation": SupportingMap(
        "Gene–metagene deviation",
        "RMS log difference",
        "How far a node's genes deviate from its metagene. It is largest for the most variable genes.",
    ),
    "entropy": SupportingMap(
        "Entropy",
        "bits",
        "How evenly samples spread over low, middle and high values; 0 means that all are alike.",
    ),
}


def entropy(metagenes: Array) -> Array:
    """Per node, in bits, over three states that are cut at the quartiles of the whole map."""
    lower, upper = np.quantile(metagenes, [0.25, 0.75])
    low, high = metagenes < lower, metagenes > upper
    shares = np.stack([state.mean(axis=1) for state in (low, high, ~(low | high))])
    return (shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=0)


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
class TrainedMap(NodeSums):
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

    def centred_values(self, cohort: Cohort) -> Array:
        """The genes x samples matrix that the map was trained on, rebuilt from its cohort."""
        rows = cohort.rows_of(self.genes, self.samples)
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

    @cached_property
    def _spots(self) -> dict[str, Spots]:
        return {kind: Spots.from_labels(own.to_numpy(), self.genes) for kind, own in self.spot_labels.items()}

    def spots(self, kind: str = DEFAULT_SPOTS, groups: pd.Categorical | None = None) -> Spots:
        if kind not in SPOT_KINDS:
            raise NotFound(f"There are no spots of kind “{kind}”. Choose from: {', '.join(SPOT_KINDS)}.")
        if kind != "group":
            return self._spots[kind]
        if groups is None or len(groups.remove_unused_categories().categories) < 2:
            raise Inapplicable(
                "Group spots need a variable that divides the samples into two or more groups."
            )
        peaks = peak_spots(group_portraits(self.metagenes, groups).to_numpy(), self.grid)
        return Spots.from_labels(lettered(peaks, self.population, self.grid), self.genes)

    def activity_threshold(self, spots: Spots) -> float:
        """A spot is active in a sample above this: the SD of all spots in all reference samples."""
        return float(self.spot_expression(spots).std()) if spots.names else float("nan")
