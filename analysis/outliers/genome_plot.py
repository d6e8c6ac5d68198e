"""The coordinates of a report's plot along the genome, in which every tested gene has the same width."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.outliers.genome import plain_band

LEFT, WIDTH, HEIGHT = 34, 766, 96
_REACH = 3
"""In log2. A larger change is drawn at the edge."""
_FEWEST_FOR_TREND = 10
Rows = Sequence[Mapping[str, Any]]


def coordinates(bands: pd.DataFrame, trend: Array, calls: Rows) -> dict[str, Any]:
    """`trend` is the median log2 fold change of each band."""
    edges = (LEFT + WIDTH * np.r_[0, bands["genes"].cumsum()] / bands["genes"].sum()).round(1)
    spans = {
        name: (edges[own[0]], edges[own[-1] + 1]) for name, own in bands.groupby("chromosome").indices.items()
    }
    drawn = np.flatnonzero(~np.isnan(trend) & (bands["genes"] >= _FEWEST_FOR_TREND))
    places = pd.Index(bands["band"]).get_indexer([plain_band(call["band"]) for call in calls])
    dots, runs = [], dict[str, list[int]]()
    for place in np.unique(places[places >= 0]):
        own = np.flatnonzero(places == place)
        across = np.linspace(edges[place], edges[place + 1], len(own) + 2)[1:-1].round(1)
        for x, call in zip(across, (calls[i] for i in own.tolist()), strict=True):
            change = np.log2((call["count"] + 0.5) / (call["expected"] + 0.5))
            dots.append((x, _height(change), change > 0))
            runs.setdefault(call["run"], []).append(place)
    return {
        "chromosomes": sorted((*span, name) for name, span in spans.items()),
        "trend": "".join(f"M{edges[i]} {_height(trend[i])}H{edges[i + 1]}" for i in drawn),
        "dots": dots,
        "runs": [(edges[own[0]], edges[own[-1] + 1]) for run, own in runs.items() if run],
        "ticks": [(_height(change), label) for change, label in ((2, "4×"), (0, "1×"), (-2, "¼×"))],
    }


def _height(change: float) -> float:
    return round(float(HEIGHT / 2 - np.clip(change / _REACH, -1, 1) * (HEIGHT / 2 - 3)), 1)
