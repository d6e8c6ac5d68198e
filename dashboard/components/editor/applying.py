"""From a figure as its page draws it, to the figure as its user has edited it."""

import math
from dataclasses import replace
from typing import Any

from exprism.analysis.util.wording import listed
from exprism.dashboard.components.editor.entries import as_typed, entries_of, has_legend, with_entries_edited
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import Figure, log_axis, plain
from exprism.dashboard.figures.printing import title_layout
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.naming import opaque

_LEGENDS: dict[str, dict[str, Any]] = {
    "right": {"orientation": "v", "x": 1.02, "xanchor": "left", "y": 1, "yanchor": "top"},
    "top": LEGEND_ABOVE | {"xanchor": "left"},
    "bottom": {
        "orientation": "h",
        "x": 0,
        "xanchor": "left",
        "yref": "container",
        "y": 0,
        "yanchor": "bottom",
    },
    "none": {"visible": False},
}


def own_titles(plot: Plot) -> dict[str, str]:
    """Of the parts that can have one: the axes that are drawn, and the legend."""
    parts = [name for name in ("xaxis", "yaxis") if _part(plot, name).get("visible", True)]
    titles = {name: _part(plot, name).get("title") or "" for name in parts + ["legend"] * has_legend(plot)}
    return {
        name: as_typed(title if isinstance(title, str) else title.get("text") or "")
        for name, title in titles.items()
    }


def identity(figure: Figure) -> str:
    """Changes with what the figure shows, and not with how it is drawn."""
    assert figure.plot
    return opaque(repr([figure.title, figure.subject, *own_titles(figure.plot).values()]))


def has_scale(plot: Plot, name: str) -> bool:
    """Whether an axis measures something, rather than listing groups, genes or samples."""
    axis = _part(plot, name)
    numbered = axis.get("type") == "log" or "ticktext" not in axis
    return numbered and axis.get("visible", True) and axis.get("showticklabels", True)


def edited(figure: Figure, edits: Edits) -> Figure:
    """The one that is given may be remembered, so nothing of it is changed."""
    assert figure.plot
    plot = with_entries_edited(figure.plot, edits)
    parts = {name: dict(_part(plot, name)) for name in {*edits.titles, *edits.ranges, "legend"}}
    for name, (start, end) in edits.ranges.items():
        parts[name] = _limited(parts[name], start, end)
    for name, text in edits.titles.items():
        own = parts[name].get("title")
        parts[name]["title"] = (own if isinstance(own, dict) else {}) | {"text": plain(text)}
    parts["legend"] |= _LEGENDS.get(edits.legend, {})
    layout = plot.layout | parts | ({"title": title_layout([edits.title])} if edits.title else {})
    hidden = [entry.label for entry in entries_of(plot) if not entry.shown]
    omissions = [f"Not shown: {listed(hidden, 8)}."] if hidden else []
    omissions += ["The axes may leave some data out."] if edits.ranges else []
    width = edits.width or figure.width_mm
    return replace(
        figure,
        plot=replace(plot, layout=layout),
        heading=edits.title,
        omission=" ".join(omissions),
        width_mm=width,
        aspect=edits.height / width if edits.height else figure.aspect,
        font_points=edits.font or figure.font_points,
        to_scale=bool(edits.width or edits.height or edits.font),
    )


def _part(plot: Plot, name: str) -> dict[str, Any]:
    return plot.layout.get(name) or {}


def _limited(axis: dict[str, Any], start: float | None, end: float | None) -> dict[str, Any]:
    ends = [start, end]
    if axis.get("type") == "log":
        if start and end and min(start, end) > 0:
            axis = axis | log_axis(axis.get("title", ""), ends)
        ends = [math.log10(each) if each and each > 0 else None for each in ends]
    usual = list(axis["range"]) if axis.get("range") is not None else [None, None]
    start, end = (own if each is None else each for each, own in zip(ends, usual, strict=True))
    if start is not None and end is not None:
        return axis | {"range": [start, end], "autorange": False}
    return axis | {"autorange": True, "autorangeoptions": {"minallowed": start, "maxallowed": end}}
