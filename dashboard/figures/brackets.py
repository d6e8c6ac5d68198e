"""P-values over a box plot. They have a band of their own, so no range of the y axis cuts or crowds them."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import RULE, wrapped

_LINE, _ROW, _TICK, _LETTER = 15, 19, 4, 6.2
"""In pixels."""
_X_AXIS, _Y_AXIS, _LEAST_PLOT = 75, 62, 40


class Bracket(NamedTuple):
    left: int
    right: int
    """The boxes' places. With both the same, the label stands over that box."""
    label: str


def p_text(p: float, markup: bool = False) -> str:
    """To two digits, as 0.0031 or 3.1 × 10⁻⁷. In a plot the power is `markup`, which any font can draw."""
    if p >= 0.001:
        return "1" if p >= 0.995 else f"{p:#.2g}"
    digits, power = f"{p:.1e}".split("e-")
    if markup:
        return f"{digits}×10<sup>−{int(power)}</sup>"
    return f"{digits} × 10⁻{str(int(power)).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def _pixels(label: str) -> float:
    return _LETTER * len(re.sub("<[^>]*>", "", label))


def _rows(brackets: Sequence[Bracket], step: float) -> list[list[Bracket]]:
    """The shortest lowest. Those of a row overlap in neither line nor label."""

    def reach(each: Bracket) -> tuple[float, float]:
        half = max((each.right - each.left) / 2, (_pixels(each.label) + 6) / step / 2)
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


def add_brackets(
    plot: draw.Plot,
    heading: Sequence[str],
    brackets: Sequence[Bracket],
    width: float,
    height: Callable[[float], float],
) -> float:
    """Gives the pixels that they take, from which `height` gives the figure's.

    `heading` is a test's name and its result, which is markup.
    """
    boxes, room = len(plot.layout["xaxis"]["tickvals"]), max(width - _Y_AXIS, 60)
    step, widest = room / boxes, max((_pixels(each.label) for each in brackets), default=0)
    upright = widest + 4 > step and all(each.left == each.right for each in brackets)
    rows = [list(brackets)] if upright and brackets else _rows(brackets, step)
    row_height = widest + 4 if upright else _ROW
    text = ", ".join(heading)
    if _pixels(text) > room:
        text = "<br>".join([wrapped(heading[0], int(room / _LETTER)), *heading[1:]])
    band = len(rows) * row_height + (_LINE * (text.count("<br>") + 1) + 6 if heading else 2)
    whole = max(height(band) - _X_AXIS, band + _LEAST_PLOT)
    floor = 1 - band / whole
    plot.layout["yaxis"]["domain"] = [0, floor]
    plot.layout["xaxis"]["range"] = [-0.5, boxes - 0.5]
    if heading:
        plot.annotate(text=text, x=0.5, y=1, xref="paper", yref="paper", yanchor="top", borderpad=0)
    for level, row in enumerate(rows):
        foot = floor + level * row_height / whole
        for left, right, label in row:
            top = foot + _TICK * (left < right) / whole
            looks: dict[str, Any] = {"font": {"size": 11}, "borderpad": 0, "textangle": -90 * upright}
            plot.annotate(text=label, x=(left + right) / 2, y=top, yref="paper", yanchor="bottom", **looks)
            if left < right:
                path = f"M{left + 0.04},{foot:.5f}V{top:.5f}H{right - 0.04}V{foot:.5f}"
                line = {"color": RULE, "width": 1}
                shape = {"type": "path", "path": path, "xref": "x", "yref": "paper", "line": line}
                plot.layout.setdefault("shapes", []).append(shape)
    return band
