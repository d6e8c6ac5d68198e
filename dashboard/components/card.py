"""The card that every figure and result table sits in: title, n, caption and export."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import dash_bootstrap_components as dbc
import pandas as pd
from dash import dcc, html

from exprism.analysis.errors import Refusal
from exprism.dashboard.components.controls import field, toolbar
from exprism.dashboard.components.refusal import refusal_notice
from exprism.dashboard.components.saving_genes import save_from, saving_fields
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import badge, hint, menu
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import NARROWEST_MM, WIDEST_MM
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View

DrawFigure = Callable[[View], Figure]
FIGURES: dict[str, DrawFigure] = {}
"""By name, for the export routes, which draw a figure again from its address."""


def card(
    name: str,
    controls: Callable[[View], list[Any]] | None = None,
    body: Callable[[View, Figure], Any] | None = None,
) -> Callable[[DrawFigure], Callable[[View], html.Div]]:
    """Makes a section of a function that gives a `Figure`. `body` is shown in place of its plot.

    Exported recipes hold the figure's `name`, so it must never change.
    """

    def decorate(bare: DrawFigure) -> Callable[[View], html.Div]:
        if name in FIGURES:
            raise ValueError(f"two figures are named {name}")

        @wraps(bare)
        def draw(view: View) -> Figure:
            view.subject = ""
            figure = bare(view)
            return replace(figure, subject=view.subject) if view.subject else figure

        FIGURES[name] = draw

        @wraps(draw)
        def drawn(view: View) -> html.Figure:
            content = whole(view)
            view.flagged.update(cause.job.key for cause in view.causes())
            return content

        def whole(view: View) -> html.Figure:
            tools = toolbar(*controls(view)) if controls else None
            try:
                figure = draw(view)
            except Refusal as refusal:
                return html.Figure(
                    [html.Header(), tools, refusal_notice(view, refusal)], className="panel card-figure"
                )
            caution = view.caution()
            heading = [
                html.H2(figure.title),
                html.Span(figure.n, className="n"),
                html.Span(badge("Outdated", "doubt"), title=caution) if caution else None,
                *_menus(name, figure, bool(caution)),
            ]
            content: Any = body(view, figure) if body else graph(figure)
            parts = [
                html.Header(heading),
                tools,
                html.Div(content, className="section"),
                html.Figcaption(figure.caption),
            ]
            return html.Figure(parts, className="panel card-figure")

        return section(drawn)

    return decorate


def graph(figure: Figure) -> dict[str, Any]:
    assert figure.plot
    size = {"height": f"{figure.height}px"}
    if figure.width:
        size = {
            "height": "auto",
            "maxWidth": f"{figure.width}px",
            "aspectRatio": f"{figure.width} / {figure.height}",
        }
    return {
        "namespace": "exprism",
        "type": "Plot",
        "props": {"figure": figure.plot.for_screen(), "style": size},
    }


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
        return [_export_menu(name, figure, outdated)]
    form, title = save_genes.form(fields, figure=name, shown_genes=True), "Save as gene list"
    if figure.plot:
        return [
            _export_menu(
                name, figure, outdated, html.Strong(title), form, hint("All the genes of this figure.")
            )
        ]
    advice = hint("The genes that the table shows, after its filters and in its order.")
    return [menu(title, form, advice), _export_menu(name, figure, outdated)]


def _export_menu(name: str, figure: Figure, outdated: bool, *more: Any) -> html.Details:
    def button(label: str, attribute: str, value: str, style: str) -> html.Button:
        data: dict[str, Any] = {f"data-{attribute}": value}
        return html.Button(label, type="button", className=f"button {style}", **data)

    parts: list[Any] = []
    if figure.plot is not None:
        width = dbc.Input(type="number", value=figure.width_mm, min=NARROWEST_MM, max=WIDEST_MM, size="sm")
        presets = [button(f"{mm} mm", "width", str(mm), "quiet") for mm in (89, 183)]
        parts += [
            toolbar(field("Width (mm)", width), *presets),
            toolbar(*(button(kind.upper(), "export", kind, "primary") for kind in ("pdf", "svg", "png"))),
        ]
    parts.append(
        toolbar(
            button("Table (TSV)", "export", "tsv", "quiet"),
            button("Excel (xlsx)", "export", "xlsx", "quiet"),
            button("For a paper (zip)", "export", "zip", "quiet"),
        )
    )
    title = "Outdated " * outdated + f"{figure.title} {figure.subject}".strip()
    data: dict[str, Any] = {"data-figure": name, "data-title": title}
    return menu("Export", *parts, *more, **data)
