"""Plots as plotly.js takes them. Plotly's own classes would spend longer checking one than it takes to draw.

They check a plot when it is exported, and so check every figure in the tests.
"""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly

from exprism.analysis.util.colours import DIVERGING

_MANY_CELLS, _STEPS = 100_000, 32_000
Trace = dict[str, Any]
scatter, bar, box, violin, heatmap, histogram = (
    partial(dict[str, Any], type=kind) for kind in ("scatter", "bar", "box", "violin", "heatmap", "histogram")
)
_BLUES = [[0, "#F1F4F8"], [1, "#08306B"]]
count_heatmap = partial(heatmap, zmin=0, colorscale=_BLUES, texttemplate="%{z}", showscale=False)


def points(x: Any, y: Any, marker: dict[str, Any], hover: Any = None, **more: Any) -> Trace:
    """`hover` is a text for each point, shown in place of its coordinates."""
    texts = {} if hover is None else {"hovertext": hover, "hoverinfo": "text"}
    return scatter(x=x, y=y, mode="markers", marker=marker, **texts, **more)


def intervals(
    estimates: pd.DataFrame, y: Any, marker: dict[str, Any], hover: Any = None, **more: Any
) -> Trace:
    """The rows of a forest plot, from three columns: the estimate, and its lower and upper limit."""
    x, lower, upper = estimates.to_numpy(float).T
    bars = {
        "array": upper - x,
        "arrayminus": x - lower,
        "thickness": 1.5,
        "width": 0,
        "color": marker["color"],
    }
    return points(x, y, {"symbol": "square"} | marker, hover, error_x=bars, **more)


def points_by_kind(
    x: Any, y: Any, kinds: Iterable[tuple[Any, str, dict[str, Any]]], hover: Any, customdata: Any = None
) -> list[Trace]:
    """A trace for each kind, which is given as its flagged points, its legend entry and its marker."""
    traces = []
    for rows, name, marker in kinds:
        own = np.asarray(x)[rows], np.asarray(y)[rows], marker, np.asarray(hover)[rows]
        sent = {} if customdata is None else {"customdata": np.asarray(customdata)[rows]}
        traces.append(points(*own, name=name, **sent))
    return traces


def lines(x: Any, y: Any, line: dict[str, Any], **more: Any) -> Trace:
    return scatter(x=x, y=y, mode="lines", line=line, **more)


def horizontal_bars(lengths: Any, places: Any, colour: Any, **more: Any) -> Trace:
    return bar(x=lengths, y=places, orientation="h", marker={"color": colour}, **more)


def diverging_heatmap(z: Any, limit: float, unit: str, **more: Any) -> Trace:
    return heatmap(z=z, zmin=-limit, zmax=limit, colorscale=DIVERGING, colorbar={"title": unit}, **more)


def z_score_heatmap(z: Any) -> Trace:
    return diverging_heatmap(z, 3, "z-score", hovertemplate="%{y}: %{z:.2f}<extra></extra>")


def labelled_axis(labels: Sequence[str], **more: Any) -> dict[str, Any]:
    """An axis with a label at each whole number."""
    return {"tickvals": list(range(len(labels))), "ticktext": labels, **more}


def matrix_axes(x_axis: dict[str, Any], y_axis: dict[str, Any]) -> dict[str, Any]:
    """For a heatmap: its first row at the top, and no lines on its axes."""
    bare = {"showline": False, "ticks": ""}
    return {"xaxis": x_axis | bare, "yaxis": y_axis | bare | {"autorange": "reversed"}}


class Room(NamedTuple):
    """What an export or the editor asks of a figure. What is None or blank is the figure's to choose."""

    pixels_per_mm: float | None = None
    """None on screen, where a figure fills its card."""
    width_mm: float | None = None
    height: float | None = None
    """In pixels."""
    legend: str = ""
    widest: float = float("inf")
    """On screen, in pixels."""

    def width(self, usual_mm: float, on_screen: float) -> float:
        """In pixels."""
        if self.pixels_per_mm:
            return self.pixels_per_mm * (self.width_mm or usual_mm)
        return min(on_screen, self.widest)


class Entry(NamedTuple):
    """A group, or another item of a legend, that the editor lists."""

    label: str
    colour: str
    shown: bool


@dataclass
class Plot:
    data: list[Trace]
    layout: dict[str, Any]
    """A title may be bare text, and a colour scale bare colours. What is None is left out."""
    template: dict[str, Any]
    click: dict[str, Any] | None
    remark: str = ""
    """For the caption: how a large cohort was drawn differently."""
    entries: Sequence[Entry] = ()
    """Of a plot that leaves out hidden groups by itself. Others lose the traces of a legend's entry."""
    variables: Sequence[str] = ()
    """Those that it names neither on an axis nor over its legend, and draws by `Edits.name_of`."""

    def add_rule(self, line: dict[str, Any], x: float | None = None, y: float | None = None) -> None:
        """A line right across the plot, upright at `x` or level at `y`."""
        at, along, place = ("x", "y", x) if y is None else ("y", "x", y)
        ends = {f"{at}0": place, f"{at}1": place, f"{along}0": 0, f"{along}1": 1}
        rule = {"type": "line", "line": line, f"{at}ref": at, f"{along}ref": f"{along} domain", **ends}
        self.layout.setdefault("shapes", []).append(rule)

    def annotate(self, **annotation: Any) -> None:
        self.layout.setdefault("annotations", []).append(annotation)

    def to_plotly_json(self) -> dict[str, Any]:
        meta = self.layout.get("meta", {}) | {"click": self.click}
        layout = _properties(self.layout) | {"template": self.template, "meta": meta}
        return {"data": [_properties(_quoted(trace)) for trace in self.data], "layout": layout}

    def for_screen(self) -> dict[str, Any]:
        """As `assets/plots.js` takes it."""
        return replace(self, data=[_packed(trace) for trace in self.data]).to_plotly_json()

    def to_json(self) -> str:
        return str(to_json_plotly(self))


def _quoted(trace: Trace) -> Trace:
    """What a click puts in the address may be a user's text, such as a gene's id. The browser unquotes it."""
    if (values := np.asarray(trace.get("customdata", 0))).dtype.kind not in "OU" or not values.size:
        return trace
    quoted = np.frompyfunc(lambda value: quote(value) if isinstance(value, str) else value, 1, 1)
    return trace | {"customdata": quoted(values)}


def _packed(trace: Trace) -> Trace:
    """A large heatmap of correlations goes in two bytes a cell. To three decimals, each rounds as before."""
    z = trace.get("z")
    if not isinstance(z, np.ndarray) or z.size < _MANY_CELLS or (np.abs(z) > 1.001).any():
        return trace
    cells = np.nan_to_num(np.floor(_STEPS * z.astype(float)), nan=-(2**15)).astype("<i2")
    packed = {"cells": base64.b64encode(cells.tobytes()).decode(), "steps": _STEPS, "columns": z.shape[1]}
    return trace | {"z": packed}


def _properties(given: dict[str, Any]) -> dict[str, Any]:
    return {name: _property(name, value) for name, value in given.items() if value is not None}


def _property(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return _properties(value)
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return _array(np.asarray(value))
    if name == "title":
        return {"text": value}
    if name == "colorscale" and isinstance(value[0], str):
        return [[i / (len(value) - 1), colour] for i, colour in enumerate(value)]
    if name in ("annotations", "shapes"):
        return [_properties(each) for each in value]
    return value


def _array(values: np.ndarray) -> Any:
    """Numbers go as their bytes, in a type that JavaScript has."""
    if values.dtype.kind not in "iuf" or not values.size:
        return values.tolist()
    if values.dtype.kind == "f":
        kind = "f8" if values.itemsize > 4 else "f4"
    else:
        most = max(int(values.max()), -int(values.min()))
        kind = next((f"i{size}" for size in (1, 2, 4) if most < 2 ** (8 * size - 1)), "f8")
    packed = {"dtype": kind, "bdata": base64.b64encode(values.astype(f"<{kind}").tobytes()).decode()}
    return packed | {"shape": ", ".join(map(str, values.shape))} if values.ndim > 1 else packed
