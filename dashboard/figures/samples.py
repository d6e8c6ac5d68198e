"""Plots of samples by group, which several pages share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import (
    NEUTRAL,
    NO_GROUP,
    PALETTE,
    SEQUENTIAL,
    plain,
    plain_all,
    plot,
    shortened,
)
from exprism.dashboard.figures.grouping import Grouping

MOST_LABELLED_SAMPLES = 30
SHAPES = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "star", "x")
KEY_ONLY = {"itemclick": False, "itemdoubleclick": False}
"""For the legend of an annotation bar, whose samples would stay if an entry were hidden."""
LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"}


def coloured_groups(grouping: Grouping | None, n_samples: int) -> Iterator[tuple[str, str, Array]]:
    """The legend entry, colour and members of each group. Past the palette's end, groups share one entry."""
    if grouping is None:
        yield "samples", PALETTE[0], np.ones(n_samples, bool)
        return
    groups = grouping.groups
    for position, name in enumerate(groups.categories[: len(PALETTE)]):
        yield shortened(name), grouping.colours[name], groups.codes == position
    if len(groups.categories) > len(PALETTE):
        yield f"{len(groups.categories) - len(PALETTE)} more groups", "#5B6472", groups.codes >= len(PALETTE)
    if (groups.codes < 0).any():
        yield NO_GROUP, NEUTRAL, groups.codes < 0


def with_unlabelled(grouping: Grouping) -> Grouping:
    """For a plot that shows the unlabelled samples until they are hidden."""
    return replace(grouping, hidden=frozenset() if grouping.hidden is None else grouping.hidden ^ {NO_GROUP})


def with_group(table: pd.DataFrame, grouping: Grouping | None) -> pd.DataFrame:
    return table if grouping is None else table.assign(group=np.asarray(grouping.groups))


def marker_size(n_samples: int, among_few: int) -> dict[str, int]:
    return {"size": among_few} if n_samples <= MOST_LABELLED_SAMPLES else {}


def grouped_points(x: Array, y: Array, names: Sequence[str], grouping: Grouping | None) -> list[draw.Trace]:
    labels = np.array(plain_all(names))
    return [
        draw.points(
            x[members],
            y[members],
            {"color": colour, "opacity": 0.5 if name == NO_GROUP else 0.85, **marker_size(len(x), 10)},
            [f"{label}<br>{name}" for label in labels[members]],
            name=name,
            showlegend=grouping is not None,
        )
        for name, colour, members in coloured_groups(grouping, len(x))
    ]


def measured_points(x: Array, y: Array, names: Sequence[str], values: pd.Series) -> list[draw.Trace]:
    known = values.notna().to_numpy()
    labels = np.array([f"{plain(name)}<br>{value:g}" for name, value in zip(names, values, strict=True)])
    scale = {"color": values[known], "colorscale": SEQUENTIAL, "colorbar": {"title": shortened(values.name)}}
    return [
        draw.points(x[rows], y[rows], {**marker, **marker_size(len(x), 10)}, labels[rows], showlegend=False)
        for rows, marker in ((~known, {"color": NEUTRAL, "opacity": 0.5}), (known, scale))
    ]


def sample_axis(names: Sequence[str], title: str) -> dict[str, Any]:
    """An axis with a sample at each whole number. They are named where the names can be read."""
    if len(names) > MOST_LABELLED_SAMPLES:
        return {"title": title, "showticklabels": False, "ticks": ""}
    return draw.labelled_axis([shortened(name, 20) for name in names])


def sample_heatmap(
    heatmap: draw.Trace, names: Sequence[str], order: Array, grouping: Grouping | None, y_axis: dict[str, Any]
) -> draw.Plot:
    """A heatmap whose columns are the samples at `order`, under a strip that shows their groups."""
    figure = plot(
        [heatmap], **draw.matrix_axes(sample_axis([names[i] for i in order], "Samples, clustered"), y_axis)
    )
    if grouping:
        for name, colour, members in coloured_groups(grouping, len(names)):
            columns = np.flatnonzero(members[order])
            labels = [f"{plain(names[i])}<br>{name}" for i in order[columns]]
            bars = draw.bar(
                x=columns,
                y=np.ones(len(columns)),
                width=1,
                name=name,
                marker={"color": colour},
                hovertext=labels,
                hoverinfo="text",
                yaxis="y2",
            )
            figure.data.append(bars)
        strip = {"domain": [0.96, 1], "visible": False, "fixedrange": True, "range": [0, 1]}
        figure.layout["yaxis"]["domain"] = [0, 0.95]
        figure.layout.update(yaxis2=strip, barmode="overlay", legend=LEGEND_ABOVE | KEY_ONLY)
    return figure


def correlation_heatmap(
    r: Array, names: Sequence[str], order: Array, grouping: Grouping | None, **colours: Any
) -> tuple[draw.Plot, pd.DataFrame]:
    """`r` has a row and a column for each sample of `order`."""
    shown = [names[i] for i in order]
    heatmap = draw.heatmap(
        z=r.astype(np.float32),
        colorbar={"title": "Pearson r"},
        hovertemplate="r = %{z:.3f}<extra></extra>",
        **colours,
    )
    table = pd.DataFrame(r, columns=shown)
    table.insert(0, "sample", shown, allow_duplicates=True)
    y_axis = sample_axis(shown, "Samples, in the same order")
    return sample_heatmap(heatmap, names, order, grouping, y_axis), table
