"""The Figure panels page: pinned figures, arranged as A, B, C and exported as one."""

from typing import Any

from dash import html
from pydantic import BaseModel, ValidationError

from exprism.analysis.core.variables import tidy_name
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.storage.figures import Panel, PanelFigure
from exprism.dashboard.components import pinning
from exprism.dashboard.components.card import plot_box
from exprism.dashboard.components.controls import (
    link,
    number_field,
    select,
    select_field,
    submit,
    text_field,
    toolbar,
)
from exprism.dashboard.components.drawing import edits_param
from exprism.dashboard.components.export_menu import PICTURES, export_buttons
from exprism.dashboard.components.panels import LETTER_PIXELS, Arranged, Placed, arranged
from exprism.dashboard.components.text import badge, empty_state, hint, menu, notice, panel, small_table
from exprism.dashboard.figures.printing import (
    PIXELS_PER_MM,
    SIZE_LIMITS,
    FontPoints,
    HeightMm,
    WidthMm,
    pixels_per_mm,
)
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page

_WIDTHS = {
    "12": "Whole",
    "9": "3/4",
    "8": "2/3",
    "7": "7/12",
    "6": "1/2",
    "5": "5/12",
    "4": "1/3",
    "3": "1/4",
}
_LETTERS = {"upper": "A, B, C", "lower": "a, b, c"}
_PAGE_MM = 247


class _Sizes(BaseModel):
    width: WidthMm = 183
    height: HeightMm | None = None
    font: FontPoints = 7

    @classmethod
    def typed(cls, fields: Fields) -> "_Sizes":
        try:
            return cls(**{name: fields[name] for name in cls.model_fields if fields.get(name)})
        except ValidationError:
            raise Refusal(SIZE_LIMITS) from None


@Action
def set_up(view: View, fields: Fields) -> Outcome:
    sizes, name = _Sizes.typed(fields), tidy_name(fields["figure_name"], "figure")
    view.store.figures.update(
        fields["figure"], name=name, width_mm=sizes.width, font_points=sizes.font, letters=fields["letters"]
    )
    return Outcome()


@Action
def resize(view: View, fields: Fields) -> Outcome:
    changes = {"columns": fields["columns"], "height_mm": _Sizes.typed(fields).height}
    view.store.figures.rearrange(
        fields["figure"],
        lambda panels: [
            Panel(**each.model_dump() | changes) if each.id == fields["panel"] else each for each in panels
        ],
    )
    return Outcome()


@Action
def move_up(view: View, fields: Fields) -> Outcome:
    def moved(panels: list[Panel]) -> list[Panel]:
        places = {each.id: place - 1.5 * (each.id == fields["panel"]) for place, each in enumerate(panels)}
        return sorted(panels, key=lambda each: places[each.id])

    view.store.figures.rearrange(fields["figure"], moved)
    return Outcome()


@Action
def unpin(view: View, fields: Fields) -> Outcome:
    view.store.figures.rearrange(
        fields["figure"], lambda panels: [p for p in panels if p.id != fields["panel"]]
    )
    return Outcome("Removed the panel.")


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.figures.remove(fields["figure"])
    return Outcome("Deleted the figure.", params={"figure": ""})


@section
def page(view: View) -> Any:
    if not (figures := {each.id: each for each in view.read(view.store.figures.all)}):
        advice = "Press Pin on any figure. Each becomes a panel here, with the edits that it has."
        return empty_state(
            "No panels yet",
            advice,
            link("Start at Summary", view.link("summary", cohort=view.get("cohort")), "button"),
        )
    figure = figures[view.choice("figure", figures, list(figures)[-1])]
    whole = arranged(view, figure)
    names = {id_: each.name for id_, each in figures.items()}
    tools = toolbar(
        select("Figure", "figure", names, figure.id) if len(names) > 1 else None,
        _settings(figure),
        delete.button("Delete", "danger", "Delete this figure? Its analyses stay.", figure=figure.id),
    )
    if not whole.panels:
        return [tools, hint("This figure has no panels. Press Pin on any figure.")]
    rows = [_row(figure, each) for each in whole.panels]
    name, *legend = whole.legend
    return [
        tools,
        _sheet(whole),
        panel("Panels", small_table(["", "Shows", "Size", ""], rows)),
        panel("Legend", html.P([html.Strong(name), " ", " ".join(legend)], className="methods")),
    ]


def _settings(figure: PanelFigure) -> html.Form:
    fields = [
        text_field("Name", "figure_name", figure.name),
        number_field("Width (mm)", "width", figure.width_mm, "183"),
        number_field("Font (pt)", "font", figure.font_points, "7"),
        select_field("Letters", "letters", _LETTERS, figure.letters),
        submit("Apply", "quiet"),
    ]
    return set_up.form(fields, figure=figure.id)


def _sheet(whole: Arranged) -> html.Figure:
    figure, height = whole.figure, whole.height
    letter_size = f"{100 * LETTER_PIXELS / figure.width_mm / pixels_per_mm(figure.font_points)}cqw"

    def placed(each: Placed) -> html.Div:
        across, down = 100 / figure.width_mm, 100 / height
        sides = {
            "left": each.x * across,
            "width": each.width * across,
            "top": each.y * down,
            "height": each.height * down,
        }
        content: Any = (
            plot_box(each.plot(), {"height": "100%"}) if each.figure else notice(each.problem, "doubt")
        )
        letter = html.B(each.letter, style={"fontSize": letter_size})
        return html.Div([letter, content], style={side: f"{share}%" for side, share in sides.items()})

    outdated = any(each.view.caution() for each in whole.panels)
    data: dict[str, Any] = {"data-panels": figure.id, "data-title": "Outdated " * outdated + figure.name}
    exports = menu(
        "Export",
        toolbar(*export_buttons(PICTURES, "primary")),
        toolbar(*export_buttons({"zip": "For a paper (zip)"}, "quiet")),
        **data,
    )
    header = [
        html.H2(figure.name),
        html.Span(f"{figure.width_mm:g} × {height:.0f} mm", className="n"),
        badge(f"Higher than a page of {_PAGE_MM} mm", "doubt") if height > _PAGE_MM else None,
        html.Div(exports, className="card-actions"),
    ]
    style = {
        "maxWidth": f"{figure.width_mm * PIXELS_PER_MM}px",
        "aspectRatio": f"{figure.width_mm} / {height}",
    }
    sheet = html.Div([placed(each) for each in whole.panels], className="panel-sheet", style=style)
    return html.Figure([html.Header(header), sheet], className="panel card-figure")


def _row(figure: PanelFigure, placed: Placed) -> list[Any]:
    pinned, which = placed.panel, {"figure": figure.id, "panel": placed.panel.id}
    shows: Any = placed.problem
    if placed.figure:
        shows = [placed.figure.title, html.Small(f"{placed.view.record.name} · {placed.figure.n}")]
    size = [
        select_field(f"Width of {placed.letter}", "columns", _WIDTHS, str(pinned.columns)),
        number_field(f"Height of {placed.letter} (mm)", "height", pinned.height_mm, f"{placed.height:.0f}"),
    ]
    source, param = placed.view.elsewhere(pinned.address), edits_param(pinned.card)
    editing = {param: Edits.read(source.get(param)).written(editor_open=True), pinning.PARAM: pinned.id}
    buttons = toolbar(
        move_up.button("Move up", **which) if pinned != figure.panels[0] else None,
        link("Edit", source.address_with(**editing), "button"),
        unpin.button("Remove", "danger", **which),
    )
    return [html.Strong(placed.letter), shows, resize.form(size, "at-once", **which), buttons]


PAGE = Page(
    path="panels",
    title="Figure panels",
    question="Arrange pinned figures as panels, and export them as one.",
    draw=page,
    icon="panels",
    group="Foot",
    order=115,
    needs_cohort=False,
)
