"""Drawing portraits: many in one plot on one colour bar, or each as a small image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.som.images import scaled
from exprism.analysis.util.colours import DIVERGING
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import INK, Figure, plain, plot, shortened

SCALES = {"shared": "Shared by all", "own": "Each portrait’s own"}
UNIT = "Centred log expression"


def scale_sentence(limit: float | None) -> str:
    if limit is None:
        return "Each portrait has its own colour range, so a faint one looks as vivid as a strong one."
    return "All share one colour range, so their strengths can be compared."


def outline(inside: Array, **line: Any) -> draw.Trace:
    """The border of the nodes where `inside` holds, on the first portrait of a mosaic."""
    padded = np.pad(inside.reshape(math.isqrt(len(inside)), -1), 1)
    rows, columns = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    upright = np.stack([columns, rows, columns, rows + 1], axis=1)
    rows, columns = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    edges = np.concatenate([upright, np.stack([columns, rows, columns + 1, rows], axis=1)]) - 0.5
    x, y = (
        np.c_[edges[:, i], edges[:, i + 2], np.full(len(edges), np.nan)].astype(np.float32).ravel()
        for i in (0, 1)
    )
    return draw.lines(x, y, {"color": INK, **line}, hoverinfo="skip", showlegend=False)


def node_table(portraits: Array, names: Sequence[str]) -> pd.DataFrame:
    y, x = np.divmod(np.arange(len(portraits)), math.isqrt(len(portraits)))
    nodes = pd.DataFrame({"node": np.arange(len(portraits)), "x": x, "y": y})
    return pd.concat([nodes, pd.DataFrame(portraits, columns=list(names))], axis=1)


@dataclass(frozen=True)
class Mosaic:
    portraits: Array
    """Nodes x portraits."""
    names: Sequence[str]
    colours: dict[str, Any]
    """Heatmap properties, as `signed` or `unsigned` gives them."""
    columns: int = 1
    notes: Sequence[str] = ()
    """A second line over each portrait."""
    titled: bool = True
    overlays: Sequence[draw.Trace] = ()
    click: dict[str, Any] = field(default_factory=lambda: {"page": "portraits", "tab": "spots", "at": None})

    def figure(self, title: str, n: str, caption: str, pixels: int, width_mm: int = 89) -> Figure:
        """`pixels` is the side of one portrait on screen."""
        grid, count = math.isqrt(len(self.portraits)), self.portraits.shape[1]
        columns = min(self.columns, count)
        rows = math.ceil(count / columns)
        lines = (1 + bool(self.notes)) * self.titled
        gap, heading = (
            max(grid // 12, 1),
            round(grid * lines * (0.07 if count == 1 else 0.12)) + self.titled,
        )
        values = self.portraits if self.colours.get("zmax", 0) is not None else scaled(self.portraits, None)
        z = np.full((rows * (grid + heading) - heading, columns * (grid + gap) - gap), np.nan, np.float32)
        nodes, labels = np.zeros(z.shape, np.int16), []
        for i in range(count):
            left, bottom = i % columns * (grid + gap), (rows - 1 - i // columns) * (grid + heading)
            z[bottom : bottom + grid, left : left + grid] = values[:, i].reshape(grid, grid)
            nodes[bottom : bottom + grid, left : left + grid] = np.arange(grid**2).reshape(grid, grid)
            if self.titled:
                place = {
                    "x": left + (grid - 1) / 2,
                    "y": bottom + grid - 0.5,
                    "yanchor": "bottom",
                    "borderpad": 2,
                }
                labels.append({"text": self._label(i, 50 if count == 1 else 20), **place})
        colours: dict[str, Any] = self.colours | (
            {"zmin": -1, "zmax": 1} if values is not self.portraits else {}
        )
        hover = {"hovertemplate": "Node %{customdata}: %{z:.3~g}<extra></extra>", "hoverongaps": False}
        top = z.shape[0] + heading
        bar = {"len": min(z.shape[0], 1.2 * grid) / top, "y": 0, "yanchor": "bottom"}
        colours["colorbar"] = colours["colorbar"] | bar
        bare = {"visible": False, "fixedrange": True, "constrain": "domain"}
        drawn = plot(
            [draw.heatmap(z=z, customdata=nodes, **hover, **colours), *self.overlays],
            click=self.click,
            annotations=labels,
            xaxis={**bare, "range": [-0.7, z.shape[1] - 0.3], "constraintoward": "right"},
            yaxis={**bare, "range": [-0.7, top - 0.3], "scaleanchor": "x"},
        )
        bar_share = 0.17 if columns < 4 else 0.085
        aspect = (1 - bar_share) * top / z.shape[1] + bar_share / 4
        height, width = round(pixels * top / grid) + 18, round(pixels * z.shape[1] / grid) + 85
        table = node_table(self.portraits, self.names)
        return Figure(title, n, caption, table, drawn, height, aspect, width_mm, width)

    def _label(self, i: int, most: int) -> str:
        return shortened(self.names[i], most) + (f"<br>{plain(self.notes[i])}" if self.notes else "")


def signed(limit: float | None, unit: str = UNIT) -> dict[str, Any]:
    """Blue through white to red, white being zero. No limit gives each portrait its own."""
    title = unit if limit else "Share of own extreme"
    return {"colorscale": DIVERGING, "zmin": limit and -limit, "zmax": limit, "colorbar": {"title": title}}


def unsigned(unit: str, colorscale: Any) -> dict[str, Any]:
    return {"colorscale": colorscale, "colorbar": {"title": unit}}
