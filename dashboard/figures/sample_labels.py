"""Naming the samples of a scatter plot, each on a free side of its point."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from exprism.analysis.core import Array
from exprism.dashboard.figures.figure import shortened

MOST = 60
_LONGEST, _TRIED = 20, 300
_FONT, _LETTER, _LINE, _DOT = 10, 6.2, 12, 6
"""In pixels. A dot is given by its radius."""
_AREA = np.array([300.0, 250.0])
"""That of the points in half a page's width, beside a legend."""
_ROOM = 0.1
"""Left around the points on each side, as a share of their range."""
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def label_boxes(x: Array, y: Array, lengths: Sequence[int]) -> dict[int, tuple[Array, Array]]:
    """By point: its label's side, and its box in pixels as centre x, y and half width, height.

    No box covers another or a point. Points that stand apart come first, as an odd sample is what a name is
    looked for.
    """
    points = np.column_stack([x, y]).astype(float)
    points = (
        (points - points.min(axis=0)) / np.where(np.ptp(points, axis=0), np.ptp(points, axis=0), 1) * _AREA
    )
    _, cell, crowding = np.unique(points // 30, axis=0, return_inverse=True, return_counts=True)
    order = np.lexsort((-np.linalg.norm(points - np.median(points, axis=0), axis=1), crowding[cell]))
    taken, placed = np.column_stack([points, np.full(points.shape, _DOT - 1)]), {}
    for i in order[:_TRIED]:
        half = np.array([_LETTER * lengths[i], _LINE]) / 2
        for side in _SIDES:
            centre = points[i] + side * (half + _DOT)
            inside = (np.abs(centre - _AREA / 2) + half <= (0.5 + _ROOM) * _AREA).all()
            if inside and not (np.abs(taken[:, :2] - centre) < taken[:, 2:] + half).all(axis=1).any():
                placed[int(i)] = side, np.r_[centre, half]
                taken = np.vstack([taken, placed[int(i)][1]])
                break
        if len(placed) == MOST:
            break
    return placed


def with_sample_labels(layout: dict[str, Any], x: Array, y: Array, names: Sequence[str]) -> int:
    """Adds them to the layout, and gives how many found a place."""
    placed = label_boxes(x, y, [min(len(name), _LONGEST) for name in names])
    layout["annotations"] = [
        {
            "x": x[i],
            "y": y[i],
            "text": shortened(names[i], _LONGEST),
            "font": {"size": _FONT},
            "borderpad": 0,
            "borderwidth": 0,
            "xanchor": ("center", "left", "right")[across],
            "yanchor": ("middle", "bottom", "top")[up],
            "xshift": _DOT * int(across),
            "yshift": _DOT * int(up),
        }
        for i, ((across, up), _) in placed.items()
    ]
    for axis, values in (("xaxis", x), ("yaxis", y)):
        room = _ROOM * (np.ptp(values) or 1)
        layout[axis]["range"] = [float(values.min() - room), float(values.max() + room)]
    return len(placed)
