"""Drawing portraits: many in one plot on one colour bar, or each as a small image."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.som.images import scaled
from exprism.analysis.util.colours import DIVERGING
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import INK, RULE, Figure, plain, plot, shortened
from exprism.dashboard.figures.printing import PIXELS_PER_MM

SCALES = {"shared": "Shared by all", "own": "Each portrait’s own"}
UNIT = "Centred log expression"
_SIDE_PIXELS, _BAR_PIXELS, _KEY_PIXELS, _MOST_A_SIDE = 150, 58, 14, 20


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
    callouts: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Names to put on both sides of a single map, each with the place that it points to."""
    key: Sequence[str] = ()
    """Or lines to list on its right, which takes less room."""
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
        lines = (1 + max((len(note.splitlines()) for note in self.notes), default=0)) * self.titled
        gap, heading = (
            max(grid // 12, 1),
            round(grid * lines * (0.07 if count == 1 else 0.12)) + self.titled,
        )
        values = self.portraits if self.colours.get("zmax", 0) is not None else scaled(self.portraits, None)
        z = np.full((rows * (grid + heading) - heading, columns * (grid + gap) - gap), np.nan, np.float32)
        nodes, labels = np.zeros(z.shape, np.int16), []
        letters = list[tuple[str, tuple[float, float]]]()
        for i in range(count):
            left, bottom = i % columns * (grid + gap), (rows - 1 - i // columns) * (grid + heading)
            z[bottom : bottom + grid, left : left + grid] = values[:, i].reshape(grid, grid)
            nodes[bottom : bottom + grid, left : left + grid] = np.arange(grid**2).reshape(grid, grid)
            own = self.letters[i].items() if self.letters else ()
            letters += [(text, (left + x, bottom + y)) for text, (x, y) in own]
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
        top, beside = z.shape[0] + heading, bool(self.callouts or self.key)
        if self.key:
            listed = {"text": "<br>".join(map(plain, self.key)), "align": "left", "font": {"size": 11}}
            labels.append(
                listed | {"x": grid - 0.5, "xshift": 6, "y": grid - 0.5, "xanchor": "left", "yanchor": "top"}
            )
        bar = {"len": min(z.shape[0], 1.2 * grid) / top, "y": 0, "yanchor": "bottom"}
        colours["colorbar"] = colours["colorbar"] | (_bar_below(colours["colorbar"]) if beside else bar)
        bare = {"visible": False, "fixedrange": True, "constrain": "domain"}
        drawn = plot(
            [
                draw.heatmap(z=z, customdata=nodes, **hover, **colours),
                *self.overlays,
                *([lettering(letters)] if letters else []),
            ],
            click=self.click,
            annotations=[*labels, *_callouts(self.callouts, grid)],
            xaxis={**bare, "range": [-0.7, z.shape[1] - 0.3], "constraintoward": "right"},
            yaxis={**bare, "range": [-0.7, top - 0.3], "scaleanchor": "x"},
        )
        bar_share = 0.17 if columns < 4 else 0.085
        aspect = (1 - bar_share) * top / z.shape[1] + bar_share / 4
        height, width = round(pixels * top / grid) + 18, round(pixels * z.shape[1] / grid) + 85
        if beside:
            margin = {"l": _SIDE_PIXELS if self.callouts else 8, "r": _SIDE_PIXELS, "b": _BAR_PIXELS}
            drawn.layout["margin"], drawn.layout["xaxis"]["constraintoward"] = margin, "center"
            height, width = height + _BAR_PIXELS, pixels + margin["l"] + margin["r"]
            printed = (width_mm := 183 if self.callouts else width_mm) * PIXELS_PER_MM
            side = max((printed - width + pixels) * top / grid, _KEY_PIXELS * len(self.key))
            aspect = (side + 18 + _BAR_PIXELS) / printed
        table = node_table(self.portraits, self.names)
        return Figure(title, n, caption, table, drawn, height, aspect, width_mm, width)

    def _label(self, i: int, most: int) -> str:
        notes = self.notes[i].splitlines() if self.notes else []
        return "<br>".join([shortened(self.names[i], most), *map(plain, notes)])


def _bar_below(bar: dict[str, Any]) -> dict[str, Any]:
    place = {"orientation": "h", "len": 0.9, "y": -0.02, "yanchor": "top"}
    return place | {"title": {"text": bar["title"], "side": "bottom"}}


def _callouts(places: Mapping[str, tuple[float, float]], grid: int) -> list[dict[str, Any]]:
    """Half go to each side, each as near to its place's height as the others allow."""
    across, callouts = sorted(places, key=lambda name: places[name][0]), []
    left = np.clip(
        sum(places[name][0] < grid / 2 for name in across), len(across) - _MOST_A_SIDE, _MOST_A_SIDE
    )
    for names, x, anchor in ((across[:left], -1.5, "right"), (across[left:], grid + 0.5, "left")):
        names.sort(key=lambda name: places[name][1])
        steps = np.arange(len(names)) * (gap := (grid - 1) / (_MOST_A_SIDE - 1))
        lowest = np.array([places[name][1] for name in names]) - steps
        spread = (np.maximum.accumulate(lowest) + np.minimum.accumulate(lowest[::-1])[::-1]) / 2
        for name, y in zip(names, spread.clip(0, grid - 1 - gap * (len(names) - 1)) + steps, strict=True):
            text = {"text": plain(name), "font": {"size": 11}, "ax": x, "ay": y, "xanchor": anchor}
            line = {"showarrow": True, "arrowhead": 0, "arrowwidth": 0.7, "arrowcolor": RULE, "standoff": 7}
            callouts.append(
                {"x": places[name][0], "y": places[name][1], "axref": "x", "ayref": "y"} | text | line
            )
    return callouts


def signed(limit: float | None, unit: str = UNIT) -> dict[str, Any]:
    """Blue through white to red, white being zero. No limit gives each portrait its own."""
    title = unit if limit else "Share of own extreme"
    return {"colorscale": DIVERGING, "zmin": limit and -limit, "zmax": limit, "colorbar": {"title": title}}


def unsigned(unit: str, colorscale: Any) -> dict[str, Any]:
    return {"colorscale": colorscale, "colorbar": {"title": unit}}
