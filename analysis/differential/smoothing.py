"""Smooth curves through scattered points."""

import numpy as np

from exprism.analysis.core import Array


def local_lines(x: Array, y: Array, weights: Array, at: Array, share: float) -> Array:
    """At each place, the height of a line fitted to the nearest share of the points, with tricube weights."""
    neighbours = max(int(share * len(x)), 2)
    heights = np.empty(len(at))
    for i, place in enumerate(at):
        distance = np.abs(x - place)
        reach = max(np.partition(distance, neighbours - 1)[neighbours - 1], 1e-12)
        w = weights * (1 - np.minimum(distance / reach, 1) ** 3) ** 3
        if not w.any():
            heights[i] = y[distance.argmin()]
            continue
        centre = np.average(x, weights=w)
        variance = np.average((x - centre) ** 2, weights=w)
        slope = np.average((x - centre) * y, weights=w) / variance if variance > 1e-12 else 0
        heights[i] = np.average(y, weights=w) + slope * (place - centre)
    return heights


def lowess(x: Array, y: Array, share: float) -> Array:
    """Cleveland's smoother: local lines, refitted three times with less weight on stray points."""
    fitted = local_lines(x, y, np.ones(len(x)), x, share)
    for _ in range(3):
        misses = np.abs(y - fitted)
        limit = 6 * np.median(misses)
        if limit <= 1e-7 * misses.mean():
            break
        fitted = local_lines(x, y, (1 - np.minimum(misses / limit, 1) ** 2) ** 2, x, share)
    return fitted


def spline_basis(x: Array, size: int) -> Array:
    """Points x terms of a natural cubic spline, with knots at evenly spaced quantiles, ends included."""
    knots = np.unique(np.quantile(x, np.linspace(0, 1, size)))
    if len(knots) < 2:
        return np.ones((len(x), 1))
    cubes = np.maximum(x[:, None] - knots[:-1], 0) ** 3 / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, cubes[:, :-1] - cubes[:, -1:]])
