"""Asking the browser to place text. Only it knows the size of a text, and of the plot that it is on."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from exprism.analysis.core import Array
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import Figure

_FEW_ROWS, _LOW_MM = 8, 40
_OFFERED_PER_NAME = 4
"""Further down the list, a name would only say that there happened to be room."""


def name_points(
    plot: Plot,
    x: Array,
    y: Array,
    names: Any,
    most: int = 10,
    where: Literal["above", "near", "far"] = "near",
) -> None:
    """Up to `most` of these points of the main axes get their `plain` name, the first that have room.

    A name that is not right beside its point has a line to it.
    """
    offered = slice(min(_OFFERED_PER_NAME * most, len(names)))
    places = {axis: np.asarray(at, float)[offered].tolist() for axis, at in (("x", x), ("y", y))}
    wanted = {**places, "text": list(map(str, names[offered])), "most": most, "where": where}
    plot.layout.setdefault("meta", {})["names"] = wanted


def within(width: float, height: float, **annotation: Any) -> dict[str, Any]:
    """An annotation that is wrapped to this room, in the main axes' units. A height of 0 is one line."""
    return {"name": f"within {width:g} {height:g}", **annotation}


def aspect_at(figure: Figure, width_mm: float) -> float:
    """Text does not shrink with a figure, so a narrow one keeps some of its height, and named rows all."""
    layout = figure.plot.layout if figure.plot else {}
    meta, usual = layout.get("meta", {}), figure.aspect * figure.width_mm
    rows_of_notes = any(each.get("name", "").startswith("within") for each in layout.get("annotations") or ())
    # Portraits without a key only scale, or take fewer columns.
    if width_mm >= figure.width_mm or ("mosaic" in meta and not meta["mosaic"]["spots"]):
        return figure.aspect
    if len((layout.get("yaxis") or {}).get("ticktext", ())) > _FEW_ROWS or "table" in meta or rows_of_notes:
        return usual / width_mm
    return float(max(usual * (width_mm / figure.width_mm) ** 0.4, min(usual, _LOW_MM)) / width_mm)


def in_free_corner(lines: Sequence[str]) -> dict[str, Any]:
    """An annotation that goes where the main plot has nothing drawn, or else above it."""
    place = {"x": 0, "xref": "x domain", "xanchor": "left", "y": 0, "yref": "y domain", "yanchor": "bottom"}
    return {"name": "corner", "text": "<br>".join(lines), "align": "left", **place}
