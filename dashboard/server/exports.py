"""Routes behind a card's Export menu.

The server lays the figure out for print, the browser draws that as SVG, and the server makes the file.
"""

from functools import cached_property
from typing import Literal

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, Field, ValidationError

from exprism.analysis.errors import NotFound
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import NARROWEST_MM, WIDEST_MM, convert, print_layout
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.server.access import current_store
from exprism.dashboard.server.downloads import TableKind, table_file
from exprism.dashboard.server.refusals import answer_errors

routes = Blueprint("exports", __name__, url_prefix="/export")
answer_errors(routes)


class _Order(BaseModel):
    figure: str
    address: str
    width: float = Field(89, ge=NARROWEST_MM, le=WIDEST_MM)
    svg: str = ""
    kind: TableKind = "tsv"

    @cached_property
    def view(self) -> View:
        joiner = "&" if "?" in self.address else "?"
        return View(current_store(), f"{self.address}{joiner}export_width={int(self.width)}")

    def draw(self) -> Figure:
        if self.figure not in FIGURES:
            raise NotFound("There is no such figure.")
        return FIGURES[self.figure](self.view)


@routes.post("/table")
def table() -> Response:
    order = _Order.model_validate_json(request.get_data())
    rows = (figure := order.draw()).table.copy(deep=False)
    if figure.subject:
        rows.insert(rows.shape[1], "about", figure.subject, allow_duplicates=True)
    if caution := order.view.caution():
        rows.insert(rows.shape[1], "outdated", caution, allow_duplicates=True)
    return table_file(figure.title, rows, order.kind)


@routes.post("/layout")
def layout() -> Response:
    order = _Order.model_validate_json(request.get_data())
    plot = print_layout(order.draw(), order.width)
    if order.view.caution():
        middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
        plot.add_annotation(text="OUTDATED", font={"size": 36, "color": "#D55E00"}, opacity=0.5, **middle)
    return Response(plot.to_json(), mimetype="application/json")


@routes.post("/file/<any(svg, pdf, png):kind>")
def file(kind: Literal["svg", "pdf", "png"]) -> Response:
    headers = {"Content-Disposition": "attachment"}
    return Response(convert(request.get_data(), kind), mimetype="application/octet-stream", headers=headers)


@routes.post("/bundle")
def for_a_paper() -> Response:
    order = _Order.model_validate_json(request.get_data())
    return Response(
        bundle(order.view, order.figure, order.draw(), order.svg.encode()), mimetype="application/zip"
    )


@routes.errorhandler(Pending)
def not_ready(_: Pending) -> tuple[Response, int]:
    return jsonify(error="This figure’s job has not finished."), 409


@routes.errorhandler(ValidationError)
def malformed(_: ValidationError) -> tuple[Response, int]:
    return jsonify(error=f"Give a width from {NARROWEST_MM} to {WIDEST_MM} mm."), 400
