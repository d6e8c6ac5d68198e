"""P-values over a box plot. They have a band of their own, so no range of the y axis cuts or crowds them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exprism.analysis.stats.p_values import SMALLEST_P
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import FONT_PIXELS, RULE
from exprism.dashboard.figures.measuring import LINE, fitted, line_count, text_width

_FONT, _ROW, _TICK = 11, 20, 4
"""In pixels."""


class Bracket(NamedTuple):
    left: int
    right: int
    """The boxes' places. With both the same, the label stands over that box."""
    label: str


def p_text(p: float, markup: bool = False) -> str:
    """To two digits, as 0.0031 or 3.1 × 10⁻⁷. In a plot the power is `markup`, which any font can draw."""
    if p >= 0.001:
        return "1" if p >= 0.995 else f"{p:#.2g}"
    digits, power = f"{max(p, SMALLEST_P):.1e}".split("e-")
    if markup:
        return f"{digits}×10<sup>−{int(power)}</sup>"
    return f"{digits} × 10⁻{str(int(power)).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def _rows(brackets: Sequence[Bracket], step: float) -> list[list[Bracket]]:
    """The shortest lowest. Those of a row overlap in neither line nor label."""

    def reach(each: Bracket) -> tuple[float, float]:
        half = max((each.right - each.left) / 2, (text_width([each.label], _FONT) + 2) / step / 2)
        return (each.left + each.right) / 2 - half, (each.left + each.right) / 2 + half

    rows: list[list[Bracket]] = []
    for each in sorted(brackets, key=lambda each: (each.right - each.left, each.left)):
        low, high = reach(each)
        free = (
            row for row in rows if all(reach(other)[1] <= low or high <= reach(other)[0] for other in row)
        )
        if (row := next(free, None)) is None:
            rows.append(row := [])
        row.append(each)
    return rows


class Band(NamedTuple):
    """What stands over the boxes."""

    heading: str
    rows: list[list[Bracket]]
    row_height: float
    upright: bool

    @classmethod
    def of(cls, heading: Sequence[str], brackets: Sequence[Bracket], boxes: int, width: float) -> "Band":
        """`heading` is a test's name and then any result, as markup. `width` is the pixels of the boxes."""
        step, widest = width / boxes, text_width((each.label for each in brackets), _FONT)
        upright = widest + 4 > step and all(each.left == each.right for each in brackets)
        if text_width([text := ", ".join(heading)]) > width:
            text = "<br>".join([fitted(heading[0], width, 4) or heading[0], *heading[1:]])
        rows = [list(brackets)] if upright and brackets else _rows(brackets, step)
        return cls(text, rows, widest + 4 if upright else _ROW, upright)

    @property
    def height(self) -> float:
        heading = LINE * FONT_PIXELS * line_count([self.heading]) + 8 if self.heading else 0
        return len(self.rows) * self.row_height + heading

    def add_to(self, plot: draw.Plot, pixels: float) -> None:
        """`pixels` is the height of the boxes and the band together."""
        plot.layout["yaxis"]["domain"] = [0, floor := 1 - self.height / pixels]
        if self.heading:
            plot.annotate(
                text=self.heading, x=0.5, y=1, xref="paper", yref="paper", yanchor="top", borderpad=0
            )
        looks: dict[str, Any] = {"font": {"size": _FONT}, "borderpad": 0, "textangle": -90 * self.upright}
        for level, row in enumerate(self.rows):
            foot = floor + level * self.row_height / pixels
            for left, right, label in row:
                top = foot + _TICK * (left < right) / pixels
                plot.annotate(
                    text=label, x=(left + right) / 2, y=top, yref="paper", yanchor="bottom", **looks
                )
                if left < right:
                    path = f"M{left + 0.04},{foot:.5f}V{top:.5f}H{right - 0.04}V{foot:.5f}"
                    line = {"color": RULE, "width": 1}
                    shape = {"type": "path", "path": path, "xref": "x", "yref": "paper", "line": line}
                    plot.layout.setdefault("shapes", []).append(shape)
