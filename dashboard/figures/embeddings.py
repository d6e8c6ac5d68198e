"""Samples on two axes, and how such axes go with the sample variables."""

from functools import partial

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NO_GROUP, RULE, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.labels import name_points
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    MOST_LABELLED_SAMPLES,
    SHAPES,
    coloured_groups,
    grouped_points,
    measured_points,
)

_MOST_NAMED = 60
_SYMBOLS = np.array([*SHAPES, "circle-open"])
"""The last is for unlabelled samples, whose code is -1."""


def scatter(
    points: pd.DataFrame,
    titles: list[str],
    colour: Colouring | None,
    shape: Grouping | None = None,
    labelled: bool = False,
) -> tuple[draw.Plot, pd.DataFrame]:
    """`points` has the columns sample, x and y."""
    names, x, y = (points[name].to_numpy() for name in points)
    if isinstance(colour, pd.Series):
        traces = measured_points(x, y, list(names), colour)
        members = [colour.isna().to_numpy(), colour.notna().to_numpy()]
    else:
        traces = grouped_points(x, y, list(names), colour)
        members = [own for *_, own in coloured_groups(colour, len(x))]
    legend = {"title": None if colour is None else shortened(colour.name)}
    table = points.copy()
    if colour is not None:
        values = np.asarray(colour.groups if isinstance(colour, Grouping) else colour)
        table.insert(len(table.columns), str(colour.name), values, allow_duplicates=True)
    figure = plot(traces, xaxis={"title": titles[0]}, yaxis={"title": titles[1]}, legend=legend)
    if shape:
        figure.data = [_shaped(trace, shape.groups[own]) for trace, own in zip(traces, members, strict=True)]
        table = table if shape.name in table else table.assign(**{shape.name: np.asarray(shape.groups)})
    figure = thinned(figure, len(points))
    if shape:
        _add_keys(figure, traces, shape)
    if labelled:
        first, few = _apart_first(np.c_[x, y]), len(names) <= MOST_LABELLED_SAMPLES
        texts = [shortened(name) for name in names[first]]
        name_points(figure, x[first], y[first], texts, _MOST_NAMED, "far" if few else "near")
        figure.remark = f"{figure.remark}{' Samples are named where there is room.' * (not few)}".strip()
    return figure, table


def _apart_first(points: Array) -> Array:
    """An odd sample is what a name is looked for."""
    scaled = (points - np.median(points, axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    _, cell, crowding = np.unique(scaled // 0.1, axis=0, return_inverse=True, return_counts=True)
    return np.lexsort((-np.linalg.norm(scaled, axis=1), crowding[cell]))


def _shaped(trace: draw.Trace, groups: pd.Categorical) -> draw.Trace:
    labels = np.array([*map(shortened, groups.categories), NO_GROUP])[groups.codes]
    hover = [f"{text}<br>{label}" for text, label in zip(trace["hovertext"], labels, strict=True)]
    marker = trace["marker"] | {"symbol": _SYMBOLS[groups.codes]}
    return trace | {
        "marker": marker,
        "hovertext": hover,
        "showlegend": False,
        "legendgroup": trace.get("name"),
    }


def _add_keys(figure: draw.Plot, coloured: list[draw.Trace], shape: Grouping) -> None:
    """Colours and shapes apart: a trace of mixed shapes would show its first point's beside its colour."""
    name, groups, key = shape.name, shape.groups, partial(draw.points, [None], [None])
    named = [trace for trace in coloured if trace["showlegend"]]
    figure.data += [key(each["marker"], name=each["name"], legendgroup=each["name"]) for each in named]
    labels = [*enumerate(groups.categories), *([(-1, NO_GROUP)] if groups.isna().any() else [])]
    figure.data += [
        key({"color": RULE, "symbol": _SYMBOLS[code], "size": 9}, name=shortened(label), legend="legend2")
        for code, label in labels
    ]
    figure.layout["legend2"] = LEGEND_ABOVE | {
        "title": shortened(name),
        "itemclick": False,
        "itemdoubleclick": False,
    }


def umap(positions: pd.DataFrame, colour: Colouring | None) -> Figure:
    figure, table = scatter(positions, ["UMAP 1", "UMAP 2"], colour)
    caption = (
        "Neighbours here are alike in expression. The sizes of clusters and the gaps between them mean "
        "little, and UMAP can break a smooth trend into islands, so check a cluster against the principal "
        "components."
    )
    return Figure("UMAP", counted(len(table), "sample"), caption, table, figure)


def associations(title: str, table: pd.DataFrame, n_samples: int, advice: str) -> Figure:
    """`table` is an `association_table`: `first` goes down the side and `second` along the bottom."""
    rows, columns = table["first"].unique(), table["second"].unique()
    strength, fdr = (
        table.pivot(index="first", columns="second", values=name).loc[rows, columns].to_numpy(float)
        for name in ("strength", "fdr")
    )
    heatmap = draw.heatmap(
        z=100 * strength,
        text=np.where(fdr < LEVEL, np.char.mod("%.0f", 100 * strength), ""),
        texttemplate="%{text}",
        hovertext=np.where(np.isnan(fdr), "not tested", np.char.mod("FDR %.2g", fdr)),
        hovertemplate="%{z:.1f}%, %{hovertext}<extra></extra>",
        hoverongaps=False,
        zmin=0,
        zmax=100,
        colorscale=[[0, "#F1F4F8"], [0.15, "#A9CCE5"], [0.5, "#3C86BF"], [1, "#08306B"]],
        colorbar={"title": "Variation shared (%)"},
    )
    x_axis, y_axis = (draw.labelled_axis([shortened(name, 18) for name in side]) for side in (columns, rows))
    caption = (
        "The share of variation that each pair has in common, beyond what shuffled labels give. A number "
        f"marks an FDR below {LEVEL:.0%}. {advice}"
    )
    if (np.isnan(fdr) & np.isfinite(strength)).any():
        caption += " Groups that were found in the expression data are not tested against expression."
    figure = plot([heatmap], **draw.matrix_axes(x_axis, y_axis))
    shape = (0.12 + 0.03 * max(len(rows), 4), 183) if len(columns) > 15 else (0.8, 89)
    return Figure(
        title, counted(n_samples, "sample"), caption, table, figure, max(90 + 26 * len(rows), 240), *shape
    )
