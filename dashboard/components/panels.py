"""Drawing the panels of a figure, and giving each its place."""

from dataclasses import dataclass, replace
from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.storage.figures import COLUMNS, Panel, PanelFigure
from exprism.dashboard.components.drawing import drawing
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import FONT_POINTS, INK, Figure
from exprism.dashboard.figures.printing import FONT_FAMILY, LOWEST_MM, pixels_per_mm, printed_plot
from exprism.dashboard.framework.view import Pending, View

GAP_MM = 3
LETTER_PIXELS, _ABOVE_PIXELS = 15, 16
_EMPTY_MM = 30
_TIGHTEST, _LOOSEST = 0.7, 1.3
"""The shares of its usual height that a panel can do with."""


@dataclass(frozen=True)
class Placed:
    """In millimetres from the top left corner. The letter stands just above."""

    letter: str
    panel: Panel
    view: View
    figure: Figure | None
    problem: str
    """Why there is no figure."""
    width: float
    height: float
    x: float = 0
    y: float = 0

    def required_figure(self) -> Figure:
        if self.figure is None:
            raise Refusal(f"Panel {self.letter} cannot be drawn. {self.problem}")
        return self.figure

    def plot(self) -> Plot:
        sized = replace(self.required_figure(), aspect=self.height / self.width, to_scale=True)
        return printed_plot(sized, self.width, bool(self.view.caution()))


@dataclass(frozen=True)
class Arranged:
    figure: PanelFigure
    panels: list[Placed]

    @property
    def height(self) -> float:
        return max((each.y + each.height for each in self.panels), default=0)

    @property
    def legend(self) -> list[str]:
        """The figure's name, and then a paragraph for each panel."""
        parts = [
            f"({each.letter}) {drawn.title} ({drawn.n}). {drawn.legend} {each.view.caution()}".strip()
            for each in self.panels
            if (drawn := each.figure)
        ]
        return [f"{self.figure.name.rstrip('.')}.", *parts]

    def for_browser(self) -> dict[str, Any]:
        """In pixels, as `assets/exports.js` puts it together."""
        scale = pixels_per_mm(self.figure.font_points)
        plots = [
            {"letter": each.letter, "x": each.x * scale, "y": each.y * scale, "figure": each.plot()}
            for each in self.panels
        ]
        size = {"width": self.figure.width_mm * scale, "height": self.height * scale}
        font = {"font-family": FONT_FAMILY, "font-size": LETTER_PIXELS, "font-weight": 700, "fill": INK}
        return {**size, "millimetres": self.figure.width_mm, "font": font, "plots": plots}


def arranged(view: View, figure: PanelFigure) -> Arranged:
    """In rows. A panel for which a row has no width left goes under a short one, if there is room."""
    above = _ABOVE_PIXELS / pixels_per_mm(figure.font_points)

    def height_of(stack: list[Placed]) -> float:
        return sum(above + each.height + GAP_MM for each in stack)

    def flexible(stack: list[Placed]) -> float:
        return sum(each.height for each in stack if not each.panel.height_mm)

    def row_height(row: list[list[Placed]]) -> float:
        given = [stack for stack in row if stack[-1].panel.height_mm]
        return max(map(height_of, given or row))

    rows: list[list[list[Placed]]] = []
    for letter, panel in figure.lettered.items():
        new, row = _drawn(view, figure, letter, panel), rows[-1] if rows else []
        roomy = [
            stack
            for stack in row
            if stack[0].panel.columns >= panel.columns
            and height_of([*stack, new]) - (1 - _TIGHTEST) * flexible([*stack, new]) <= row_height(row)
        ]
        if row and sum(stack[0].panel.columns for stack in row) + panel.columns <= COLUMNS:
            row.append([new])
        elif roomy:
            roomy[0].append(new)
        else:
            rows.append([[new]])
    placed, top = [], 0.0
    for row in rows:
        x, height = 0.0, row_height([stack for stack in row if len(stack) == 1] or row)
        for stack in row:
            y, stretch = top, min(1 + (height - height_of(stack)) / (flexible(stack) or 1), _LOOSEST)
            for each in stack:
                fitted = each.height * (1 if each.panel.height_mm else stretch)
                fitted = min(fitted, each.height) if _keeps_shape(each.figure) else fitted
                placed.append(replace(each, x=x, y=y + above, height=max(fitted, LOWEST_MM)))
                y += height_of(placed[-1:])
            x += stack[0].width + GAP_MM
        top = max(each.y + each.height for each in placed) + GAP_MM
    return Arranged(figure, [_at_its_size(each) for each in sorted(placed, key=lambda each: each.letter)])


def _at_its_size(placed: Placed) -> Placed:
    """Drawn again, as brackets and annotation bars are laid out for a height."""
    if not placed.figure:
        return placed
    size = {"width": placed.width, "height": placed.height, "font": placed.figure.font_points}
    return replace(placed, figure=drawing(placed.view, placed.panel.card, **size).figure)


def _keeps_shape(figure: Figure | None) -> bool:
    return bool(figure and figure.width)


def _drawn(view: View, whole: PanelFigure, letter: str, panel: Panel) -> Placed:
    width = (whole.width_mm + GAP_MM) * panel.columns / COLUMNS - GAP_MM
    own = view.elsewhere(panel.address, width_mm=width)
    try:
        made = drawing(own, panel.card)
    except (Refusal, Pending) as error:
        problem = str(error) if isinstance(error, Refusal) else "Its job has not finished."
        return Placed(letter, panel, own, None, problem, width, panel.height_mm or _EMPTY_MM)
    figure = replace(made.figure, font_points=whole.font_points)
    # Rows of labels need their height however narrow the panel is.
    usual = figure.aspect * (
        width if _keeps_shape(figure) else figure.width_mm * whole.font_points / FONT_POINTS
    )
    return Placed(letter, panel, own, figure, "", width, panel.height_mm or made.edits.height or usual)
