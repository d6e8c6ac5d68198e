"""A figure with all that a card and an export need, and the one look that figures share."""

import html
import re
import textwrap
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sequential

from exprism.dashboard.figures.draw import Plot, Trace

# Okabe and Ito's colours, then some of Paul Tol's: they stay apart under the common colour blindnesses.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#7A5CC7", "#999933", "#A8385F", "#44AA99", "#8C6239", "#DDCC77",
)  # fmt: skip
NEUTRAL = "#9AA1AC"
INK = "#1B2230"
RULE = "#7C8594"
FONT_PIXELS, FONT_POINTS = 12, 7
SEQUENTIAL = sequential.Viridis
DOTTED = {"color": RULE, "width": 1, "dash": "dot"}
NO_GROUP = "unlabelled"
_MOST_TICKS, _MOST_LINES = 7, 5


@dataclass(frozen=True)
class Figure:
    title: str
    n: str
    caption: str
    """How to read it, and what its control shows."""
    table: pd.DataFrame
    plot: Plot | None = None
    height: int = 380
    """On screen, in pixels."""
    aspect: float = 0.8
    """In an export: height over width."""
    width_mm: float = 89
    """The export width on offer first."""
    width: int | None = None
    """On screen, for a figure that keeps its shape. Others fill their card."""
    methods: str = ""
    """For a figure that is worked out on its page, and so has no job to say how."""
    subject: str = ""
    """The new sample that it shows, with its verdict. Away from the page, nothing else says so."""
    genes: pd.Series | None = None
    """The identifiers of those that it shows, to save as a list, where they are not just its table's."""
    heading: str = ""
    """The title that its user wants drawn in it."""
    omission: str = ""
    """What its user has hidden."""
    font_points: float = FONT_POINTS
    least_width: int = 0
    """In pixels. On a narrower screen it scrolls, as its parts would run into each other."""
    to_scale: bool = False
    """Whether the screen shows it as it will print."""

    def __post_init__(self) -> None:
        if self.plot and self.plot.remark not in self.caption:
            object.__setattr__(self, "caption", f"{self.caption} {self.plot.remark}")

    @property
    def legend(self) -> str:
        """The caption away from the screen, where there is nothing to click."""
        caption = re.sub(r"\s*\bClick [^.]*\.", "", f"{self.caption} {self.omission}").strip()
        return f"{self.subject}. {caption}" if self.subject else caption


def plain(text: object) -> str:
    """Users' text for a plot, which would otherwise read tags in it."""
    return html.escape(str(text), quote=False)


def plain_all(texts: Iterable[object]) -> list[str]:
    return [plain(text) for text in texts]


def shortened(text: object, line: int = 24) -> str:
    """Users' text for a plot. The browser wraps it, so it is whole unless five such lines cannot hold it."""
    return plain(_cut(str(text), _MOST_LINES * line))


def wrapped(text: str, width: int, lines: int = _MOST_LINES) -> str:
    """The same for text that the browser does not wrap, such as a hover label."""
    return "<br>".join(plain_all(textwrap.wrap(_cut(text, width * lines), width)))


def _cut(text: str, most: int) -> str:
    """A checksum keeps apart names that differ only in what is cut."""
    return text if len(text) <= most else f"{text[: most - 7]}… #{zlib.crc32(text.encode()) % 16**4:04x}"


def group_colour(position: int) -> str:
    """By the group's place among its variable's groups, so that it has one colour on every page."""
    return PALETTE[position] if position < len(PALETTE) else NEUTRAL


def log_axis(title: str, values: Any) -> dict[str, Any]:
    """With a few round numbers. Plotly's own run into each other, or are bare digits that read as values."""
    low, high = np.clip([np.min(values), np.max(values)], 1e-30, 1e30)
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    if high > 8 * low:
        ladders = [np.outer(powers, (1, 2, 5)).ravel(), powers, powers[:: len(powers) // _MOST_TICKS + 1]]
    else:
        steps = np.outer(powers[0] * np.array([0.01, 0.1, 1, 10]), (1, 2, 5)).ravel()
        ladders = [step * np.arange(np.floor(low / step), high / step + 1) for step in steps]
    ticks = next(each for each in ladders if ((each >= low) & (each <= high)).sum() <= _MOST_TICKS)
    ticks = ticks[ticks > 0]
    return {"title": title, "type": "log", "tickvals": ticks, "ticktext": [f"{tick:,.10g}" for tick in ticks]}


def template(font_family: str, background: str) -> dict[str, Any]:
    axis = {
        "automargin": True,
        # The margin makes room. To hide such labels instead, Plotly restyles each one at every pass.
        "ticklabeloverflow": "allow",
        "showline": True,
        "linecolor": RULE,
        "ticks": "outside",
        "ticklen": 4,
        "tickcolor": RULE,
        "showgrid": False,
        "zeroline": False,
        "zerolinecolor": "rgba(128,136,150,0.45)",
        "title": {"standoff": 7, "font": {"size": FONT_PIXELS}},
    }
    title = {"side": "right", "font": {"size": FONT_PIXELS}}
    bar = {"thickness": 10, "outlinewidth": 0, "xpad": 6, "ypad": 0, "title": title}
    return {
        "layout": {
            "font": {"family": font_family, "size": FONT_PIXELS, "color": INK},
            "paper_bgcolor": background,
            "plot_bgcolor": background,
            "margin": dict.fromkeys("lrtb", 8),
            "xaxis": axis,
            "yaxis": axis,
            "legend": {"title": {"font": {"size": FONT_PIXELS}}, "tracegroupgap": 0},
            "legend2": {"title": {"font": {"size": FONT_PIXELS}}},
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"color": "#FFFFFF"}},
            "annotationdefaults": {"showarrow": False},
        },
        "data": {
            "heatmap": [{"colorbar": bar}],
            "scatter": [{"marker": {"size": 6.5, "colorbar": bar}, "line": {"width": 1.1}}],
            "box": [{"marker": {"size": 3.6}, "line": {"width": 1.2}}],
            "bar": [{"marker": {"line": {"width": 0}}}],
        },
    }


_SCREEN = template("Inter, system-ui, sans-serif", "rgba(0,0,0,0)")


def plot(traces: Iterable[Trace], click: dict[str, Any] | None = None, **layout: Any) -> Plot:
    """`click` is the change of address that a click makes; None stands for the point's customdata."""
    return Plot(list(traces), layout, _SCREEN, click)
