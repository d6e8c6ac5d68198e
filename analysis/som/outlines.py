"""Spots as SVG paths over a portrait, in which a node is one unit wide and the first row is at the bottom."""

import math
from typing import NamedTuple

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.util.deferred import ndimage


class Outline(NamedTuple):
    path: str
    x: float
    y: float
    """Where its letter goes."""


def outline(nodes: Array) -> Outline:
    """Of the region that these flags mark."""
    grid = math.isqrt(len(nodes))
    inside = np.pad(nodes.reshape(grid, grid)[::-1], 1)
    level = (f"M{x - 1} {y}h1" for y, x in np.argwhere(inside[1:] != inside[:-1]))
    upright = (f"M{x} {y - 1}v1" for y, x in np.argwhere(inside[:, 1:] != inside[:, :-1]))
    cells = np.argwhere((depth := ndimage.distance_transform_edt(inside)) == depth.max())
    y, x = np.clip(cells[len(cells) // 2] - 0.5, 0.045 * grid, 0.955 * grid).round(1)
    return Outline("".join([*level, *upright]), float(x), float(y))
