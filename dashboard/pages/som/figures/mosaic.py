"""Drawing portraits: many in one plot on one colour bar, or each as a small image."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.som.images import scaled
from exprism.analysis.util.colours import DIVERGING
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import INK, Figure, plot, shortened
from exprism.dashboard.figures.printing import PIXELS_PER_MM

SCALES = {"shared": "Shared by all", "own": "Each portrait’s own"}
UNIT = "Centred log expression"
_SIDE_PIXELS, _BAR_PIXELS, _LETTER_PIXELS, _LINE_PIXELS = 150, 66, 6.2, 15.6
_TILE_MM = 30
"""About what `View.columns` gives each portrait in an export."""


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


def lettering(letters: Iterable[tuple[str, tuple[float, float]]]) -> draw.Trace:
    """Each text on a white disc at its place."""
    texts, places = zip(*letters, strict=True)
    x, y = np.array(places).T
    return draw.scatter(
        x=x,
        y=y,
        text=list(texts),
        name="letters",
        mode="markers+text",
        marker={"color": "#FFFFFF", "size": 14, "opacity": 0.8},
        textfont={"color": INK, "weight": 600},
        hoverinfo="skip",
        showlegend=False,
        cliponaxis=False,
    )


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
    """Further lines over each portrait."""
    spots: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Names to list beside a single map. Each starts with its letter, and has that letter's place."""
    pointing: bool = False
    """Whether they stand on both sides, with a line to each spot, where there is room for that."""
    keeps_columns: bool = False
    """Where the columns mean something. Otherwise the browser takes as many as suit the picture."""
    letters: Sequence[Mapping[str, tuple[float, float]]] = ()
    """For each portrait, what to write on it and where."""
    titled: bool = True
    overlays: Sequence[draw.Trace] = ()
    click: dict[str, Any] | None = field(
        default_factory=lambda: {"page": "portraits", "tab": "spots", "at": None}
    )

    def figure(self, title: str, n: str, caption: str, pixels: int, width_mm: int = 89) -> Figure:
        """`pixels` is the side of one portrait on screen."""
        grid, count = math.isqrt(len(self.portraits)), self.portraits.shape[1]
        columns = min(self.columns, count)
        rows = math.ceil(count / columns)
        gap = max(grid // 12, 1)
        values = self.portraits if self.colours.get("zmax", 0) is not None else scaled(self.portraits, None)
        z = np.full((rows * (grid + gap) - gap, columns * (grid + gap) - gap), np.nan, np.float32)
        nodes, letters = np.zeros(z.shape, np.int16), list[tuple[str, tuple[float, float]]]()
        for i in range(count):
            left, bottom = i % columns * (grid + gap), (rows - 1 - i // columns) * (grid + gap)
            z[bottom : bottom + grid, left : left + grid] = values[:, i].reshape(grid, grid)
            nodes[bottom : bottom + grid, left : left + grid] = np.arange(grid**2).reshape(grid, grid)
            own = self.letters[i].items() if self.letters else ()
            letters += [(text, (left + x, bottom + y)) for text, (x, y) in own]
        colours: dict[str, Any] = self.colours | (
            {"zmin": -1, "zmax": 1} if values is not self.portraits else {}
        )
        if self.spots:
            below = {"orientation": "h", "title": {"text": colours["colorbar"]["title"], "side": "bottom"}}
            colours["colorbar"] = colours["colorbar"] | below
        hover = {"hovertemplate": "Node %{customdata}: %{z:.3~g}<extra></extra>", "hoverongaps": False}
        spots = [
            {
                "text": shortened(name.replace(" ", "\N{NO-BREAK SPACE}", 1)),
                "letter": name.split()[0],
                "x": x,
                "y": y,
            }
            for name, (x, y) in self.spots.items()
        ]
        tiles = {"grid": grid, "count": count, "columns": columns, "gap": gap}
        asked = {"spots": spots, "pointing": self.pointing, "keeps_columns": self.keeps_columns}
        bare = {"visible": False, "fixedrange": True, "autorange": False}
        drawn = plot(
            [
                draw.heatmap(z=z, customdata=nodes, **hover, **colours),
                *self.overlays,
                *([lettering(letters)] if letters else []),
            ],
            click=self.click,
            annotations=[
                {
                    "name": "portrait",
                    "text": "<br>".join([f"<b>{shortened(name)}</b>", *map(shortened, notes)]),
                }
                for name, *notes in self._titles()
            ],
            xaxis=bare | {"range": [-0.5, z.shape[1] - 0.5]},
            yaxis=bare | {"range": [-0.5, z.shape[0] - 0.5]},
            meta={"mosaic": tiles | asked},  # For `assets/labels/4-portraits.js`, which lays them out.
        )
        width_mm = 183 if self.pointing else width_mm
        printed = PIXELS_PER_MM * (
            self.columns * _TILE_MM if count > 1 and not self.keeps_columns else width_mm
        )
        across = z.shape[1] / grid
        width = round(pixels * across) + self._beside
        aspect = self._height((printed - self._beside) / across, rows) / printed
        table = node_table(self.portraits, self.names)
        return Figure(title, n, caption, table, drawn, self._height(pixels, rows), aspect, width_mm, width)

    def _titles(self) -> list[list[str]]:
        notes = self.notes or [""] * len(self.names)
        titles = [[name, *note.splitlines()] for name, note in zip(self.names, notes, strict=True)]
        return titles if self.titled else []

    @property
    def _beside(self) -> int:
        """The pixels that the names of spots take of the width, or else the colour bar."""
        return 16 + (_SIDE_PIXELS * (1 + self.pointing) if self.spots else _BAR_PIXELS)

    def _height(self, side: float, rows: int) -> int:
        """About what portraits of this many pixels need, with their titles."""
        letters = max(int(side / _LETTER_PIXELS), 8)
        lines = [sum(len(textwrap.wrap(line, letters)) for line in title) for title in self._titles()]
        height = rows * (side + _LINE_PIXELS * max(lines, default=0) + 10)
        named = sum(len(textwrap.wrap(name, int(_SIDE_PIXELS / _LETTER_PIXELS) + 4)) for name in self.spots)
        listed = (_LINE_PIXELS - 1) * named / (1 + self.pointing)
        return round(max(height + _BAR_PIXELS * bool(self.spots), listed) + 14)


def signed(limit: float | None, unit: str = UNIT) -> dict[str, Any]:
    """Blue through white to red, white being zero. No limit gives each portrait its own."""
    title = unit if limit else "Share of own extreme"
    return {"colorscale": DIVERGING, "zmin": limit and -limit, "zmax": limit, "colorbar": {"title": title}}


def unsigned(unit: str, colorscale: Any) -> dict[str, Any]:
    return {"colorscale": colorscale, "colorbar": {"title": unit}}
