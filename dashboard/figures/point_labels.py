"""Naming some points of a scatter plot."""

from typing import Any

import numpy as np

from exprism.analysis.core import Array
from exprism.dashboard.figures.figure import RULE

MOST = 10
_WIDTH, _HEIGHT = 290, 250
"""Of the plot's area in a journal's single column, in pixels."""
_ZOOMS = (1, 1.3, 1.6)
"""On screen the points lie further apart, while a label keeps its distance."""
_LETTER, _LINE = 7.2, 14
_TURNS = np.deg2rad([90, 45, 135, 0, 180, -45, -135, -90])
_REACHES = (5, 14, 28, 46, 70)


def point_labels(
    x: Array, y: Array, names: Array, best_first: Array, every: bool = False
) -> list[dict[str, Any]]:
    """Annotations that keep clear of each other, and of the points as far as they can. `names` are `plain`.

    Unless `every` one is wanted, they are for the first few points that have room near by.
    """
    if not len(best_first):
        return []
    places = np.column_stack(
        [(x - x.min()) / (np.ptp(x) or 1) * _WIDTH, (y - y.min()) / (np.ptp(y) or 1) * _HEIGHT]
    )
    dots = np.unique(np.round(places / 3) * 3, axis=0)
    ways = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
    taken, annotations = list[tuple[Array, Array, Array]](), list[dict[str, Any]]()
    for point in best_first if every else best_first[: 3 * MOST]:
        half = np.array([_LETTER * len(names[point]) + 2, _LINE]) / 2
        shifts = np.vstack(
            [ways * reach + np.sign(ways.round(6)) * half for reach in _REACHES[: None if every else 3]]
        )
        centres = places[point] + shifts
        around = np.vstack([zoom * (dots - places[point]) for zoom in _ZOOMS])
        covered = (np.abs(around - shifts[:, None]) < half + 2).all(axis=2).sum(axis=1)
        clashes = sum(
            (np.abs(zoom * (places[point] - place) + shifts - shift) < half + size).all(axis=1)
            for place, shift, size in taken
            for zoom in _ZOOMS
        )
        outside = ((centres - half < (-14, 0)) | (centres + half > (_WIDTH + 14, _HEIGHT + 14))).any(axis=1)
        faults = np.minimum(covered, 50) + 100 * outside + 1000 * np.asarray(clashes)
        if every or not faults.min():
            taken.append((places[point], shifts[best := int(faults.argmin())], half))
            offset = {"ax": float(shifts[best, 0]), "ay": -float(shifts[best, 1])}
            line = {"showarrow": True, "arrowhead": 0, "arrowwidth": 0.6, "arrowcolor": RULE, "standoff": 3}
            annotations.append(
                {"x": x[point], "y": y[point], "text": names[point], "borderpad": 0, **offset, **line}
            )
        if len(annotations) == MOST and not every:
            break
    return annotations
