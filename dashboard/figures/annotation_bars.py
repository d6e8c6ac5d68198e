"""What stands beside a heatmap: bars of sample variables, their keys, and dendrograms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.overview.heatmap import Slice
from exprism.analysis.util.deferred import hierarchy
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import RULE, plain, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import coloured_groups

RAMPS = (["#EDF8E9", "#00592D"], ["#F2F0F7", "#4A1486"], ["#FEF0DE", "#8C3B04"], ["#F0F0F0", "#111111"])
"""Of quantities, in turn. None is the red or blue of expression."""
MISSING = "#C4C8CF"
SMALL = {"size": 11}
KEY_WIDTH, KEY_HEIGHT = 120, 50
"""The pixels that a colour bar takes."""
_THICKNESS = 0.86


def group_bar(grouping: Grouping, x: Array, level: int, listed: bool) -> list[draw.Trace]:
    """A trace for each group of the samples at `x`, with a rectangle for each run of them."""
    traces = []
    for name, colour, members in coloured_groups(grouping, len(x)):
        if len(own := x[members]):
            runs = np.split(own, np.flatnonzero(np.diff(own) > 1 + 1e-6) + 1)
            traces.append(
                draw.bar(
                    x=np.array([run.mean() for run in runs]),
                    width=np.array([len(run) for run in runs]),
                    y=np.full(len(runs), _THICKNESS),
                    base=level - _THICKNESS / 2,
                    marker={"color": colour},
                    name=name,
                    showlegend=listed,
                    legendgroup=str(level),
                    legendgrouptitle={"text": shortened(grouping.name), "font": SMALL | {"weight": 700}},
                    hovertext=f"{plain(grouping.name)}: {name}",
                    hoverinfo="text",
                    yaxis="y2",
                )
            )
    return traces


def quantity_bar(values: pd.Series, x: Array, level: int, colour_axis: str) -> list[draw.Trace]:
    """Of the samples at `x`. Missing values are grey."""
    known, numbers = values.notna().to_numpy(), values.to_numpy(float)
    kinds = (known, {"color": numbers[known], "coloraxis": colour_axis}), (~known, {"color": MISSING})
    return [
        draw.bar(
            x=x[own],
            width=1,
            y=np.full(own.sum(), _THICKNESS),
            base=level - _THICKNESS / 2,
            marker=marker,
            showlegend=False,
            hovertext=[
                f"{plain(values.name)}: {each:g}".replace(": nan", ": missing") for each in numbers[own]
            ],
            hoverinfo="text",
            yaxis="y2",
        )
        for own, marker in kinds
        if own.any()
    ]


def colour_key(
    title: str, colours: Sequence[str], ticks: Sequence[float], x: float, y: float
) -> dict[str, Any]:
    """A colour axis from the first tick to the last. Its bar hangs from this point of the plot."""
    place = {"x": x, "xanchor": "left", "y": y, "yanchor": "top"}
    bar = {
        "orientation": "h",
        "title": {"text": shortened(title, 16), "side": "top", "font": SMALL | {"weight": 700}},
        "lenmode": "pixels",
        "len": KEY_WIDTH - 14,
        "thickness": 8,
        "outlinewidth": 0,
        "xpad": 10,
        "ypad": 4,
        "tickvals": list(ticks),
        "ticktext": [
            f"{tick:.3g}".replace("-", "−") if abs(tick) < 1000 else f"{tick:,.0f}" for tick in ticks
        ],
        "tickfont": SMALL,
        "tickangle": 0,
    }
    return {"colorscale": list(colours), "cmin": ticks[0], "cmax": ticks[-1], "colorbar": bar | place}


def dendrogram(slices: Sequence[Slice], places: Array, upright: bool) -> draw.Trace:
    """Every slice's tree, on one scale of height. `places` are those of the leaves, in the order drawn."""
    along, heights, start = list[float](), list[float](), 0
    for _, size, tree in slices:
        if tree is not None:
            at, height = np.zeros(2 * size - 1), np.r_[np.zeros(size), tree[:, 2]]
            at[hierarchy.leaves_list(tree)] = places[start : start + size]
            for node, (left, right) in enumerate(tree[:, :2].astype(int), size):
                at[node] = (at[left] + at[right]) / 2
                along += [at[left], at[left], at[right], at[right], np.nan]
                heights += [height[left], height[node], height[node], height[right], np.nan]
        start += size
    along_, shares = np.array(along, np.float32), np.array(heights, np.float32) / (np.nanmax(heights) or 1)
    x, y, axis = (along_, shares, {"yaxis": "y3"}) if upright else (shares, along_, {"xaxis": "x2"})
    line = {"color": RULE, "width": 0.8 if len(places) < 200 else 0.65, "simplify": False}
    return draw.lines(x, y, line, hoverinfo="skip", showlegend=False, **axis)
