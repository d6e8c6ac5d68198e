"""Every card's figure by name, drawn from an address with the edits that it holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from exprism.analysis.errors import NotFound
from exprism.dashboard.components.editor.applying import edited, identity
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.naming import opaque
from exprism.dashboard.framework.view import View

DrawFigure = Callable[[View], Figure]
FIGURES: dict[str, DrawFigure] = {}
"""By name, for exports, panels and recipes, which draw a figure again from its address."""
_UNEDITED: dict[str, DrawFigure] = {}


@dataclass(frozen=True)
class Drawing:
    name: str
    unedited: Figure
    edits: Edits
    variables: tuple[str, ...]
    """Those of the cohort whose groups it may show."""

    @cached_property
    def figure(self) -> Figure:
        return edited(self.unedited, self.edits) if self.unedited.plot else self.unedited


def edits_param(name: str) -> str:
    return f"edits-{opaque(name)}"


def register(name: str, draw: DrawFigure) -> None:
    if name in FIGURES:
        raise ValueError(f"two figures are named {name}")
    _UNEDITED[name], FIGURES[name] = draw, lambda view: drawing(view, name).figure


def drawing(view: View, name: str, **imposed: float) -> Drawing:
    """`imposed` takes the place of the size or font that the address has."""
    if name not in _UNEDITED:
        raise NotFound("There is no such figure.")
    edits = Edits.read(view.get(edits_param(name))).model_copy(update=imposed)
    view.subject, view.grouped, view.edits = "", [], edits
    try:
        figure = _UNEDITED[name](view)
    finally:
        view.edits = Edits()
    figure = replace(figure, subject=view.subject) if view.subject else figure
    edits = edits.about(identity(figure)) if figure.plot else edits
    return Drawing(name, figure, edits, tuple(dict.fromkeys(view.grouped)))
