"""Routes behind a card's Export menu.

The server lays the figure out for print, the browser draws that as SVG, and the server makes the file.
"""

from dataclasses import replace
from functools import cached_property

from flask import Blueprint, Response, jsonify, request
from plotly.io.json import to_json_plotly
from pydantic import BaseModel, NonNegativeInt, ValidationError

from exprism.dashboard.components.card import shown_rows
from exprism.dashboard.components.drawing import drawing
from exprism.dashboard.components.panels import Arranged, arranged
from exprism.dashboard.exports.bundle import bundle, panels_bundle
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import (
    NARROWEST_MM,
    WIDEST_MM,
    Picture,
    WidthMm,
    convert,
    print_layout,
)
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.server.access import current_store
from exprism.dashboard.server.downloads import TableKind, table_file
from exprism.dashboard.server.refusals import answer_errors

routes = Blueprint("exports", __name__, url_prefix="/export")
answer_errors(routes)


class _Order(BaseModel):
    figure: str = ""
    """A card's name."""
    panels: str = ""
    """Or the id of a figure of several panels."""
    address: str = ""
    width: WidthMm = 89
    svg: str = ""
    kind: TableKind = "tsv"
    rows: list[NonNegativeInt] | None = None
    """Those that a table shows, once it has been sorted or filtered."""

    @cached_property
    def view(self) -> View:
        return View(current_store(), "").elsewhere(self.address, self.width)

    def draw(self) -> Figure:
        return drawing(self.view, self.figure).figure

    def arrange(self) -> Arranged:
        return arranged(self.view, self.view.store.figures.get(self.panels))


def _order() -> _Order:
    return _Order.model_validate_json(request.get_data())


@routes.post("/table")
def table() -> Response:
    rows = (figure := (order := _order()).draw()).table.copy(deep=False)
    if order.rows is not None:
        rows = shown_rows(order.view, order.figure, figure, order.rows)
    if figure.subject:
        rows.insert(rows.shape[1], "about", figure.subject, allow_duplicates=True)
    if caution := order.view.caution():
        rows.insert(rows.shape[1], "outdated", caution, allow_duplicates=True)
    return table_file(figure.title, rows, order.kind)


@routes.post("/layout")
def layout() -> Response:
    plot = print_layout((order := _order()).draw(), order.width, bool(order.view.caution()))
    return Response(plot.to_json(), mimetype="application/json")


@routes.post("/panels")
def panels() -> Response:
    return Response(to_json_plotly(_order().arrange().for_browser()), mimetype="application/json")


@routes.post("/file/<any(svg, pdf, png):kind>")
def file(kind: Picture) -> Response:
    content, headers = (
        convert((order := _order()).svg.encode(), kind, order.width),
        {"Content-Disposition": "attachment"},
    )
    return Response(content, mimetype="application/octet-stream", headers=headers)


@routes.post("/bundle")
def for_a_paper() -> Response:
    if (order := _order()).panels:
        content = panels_bundle(order.arrange(), order.svg.encode())
    else:
        content = bundle(
            order.view, order.figure, replace(order.draw(), width_mm=order.width), order.svg.encode()
        )
    return Response(content, mimetype="application/zip")


@routes.errorhandler(Pending)
def not_ready(_: Pending) -> tuple[Response, int]:
    return jsonify(error="This figure’s job has not finished."), 409


@routes.errorhandler(ValidationError)
def malformed(_: ValidationError) -> tuple[Response, int]:
    return jsonify(error=f"Give a width from {NARROWEST_MM} to {WIDEST_MM} mm."), 400
