"""A decision tree and an isolation forest, kept as arrays that numpy can walk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from exprism.analysis.core.stored import Array, Stored

FOREST_TREES = 100
FOREST_SAMPLE = 256


@dataclass(frozen=True, eq=False)
class Trees(Stored):
    """Trees x nodes. A point goes left where its feature is at most the threshold. A leaf leads to itself."""

    feature: Array
    threshold: Array
    left: Array
    right: Array
    value: Array
    depth: int

    @classmethod
    def of(cls, grown: Any) -> Self:
        """From the `tree_` of a scikit-learn classifier. A node's value is its share of the second class."""
        nodes = np.arange(grown.node_count)
        left, right = (
            np.where(side > 0, side, nodes) for side in (grown.children_left, grown.children_right)
        )
        arrays = (grown.feature.clip(0), grown.threshold, left, right, grown.value[:, 0, 1])
        feature, threshold, left, right, value = (array[None].copy() for array in arrays)
        return cls(feature, threshold, left, right, value, int(grown.max_depth))

    def predict(self, points: Array) -> Array:
        """For each row of points x features, the mean value of its leaves."""
        flat, total = points.astype(np.float32).ravel(), np.zeros(len(points))
        starts, children = np.arange(len(points)) * points.shape[1], np.stack([self.right, self.left], axis=2)
        for feature, threshold, child, value in zip(
            self.feature.astype(int), self.threshold, children.astype(int), self.value, strict=True
        ):
            node = np.zeros(len(points), int)
            for _ in range(self.depth):
                node = child.take(2 * node + (flat.take(starts + feature.take(node)) <= threshold.take(node)))
            total += value[node]
        return total / len(self.value)

    def paths(self, above: float, node: int = 0) -> Iterator[list[tuple[int, bool, float]]]:
        """Each way through the first tree to leaves with a value `above` this: feature, higher, threshold."""
        if all(value > above for value in self._leaves(node)):
            yield []
        elif self.left[0, node] != node:
            for higher, child in ((False, self.left[0, node]), (True, self.right[0, node])):
                step = (int(self.feature[0, node]), higher, float(self.threshold[0, node]))
                yield from ([step, *rest] for rest in self.paths(above, child))

    def _leaves(self, node: int) -> list[float]:
        if self.left[0, node] == node:
            return [self.value[0, node]]
        return self._leaves(self.left[0, node]) + self._leaves(self.right[0, node])


def isolation_forest(divergence: Array, delta: Array, seed: int) -> Trees:
    """One forest for all genes. A leaf's value is its path length over that of an average point.

    The trees grow together, a level at a time. Importing scikit-learn's forest would take three times as long
    as the rest of a ridge fit.
    """
    rng, depth = np.random.default_rng(seed), int(np.log2(FOREST_SAMPLE))
    cells = np.stack([rng.choice(divergence.size, FOREST_SAMPLE, replace=False) for _ in range(FOREST_TREES)])
    points = divergence.flat[cells], delta.flat[cells]
    nodes = np.arange(2 ** (depth + 1) - 1, dtype=np.int16)
    shape, trees = (FOREST_TREES, len(nodes)), np.arange(FOREST_TREES)[:, None]
    feature, threshold = rng.integers(2, size=shape, dtype=np.int8), np.zeros(shape, np.float32)
    cut, at = np.zeros(shape, bool), np.zeros(cells.shape, int)
    for _ in range(depth):
        values, low, high = (
            np.choose(feature[trees, at], points),
            np.full(shape, np.inf),
            np.full(shape, -np.inf),
        )
        np.minimum.at(low, (trees, at), values)
        np.maximum.at(high, (trees, at), values)
        fresh = low < high
        threshold[fresh], cut[fresh] = rng.uniform(low[fresh], high[fresh]), True
        at = np.where(fresh[trees, at], 2 * at + 1 + (values > threshold[trees, at]), at)
    sizes = np.zeros(shape, int)
    np.add.at(sizes, (trees, at), 1)
    lengths = (np.log2(nodes + 1.0).astype(int) + _path_length(sizes)) / _path_length(np.array(FOREST_SAMPLE))
    left, right = (np.where(cut, 2 * nodes + side, nodes) for side in (1, 2))
    return Trees(feature * cut, threshold, left, right, lengths.astype(np.float32), depth)


def anomaly_score(forest: Trees, divergence: Array, delta: Array) -> Array:
    """Near 1 for a point that few cuts isolate, and below 0.5 for an ordinary one (Liu et al. 2008)."""
    scores = 2 ** -forest.predict(np.c_[divergence, delta])
    return np.where(np.isnan(divergence), np.nan, scores)


def _path_length(points: Array) -> Array:
    """The mean depth at which a random tree isolates one of so many points."""
    many = np.maximum(points, 3)
    return np.where(points > 2, 2 * (np.log(many - 1) + np.euler_gamma) - 2 * (many - 1) / many, points == 2)
