"""The square grid of nodes. Node `x + grid * y` lies x to the right of and y above the bottom left."""

import numpy as np
from scipy import sparse

from exprism.analysis.core import Array


def coordinates(grid: int) -> Array:
    """Nodes x 2: x and y."""
    y, x = np.divmod(np.arange(grid * grid), grid)
    return np.column_stack([x, y])


def neighbours(grid: int) -> Array:
    """Nodes x 4: the nodes left, right, below and above. Past an edge, a node stands in for its neighbour."""
    nodes = np.pad(np.arange(grid * grid).reshape(grid, grid), 1, mode="edge")
    sides = [nodes[1:-1, :-2], nodes[1:-1, 2:], nodes[:-2, 1:-1], nodes[2:, 1:-1]]
    return np.stack(sides, axis=-1).reshape(-1, 4)


def neighbour_distance(metagenes: Array, grid: int) -> Array:
    """Each metagene's mean distance to those beside it: the U-matrix."""
    sides = neighbours(grid).T
    total = sum(np.linalg.norm(metagenes - metagenes[side], axis=1) for side in sides)
    return total / (sides != np.arange(grid * grid)).sum(axis=0)


def sum_by(labels: Array, values: Array, n_labels: int) -> Array:
    """The sum of the rows of `values` that carry each label, such as the genes of each node."""
    rows = np.arange(len(labels) + 1)
    indicators = sparse.csc_array((np.ones(len(labels), values.dtype), labels, rows), (n_labels, len(labels)))
    return indicators @ values


def along_both_axes(weights: Array, values: Array) -> Array:
    """Apply a matrix along y and along x of a nodes x columns array."""
    new, old = weights.shape
    along_y = weights.astype(values.dtype) @ values.reshape(old, -1)
    return (weights.astype(values.dtype) @ along_y.reshape(new, old, -1)).reshape(new * new, -1)


def neighbourhood_means(sums: Array, population: Array, grid: int, sigma: float) -> Array:
    """The batch SOM's update, nodes x samples: w_i = Σ h_ij sums_j / Σ h_ij genes_j, h = exp(−d² / 2σ²)."""
    steps = np.arange(grid)
    # The floor keeps a node that is far from every gene from dividing zero by zero.
    blur = np.maximum(np.exp(-0.5 * ((steps[:, None] - steps) / sigma) ** 2), 1e-12)
    return along_both_axes(blur, sums) / along_both_axes(blur, population.astype(sums.dtype)[:, None])
