"""Sections: the parts of a page that are redrawn on their own.

A section is a function from a `View` to components, and may hold other sections. It carries the parts of the
address that it read; `assets/sections.js` asks for it again when one of them changes.
"""

import json
import secrets
from collections.abc import Callable, Container
from contextvars import ContextVar
from functools import wraps
from typing import Any

from dash import MATCH, Dash, Input, Output, dcc, html
from dash.exceptions import PreventUpdate

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.store import Store
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.outdated import outdated_notice
from exprism.dashboard.components.refusal import refusal_notice
from exprism.dashboard.components.text import notice
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.static import with_static_parts
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.server.access import current_store
from exprism.dashboard.server.refusals import explained

Draw = Callable[[View], Any]
_SECTIONS: dict[str, Draw] = {}
_asked: ContextVar[tuple[View, Container[str]] | None] = ContextVar("asked", default=None)
"""The view that the browser asked for, and the sections within it that it already shows."""


def section(draw: Draw) -> Callable[[View], html.Div]:
    name = registered_name(draw)
    _SECTIONS[name] = draw

    @wraps(draw)
    def drawn(view: View) -> html.Div:
        return _holder(name, *_draw(name, view.nested()))

    return drawn


def later(drawn: Callable[[View], html.Div]) -> html.Div:
    """A section that the browser asks for once it is on the page, so that what is above it comes sooner."""
    name, asked = registered_name(drawn), _asked.get()
    return drawn(asked[0]) if asked and name in asked[1] else _holder(name, None, _state(None, {}))


def _holder(name: str, content: Any, state: str) -> html.Div:
    attributes: dict[str, Any] = {"data-section": name, "data-state": state}
    body = html.Div(content, id={"part": "body", "section": name}, className="section", **attributes)
    # Drawn again with no data, a Store would restore its last request, and so bring back the old view.
    request = dcc.Store(id={"part": "request", "section": name}, data={})
    return html.Div([request, body], className="section-holder", key=name)


def draw_section(name: str, store: Store, address: str, shown: Container[str] = ()) -> tuple[Any, str]:
    token = _asked.set((view := View(store, address, records={}), shown))
    try:
        return _draw(name, view)
    finally:
        _asked.reset(token)


def _draw(name: str, view: View) -> tuple[Any, str]:
    try:
        content = _SECTIONS[name](view)
        if (warning := outdated_notice(view, view.used)) is not None:
            content = [warning, *content] if isinstance(content, list) else [warning, content]
    except Pending as pending:
        content = job_panel(view.store, pending.job)
    except Refusal as refusal:
        content = refusal_notice(view, refusal)
    except Exception as error:
        content = notice(explained(error, "a page"), "bad")
    return content, _state(view.reads, view.pins)


def _state(reads: dict[str, str] | None, pins: dict[str, str]) -> str:
    return json.dumps({"reads": reads, "pins": pins, "drawn": secrets.token_hex(4)})


def register(app: Dash) -> None:
    @app.callback(
        Output({"part": "body", "section": MATCH}, "children"),
        Output({"part": "body", "section": MATCH}, "data-state"),
        Input({"part": "request", "section": MATCH}, "data"),
        prevent_initial_call=True,
    )
    def redraw(request: dict[str, Any]) -> tuple[Any, str]:
        if not request:  # A Store that is drawn again can send the empty data that it starts with.
            raise PreventUpdate
        shown = request.get("shown", ())
        content, state = draw_section(request["name"], current_store(), request["address"], shown)
        return with_static_parts(content), state
