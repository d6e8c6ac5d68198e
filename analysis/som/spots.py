"""Spots: regions of the map whose genes rise and fall together. Each finder gives a label per node."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.naming import names_of
from exprism.analysis.method import score_name
from exprism.analysis.som.lattice import coordinates, neighbour_distance, neighbours
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.deferred import ndimage

SPOT_KINDS = {
    "overexpression": "Overexpression",
    "underexpression": "Underexpression",
    "group": "Group overexpression",
    "kmeans": "k-means clusters",
    "correlation": "Correlation clusters",
    "dmap": "Distance map",
}
DEFAULT_SPOTS = "overexpression"
MOST_SPOTS = 30
PEAK_LEVEL = 0.7
"""A peak reaches down to this share of its portrait's highest value. Zero is the cohort's mean."""
LEAST_PEAK = 2
"""In standard deviations of all the portraits: a flat portrait's highest point is no spot."""


@dataclass(frozen=True, eq=False)
class Spots:
    labels: Array
    """Each node's position in `names`, or -1."""
    names: tuple[str, ...]
    """Their letters."""
    genes: pd.DataFrame
    """The map's, with each one's `node` and its `r` with that."""

    @classmethod
    def from_labels(cls, labels: Array, genes: pd.DataFrame) -> Self:
        return cls(labels, tuple(spot_name(number) for number in range(labels.max() + 1)), genes)

    @cached_property
    def members(self) -> list[Array]:
        """Each spot's rows of `genes`, the most typical first."""
        ranked = np.argsort(-self.genes["r"].to_numpy(), kind="stable")
        labels = self.labels[self.genes["node"].to_numpy()[ranked]]
        return [ranked[labels == number] for number in range(len(self.names))]

    @cached_property
    def about(self) -> pd.DataFrame:
        """By letter: what each is called, as `names_of` gives it."""
        return names_of(self.members, self.genes).set_axis(list(self.names))

    def title(self, letter: str) -> str:
        return score_name(letter, self.about.at[letter, "name"])

    def with_names(self, samples: pd.DataFrame) -> pd.DataFrame:
        """A projection's samples, with the `active_spot_names` of their `active_spots`."""
        names = ["; ".join(map(self.title, letters.split())) for letters in samples["active_spots"]]
        return samples.assign(active_spot_names=names)


def spot_name(number: int) -> str:
    """A to Z, then AA, AB and so on."""
    return (spot_name(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def spot_id(kind: str, spot: str) -> str:
    return f"Spot {spot}" if kind == DEFAULT_SPOTS else f"Spot {spot} ({SPOT_KINDS[kind].lower()})"


def lettered(labels: Array, population: Array, grid: int) -> Array:
    """Drop spots that hold no gene, and number the rest clockwise from the top left corner."""
    offsets = coordinates(grid) - (grid - 1) / 2
    spots = [spot for spot in np.unique(labels[labels >= 0]) if population[labels == spot].any()]

    def bearing(spot: int) -> float:
        x, y = offsets[labels == spot].mean(axis=0)
        return float((np.arctan2(x, y) + np.radians(55)) % (2 * np.pi))

    numbers = np.full(labels.max() + 2, -1, np.int16)
    numbers[sorted(spots, key=bearing)] = np.arange(len(spots))
    return numbers[labels]


def find_spots(metagenes: Array, population: Array, grid: int, seed: int) -> dict[str, Array]:
    """The labels of every kind of spot that needs no groups."""
    found = {
        "overexpression": peak_spots(metagenes, grid),
        "underexpression": peak_spots(-metagenes, grid),
        "kmeans": kmeans_spots(metagenes, grid, seed),
        "correlation": correlation_spots(metagenes, grid),
        "dmap": dmap_spots(metagenes, grid),
    }
    return {kind: lettered(labels, population, grid) for kind, labels in found.items()}


def peak_spots(portraits: Array, grid: int) -> Array:
    """The regions around the portraits' highest peaks. Strongest first, each claims ground of its own.

    A region that lies largely on earlier spots is another sight of them, and adds nothing: merging such
    regions would, in a large cohort, chain the whole rim of the map into one spot.
    """
    regions = []
    for portrait in portraits.T:
        parts, count = ndimage.label((portrait > PEAK_LEVEL * max(portrait.max(), 0)).reshape(grid, grid))
        for part in range(1, count + 1):
            nodes = np.flatnonzero(parts == part)
            regions.append((portrait[nodes].max(), nodes))
    labels, floor = np.full(grid * grid, -1), LEAST_PEAK * portraits.std()
    for height, nodes in sorted(regions, key=lambda region: -region[0]):
        free = nodes[labels[nodes] < 0]
        if height > floor and len(free) > 0.75 * len(nodes) and labels.max() + 1 < MOST_SPOTS:
            labels[free] = labels.max() + 1
    return labels


def kmeans_spots(metagenes: Array, grid: int, seed: int) -> Array:
    """The whole map, cut into half as many clusters as it has nodes along a side."""
    from sklearn.cluster import KMeans

    return KMeans((grid + 1) // 2, n_init=1, random_state=seed).fit_predict(metagenes)


def correlation_spots(metagenes: Array, grid: int, level: float = 0.9) -> Array:
    """Take the best-correlated pair left and every free node that correlates with it, again and again."""
    unit = unit_rows(metagenes)
    r = unit @ unit.T
    np.fill_diagonal(r, -1)
    labels, free = np.full(grid * grid, -1), np.ones(grid * grid, bool)
    for seed in np.argsort(-r.max(axis=1), kind="stable"):
        if not free[seed]:
            continue
        members = free & (r[seed] > level)
        members[seed] = True
        free &= ~members
        if members.sum() >= grid / 2 and labels.max() + 1 < MOST_SPOTS:
            labels[members] = labels.max() + 1
    return labels


def dmap_spots(metagenes: Array, grid: int) -> Array:
    """Basins of the distance map: from each lowest point, add the most similar nodes up to the ridge."""
    distance, sides = neighbour_distance(metagenes, grid), neighbours(grid)
    labels = np.full(grid * grid, -1)
    seeds = np.flatnonzero(distance <= distance[sides].min(axis=1))
    for spot, seed in enumerate(seeds[np.argsort(-distance[seeds], kind="stable")][:MOST_SPOTS]):
        unlike = np.linalg.norm(metagenes - metagenes[seed], axis=1)
        border, seen = [(0.0, seed)], {seed}
        region: list[int] = []
        total, falls = 0.0, 0
        while falls < 3 and len(region) < grid * grid / 10:
            _, node = heapq.heappop(border)
            falls = falls + 1 if distance[node] * len(region) < total else 0
            region.append(node)
            total += distance[node]
            for side in set(sides[node]) - seen:
                seen.add(side)
                heapq.heappush(border, (unlike[side], side))
        labels[region] = spot
    return labels
