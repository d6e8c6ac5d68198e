"""scikit-learn's decision tree and isolation forest, frozen as arrays: a page can walk them without it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from exprism.analysis.core import Array, Stored

FOREST_TREES, FOREST_SAMPLE = 100, 256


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
    def of(cls, grown: Sequence[Any], values: Sequence[Array]) -> Self:
        """From the `tree_` of each scikit-learn estimator, and a value for each of its nodes."""
        nodes = np.arange(max(tree.node_count for tree in grown))

        def stacked(rows: Iterable[Array]) -> Array:
            return np.array([np.pad(row, (0, len(nodes) - len(row))) for row in rows])

        left = stacked(tree.children_left for tree in grown)
        right = stacked(tree.children_right for tree in grown)
        return cls(
            feature=stacked(tree.feature.clip(0) for tree in grown),
            threshold=stacked(tree.threshold for tree in grown),
            left=np.where(left > 0, left, nodes),
            right=np.where(right > 0, right, nodes),
            value=stacked(values),
            depth=max(int(tree.max_depth) for tree in grown),
        )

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
    """One forest for all genes. A leaf's value is its path length over that of an average point."""
    from sklearn.ensemble import IsolationForest

    # scikit-learn would pass over every cell for each tree, though all the trees together use only so many.
    cells = np.random.default_rng(seed).choice(divergence.size, FOREST_TREES * FOREST_SAMPLE)
    forest = IsolationForest(n_estimators=FOREST_TREES, max_samples=FOREST_SAMPLE, random_state=seed)
    grown = [each.tree_ for each in forest.fit(np.c_[divergence.flat[cells], delta.flat[cells]])]
    lengths = [tree.compute_node_depths() - 1 + _path_length(tree.n_node_samples) for tree in grown]
    return Trees.of(grown, [each / _path_length(np.array(FOREST_SAMPLE)) for each in lengths])


def anomaly_score(forest: Trees, divergence: Array, delta: Array) -> Array:
    """2^−(path length / average): near 1 if few cuts isolate a point, else below 0.5 (Liu et al. 2008)."""
    scores = 2 ** -forest.predict(np.c_[divergence, delta])
    return np.where(np.isnan(divergence), np.nan, scores)


def _path_length(points: Array) -> Array:
    """The mean depth at which a random tree isolates one of so many points."""
    many = np.maximum(points, 3)
    return np.where(points > 2, 2 * (np.log(many - 1) + np.euler_gamma) - 2 * (many - 1) / many, points == 2)
