"""Drawing thousands of samples or genes, which as a dot each would be a slow blot."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.dashboard.figures.draw import Plot, Trace

CROWD = 1500
"""More samples than this are drawn differently."""
_SAMPLES_ALONG_A_SIDE, _GENES_ALONG_A_SIDE = 80, 130
_THINNED = "Overlapping points of one colour are thinned; the table has them all."


def thinned(plot: Plot, n_samples: int, remark: str = _THINNED) -> Plot:
    """A dot that stands apart is always kept, and small groups are drawn over large ones."""
    if n_samples <= CROWD:
        return plot
    dots = [trace for trace in plot.data if trace.get("mode") == "markers"]
    places = [np.c_[_along(plot, trace, "x"), _along(plot, trace, "y")] for trace in dots]
    colours = np.repeat(np.arange(len(dots)), [len(place) for place in places])
    drawn = _apart(np.vstack(places), colours, _SAMPLES_ALONG_A_SIDE)
    kept = {id(trace): _only(trace, drawn[colours == colour]) for colour, trace in enumerate(dots)}
    data: list[Trace] = [
        kept.get(id(trace), trace) | {"legendrank": rank} for rank, trace in enumerate(plot.data)
    ]
    data.sort(key=lambda trace: -len(trace["x"]) if trace.get("mode") == "markers" else -np.inf)
    return replace(plot, data=data, remark=remark)


def genes_to_draw(x: Array, y: Array, colours: Array | int = 0) -> Array:
    """Of the genes of one colour that would share a dot, the first: 30,000 shapes would slow any viewer."""
    return _apart(np.c_[x, y], colours, _GENES_ALONG_A_SIDE)


def _apart(places: Array, colours: Array | int, along_a_side: int) -> Array:
    step = np.ma.filled(np.ma.ptp(np.ma.masked_invalid(places), axis=0), 0) / along_a_side
    cells = np.nan_to_num(np.floor(places / np.where(step > 0, step, 1)), nan=np.inf)
    return ~pd.DataFrame(cells).assign(colour=colours).duplicated().to_numpy()


def _along(plot: Plot, trace: Trace, axis: str) -> Array:
    values = np.asarray(trace[axis], float)
    return np.log(values) if plot.layout.get(f"{axis}axis", {}).get("type") == "log" else values


def _only(trace: Trace, rows: Array) -> Trace:
    def cut(value: Any) -> Any:
        return np.asarray(value)[rows] if np.ndim(value) else value

    marker = {
        name: cut(value) if name in ("color", "symbol") else value for name, value in trace["marker"].items()
    }
    each = {name: cut(trace[name]) for name in ("x", "y", "hovertext", "customdata") if name in trace}
    return trace | each | {"marker": marker}
