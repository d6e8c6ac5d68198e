"""One clustering for each k: Ward's tree, cut, and refined by k-means."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.util.deferred import hierarchy

_MOST_STEPS = 10
_POOLED = 3
"""A cluster's spread is shrunk towards the common one, as if by this many samples."""
_DIMENSIONS = 10
"""About how many components of equal variance a cohort's unequal ones amount to."""


def distances(points: Array, others: Array) -> Array:
    """Euclidean, between the rows of each."""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * points @ others.T
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def nearest(points: Array, centroids: Array) -> Array:
    return np.asarray((points @ centroids.T - np.square(centroids).sum(axis=1) / 2).argmax(axis=1))


def indicators(labels: Array, k: int) -> Array:
    """The labels, with a last axis that is 1 at each one's own."""
    return np.asarray(np.eye(k, dtype=np.float32)[labels])


def clusterings(points: Array, apart: Array, most: int, smallest: int, assigned: Array) -> list[Array]:
    """For k = 2 to `most`, the cluster of each row of `assigned`. `apart` is between the `points`."""
    tree = hierarchy.linkage(apart[~np.tri(len(points), dtype=bool)], "ward")
    two, *more = (_k_means(points, start) for start in _branch_means(points, tree, most, smallest))
    return [_unequal_pair(points, two, smallest, assigned), *(nearest(assigned, each) for each in more)]


def _branch_means(points: Array, tree: Array, most: int, smallest: int) -> list[Array]:
    """Branches of under `smallest` points are passed over while there are others, so strays use up no k."""
    n, merges = len(points), tree[:, :2].astype(int).tolist()
    sizes = [1] * n + tree[:, 3].astype(int).tolist()
    sums = np.vstack([np.zeros(points.shape[1]), points[hierarchy.leaves_list(tree)].cumsum(axis=0)])
    starts, plain, large = {2 * n - 2: 0}, dict[int, Array](), dict[int, Array]()

    def means(nodes: list[int]) -> Array:
        first, size = np.array([[starts[node], sizes[node]] for node in nodes]).T
        return np.asarray((sums[first + size] - sums[first]) / size[:, None], np.float32)

    for node in range(2 * n - 2, n - 1, -1):
        (left, right), start = merges[node - n], starts.pop(node)
        starts |= {left: start, right: start + sizes[left]}
        if len(starts) <= most:
            plain[len(starts)] = means(list(starts))
        kept = [each for each in starts if sizes[each] >= smallest]
        if len(kept) > 1 and len(kept) not in large:
            large[len(kept)] = means(kept)
        if len(starts) >= most and len(kept) in (0, most):
            break
    return [large.get(k, plain[k]) for k in range(2, most + 1)]


def _k_means(points: Array, centroids: Array) -> Array:
    """Lloyd's steps, which stop short of emptying a cluster."""
    labels = np.empty(0, int)
    for _ in range(_MOST_STEPS):
        before, labels = labels, nearest(points, centroids)
        sizes = np.bincount(labels, minlength=len(centroids))
        if np.array_equal(before, labels) or not sizes.all():
            break
        centroids = indicators(labels, len(centroids)).T @ points / sizes[:, None].astype(np.float32)
    return centroids


def _unequal_pair(points: Array, centroids: Array, smallest: int, assigned: Array) -> Array:
    """Two clusters, each with a spread and a size of its own, by classification EM from those of k-means.

    The border of k-means lies midway, and so gives a small, tight cluster, such as normal tissue, the edge
    of a broad one. Among more clusters this would let the broadest swallow every rare kind.
    """
    rows = np.vstack([points, assigned])
    labels, n = nearest(rows, centroids), len(points)
    for _ in range(_MOST_STEPS if len(np.unique(labels[:n])) == 2 else 0):
        flags = indicators(labels[:n], 2)
        sizes = flags.sum(axis=0)
        squares = np.square(distances(rows, flags.T @ points / sizes[:, None]))
        within = (squares[:n] * flags).sum(axis=0)
        spreads = (within + _POOLED * within.sum() / n) / (sizes - 1 + _POOLED) + 1e-12
        moved = (squares / spreads + np.log(spreads) - 2 * np.log(sizes) / _DIMENSIONS).argmin(axis=1)
        if np.array_equal(moved, labels) or np.bincount(moved[:n], minlength=2).min() < smallest:
            break
        labels = moved
    return labels[n:]


def silhouettes(apart: Array, labels: Array, members: Array, k: int) -> Array:
    """(b − a) / max(a, b) for each point (Rousseeuw 1987), and 0 where it is alone in its cluster.

    a is its mean distance to the others of its cluster, and b the least such mean for another cluster.
    `apart` is points x members, and `members` gives the rows of those that make up the clusters.
    """
    rows, sizes = np.arange(len(labels)), np.bincount(labels[members], minlength=k)
    sums, fellows = apart @ indicators(labels[members], k), sizes[labels]
    fellows[members] -= 1
    own = sums[rows, labels] / np.maximum(fellows, 1)
    means = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.nan)
    means[rows, labels] = np.nan
    other = np.fmin.reduce(means, axis=1)
    return np.nan_to_num(np.where(fellows > 0, (other - own) / np.maximum(np.maximum(own, other), 1e-12), 0))
