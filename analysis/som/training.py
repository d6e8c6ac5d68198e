"""The batch self-organising map (Kohonen 2013), trained from coarse to fine.

Nearly all the cost of an epoch is the search for each gene's nearest node. Early epochs decide only the broad
layout, so they search a small grid on a few principal components.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Array
from exprism.analysis.method import Progress, silent
from exprism.analysis.som.lattice import along_both_axes, coordinates, neighbourhood_means, sum_by
from exprism.analysis.stats.pca import principal_components

_CHUNK = 256
"""Genes searched at a time, so that their scores stay in the processor's cache."""
_EPOCHS_PER_FULL_SEARCH = 7
"""On the final grid genes move little, so between its first and last epochs they look only nearby."""
_TILES = 8


class Stage(NamedTuple):
    grid: int
    components: int
    sigmas: Array
    """The neighbourhood radius of each epoch, in nodes of the final grid."""


def schedule(grid: int, sigma: float) -> list[Stage]:
    middle = max(grid / 10, sigma)
    return [
        Stage(max(grid // 4, 10), 8, np.geomspace(0.3 * grid, middle, 12)),
        # A coarse grid blurs the map of itself, so its neighbourhood ends a little narrower.
        Stage(max(grid // 2, 10), 48, np.geomspace(middle, 0.8 * sigma, 24)),
        Stage(grid, 48, np.full(8, sigma)),
    ]


def train(centred: Array, grid: int, sigma: float, seed: int, progress: Progress = silent) -> Array:
    """The node of each row of a genes x samples matrix. `portray` turns that into the metagenes."""
    stages = schedule(grid, sigma)
    u, singular, _ = principal_components(centred, stages[-1].components, seed)
    scores = np.pad(u * singular, [(0, 0), (0, max(2 - len(singular), 0))])
    weights = _plane(scores, stages[0].grid)
    nodes = nearest_nodes(scores[:, :2], weights)
    size = stages[0].grid
    # These products are too small to share out: on a busy machine, threads make them many times slower.
    with threadpool_limits(1):
        for number, stage in enumerate(stages):
            progress(number / (len(stages) + 1), f"Training on a {stage.grid} × {stage.grid} grid")
            points = np.ascontiguousarray(scores[:, : stage.components])
            for epoch, radius in enumerate(stage.sigmas):
                weights = portray(points, nodes, size, radius * size / grid)
                if size != stage.grid:
                    weights, size = _enlarge(weights, size, stage.grid), stage.grid
                if stage is stages[-1] and epoch % _EPOCHS_PER_FULL_SEARCH:
                    nodes = _nearest_nearby(points, weights, nodes, grid)
                else:
                    nodes = nearest_nodes(points, weights)
    progress(len(stages) / (len(stages) + 1), "Placing genes by all samples")
    return _nearest_nearby(centred, portray(centred, nodes, grid, sigma), nodes, grid)


def portray(values: Array, nodes: Array, grid: int, sigma: float) -> Array:
    """Nodes x samples. For given nodes this is linear and works column by column, which is all exSOM is."""
    population = np.bincount(nodes, minlength=grid * grid)
    return neighbourhood_means(sum_by(nodes, values, grid * grid), population, grid, sigma)


def nearest_nodes(points: Array, weights: Array) -> Array:
    return np.concatenate([closeness.argmax(axis=1) for closeness in _closeness(points, weights)])


def _nearest_nearby(points: Array, weights: Array, nodes: Array, grid: int) -> Array:
    """As `nearest_nodes`, but only within about a quarter of the map's side of where a gene now lies."""
    tiles, moved = coordinates(grid) * _TILES // grid, np.empty_like(nodes)
    tile_of_gene, extended = (tiles @ [1, _TILES])[nodes], _extended(weights)
    for tile in np.unique(tile_of_gene):
        genes = np.flatnonzero(tile_of_gene == tile)
        around = np.flatnonzero(np.abs(tiles - tiles[nodes[genes[0]]]).max(axis=1) <= 2)
        chunk = np.ones((len(genes), extended.shape[1]), extended.dtype)
        chunk[:, :-1] = points[genes]
        moved[genes] = around[(chunk @ extended[around].T).argmax(axis=1)]
    return moved


def map_errors(points: Array, weights: Array, grid: int) -> tuple[float, float]:
    """The quantisation error and the topographic error.

    The first is the mean distance from a gene to its nearest metagene. The second is the share of genes
    whose two nearest metagenes do not touch on the grid, at a side or a corner.
    """
    firsts, seconds = [], []
    for closeness in _closeness(points, weights):
        firsts.append(closeness.argmax(axis=1))
        closeness[np.arange(len(closeness)), firsts[-1]] = -np.inf
        seconds.append(closeness.argmax(axis=1))
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    gaps = weights[first]
    gaps -= points
    places = coordinates(grid)
    apart = np.abs(places[first] - places[second]).max(axis=1) > 1
    return float(np.sqrt(np.einsum("ij,ij->i", gaps, gaps)).mean()), float(apart.mean())


def _closeness(points: Array, weights: Array) -> Iterator[Array]:
    """Chunks of genes x nodes holding x·w − |w|²/2, which is largest at the nearest node."""
    extended = _extended(weights).T
    chunk = np.ones((_CHUNK, len(extended)), extended.dtype)
    for start in range(0, len(points), _CHUNK):
        rows = points[start : start + _CHUNK]
        chunk[: len(rows), :-1] = rows
        yield chunk[: len(rows)] @ extended


def _extended(weights: Array) -> Array:
    """With −|w|²/2 as a last column. A column of ones beside the points lets one product subtract it too."""
    return np.column_stack([weights, -0.5 * np.einsum("ij,ij->i", weights, weights)])


def _plane(scores: Array, grid: int) -> Array:
    """The start: a flat sheet over the first two components, two standard deviations each way."""
    leading = scores[:, :2]
    steps = np.linspace(-2, 2, grid, dtype=scores.dtype)[coordinates(grid)]
    return leading.mean(axis=0) + steps * leading.std(axis=0)


def _enlarge(weights: Array, old: int, new: int) -> Array:
    """Bilinear interpolation onto a finer grid."""
    places = np.linspace(0, old - 1, new)
    return along_both_axes(np.maximum(1 - np.abs(places[:, None] - np.arange(old)), 0), weights)
