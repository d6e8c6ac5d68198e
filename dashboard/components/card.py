"""The card that every figure and result table sits in: title, n, caption, Edit, Pin and Export."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import pandas as pd
from dash import dcc, html

from exprism.analysis.errors import Refusal
from exprism.dashboard.components.controls import toolbar
from exprism.dashboard.components.drawing import FIGURES, DrawFigure, Drawing, drawing, edits_param, register
from exprism.dashboard.components.editor import form
from exprism.dashboard.components.export_menu import export_menu
from exprism.dashboard.components.pinning import pin_menu, update_button
from exprism.dashboard.components.refusal import refusal_notice
from exprism.dashboard.components.saving_genes import save_from, saving_fields
from exprism.dashboard.components.table import data_table, grids_in
from exprism.dashboard.components.text import badge, hint, menu
from exprism.dashboard.figures.captions import folded
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import PIXELS_PER_MM, pixels_per_mm
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View

_BODIES: dict[str, Callable[[View, Figure], Any] | None] = {}


def card(
    name: str,
    controls: Callable[[View], list[Any]] | None = None,
    body: Callable[[View, Figure], Any] | None = None,
) -> Callable[[DrawFigure], Callable[[View], html.Div]]:
    """Makes a section of a function that gives a `Figure`. `body` is shown in place of its plot.

    Exported recipes hold the figure's `name`, so it must never change.
    """

    def decorate(bare: DrawFigure) -> Callable[[View], html.Div]:
        register(name, bare)
        _BODIES[name] = body

        @wraps(bare)
        def drawn(view: View) -> html.Figure:
            content = whole(view)
            view.flagged.update(cause.job.key for cause in view.causes())
            return content

        def whole(view: View) -> html.Figure:
            tools = toolbar(*controls(view)) if controls else None
            try:
                made = drawing(view, name)
            except Refusal as refusal:
                return html.Figure(
                    [html.Header(), tools, refusal_notice(view, refusal)], className="panel card-figure"
                )
            figure, editing = made.figure, bool(made.figure.plot and made.edits.editor_open)
            content: Any = body(view, figure) if body and not editing else graph(figure)
            wide = bool(figure.least_width and not figure.to_scale)
            parts = [
                _header(view, made),
                tools,
                html.Div(
                    [content, form.editor(view, made)] if editing else content,
                    className=("editing" if editing else "section") + " scrolls" * wide,
                ),
                _caption(figure),
            ]
            data: dict[str, Any] = {"data-edits-param": edits_param(name), "data-edits": made.edits.written()}
            data |= {"data-reveal": name} if editing else {}
            return html.Figure(parts, className="panel card-figure", **data)

        return section(drawn)

    return decorate


def _header(view: View, made: Drawing) -> html.Header:
    figure, caution = made.figure, view.caution()
    actions: list[Any] = _menus(made.name, figure, bool(caution))
    if figure.plot:
        actions = [update_button(view, made.name), *form.buttons(made), pin_menu(view, made.name), *actions]
    return html.Header(
        [
            html.H2(figure.title),
            html.Span(figure.n, className="n"),
            html.Span(badge("Outdated", "doubt"), title=caution) if caution else None,
            html.Div(actions, className="card-actions"),
        ]
    )


def _caption(figure: Figure) -> html.Figcaption:
    shown, rest = folded(figure.caption)
    more = html.Details([html.Summary("More"), rest]) if rest else None
    return html.Figcaption([f"{shown} {figure.omission}".strip(), more])


def shown_rows(view: View, name: str, figure: Figure, rows: list[int]) -> pd.DataFrame:
    """Those that the card's grid has left, which may list them otherwise than the figure's table does."""
    body = _BODIES[name]
    grid = next(grids_in(body(view, figure) if body else None), None)
    if grid is None or max(rows, default=-1) >= len(grid.table):
        raise Refusal("This table has changed. Reload the page.")
    shown = grid.table.iloc[rows].reset_index(
        drop=grid.table.index.name not in figure.table, allow_duplicates=True
    )
    return shown.loc[:, shown.columns.isin(figure.table.columns)]


def graph(figure: Figure) -> dict[str, Any]:
    assert figure.plot
    if figure.to_scale:
        width = figure.width_mm * pixels_per_mm(figure.font_points)
        plot = replace(
            figure.plot, layout=figure.plot.layout | {"width": width, "height": width * figure.aspect}
        )
        widest = f"{figure.width_mm * PIXELS_PER_MM:.0f}px"
        return plot_box(plot, {"maxWidth": widest, "aspectRatio": f"1 / {figure.aspect}"})
    style = {"height": f"{figure.height}px"}
    if figure.width:
        shape = f"{figure.width} / {figure.height}"
        style = {"height": "auto", "maxWidth": f"{figure.width}px", "aspectRatio": shape}
    return plot_box(
        figure.plot, style | ({"minWidth": f"{figure.least_width}px"} if figure.least_width else {})
    )


def plot_box(plot: Plot, style: dict[str, str]) -> dict[str, Any]:
    """A plot fills its box. One with a size of its own is drawn at that size, and scaled to fit."""
    return {"namespace": "exprism", "type": "Plot", "props": {"figure": plot.for_screen(), "style": style}}


def plotly_loader() -> html.Div:
    """Dash fetches plotly.js for a graph of its own. Plots and exports wait for that.

    A table that stays keeps the grid's styles in the page: putting them back has the browser restyle it all.
    """
    table: Any = data_table(pd.DataFrame({"": [""]}), {"": ""})
    config: Any = {"showSendToCloud": False, "displayModeBar": False}
    return html.Div([dcc.Graph(config=config), table], hidden=True)


@Action
def save_genes(view: View, fields: Fields) -> Outcome:
    return Outcome(save_from(view, FIGURES[fields["figure"]](view), fields))


def _menus(name: str, figure: Figure, outdated: bool) -> list[html.Details]:
    """A table has saving in sight. The genes behind a plot are seldom wanted, so there it is an export."""
    if not (fields := saving_fields(figure)):
        return [export_menu(name, figure, outdated)]
    saving, title = save_genes.form(fields, figure=name, shown_genes=True), "Save as gene list"
    if figure.plot:
        return [
            export_menu(
                name, figure, outdated, html.Strong(title), saving, hint("All the genes of this figure.")
            )
        ]
    advice = hint("The genes that the table shows, after its filters and in its order.")
    return [menu(title, saving, advice), export_menu(name, figure, outdated)]
