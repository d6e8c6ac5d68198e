"""Naming the leading points of a scatter plot."""

from typing import Any

import numpy as np

from exprism.analysis.core import Array

MOST = 10
_LETTER, _LINE = 0.03, 0.07
"""As shares of the plot's width and height, in a journal's single column."""


def point_labels(x: Array, y: Array, names: Array, best_first: Array) -> list[dict[str, Any]]:
    """Annotations for the first few points whose names would not overlap. `names` are already `plain`."""
    width, height = np.ptp(x) or 1, np.ptp(y) or 1

    def overlap(a: int, b: int) -> bool:
        across = _LETTER * (len(names[a]) + len(names[b]) + 1) / 2
        return bool(abs(x[a] - x[b]) < across * width and abs(y[a] - y[b]) < _LINE * height)

    named: list[int] = []
    for point in best_first[: 10 * MOST]:
        if len(named) < MOST and not any(overlap(point, other) for other in named):
            named.append(point)
    return [{"x": x[i], "y": y[i], "text": names[i], "yanchor": "bottom", "yshift": 2} for i in named]
