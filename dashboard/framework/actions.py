"""Actions: what a button or a form changes in the store. `assets/actions.js` sends them to one callback."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, html

from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.view import View
from exprism.dashboard.server.access import current_store
from exprism.dashboard.server.refusals import explained

Fields = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """What the browser does next. It always redraws the page."""

    message: str = ""
    address: str = ""
    """Go here."""
    params: dict[str, str] = field(default_factory=dict)
    """Or change these parts of the address."""
    leave: bool = False
    """The address is not one of the dashboard's pages."""


class Action:
    """Use as a decorator. The function gets the view, and the form's fields with the fixed ones."""

    def __init__(self, run: Callable[[View, Fields], Outcome]) -> None:
        self.run = run
        self.name = registered_name(run)
        _ACTIONS[self.name] = self

    def button(self, label: str, style: str = "quiet", confirm: str = "", **fixed: Any) -> html.Button:
        return html.Button(label, type="button", className=f"button {style}", **self._data(confirm, fixed))

    def form(self, children: Any, style: str = "inline", **fixed: Any) -> html.Form:
        return html.Form(children, className=style, **self._data("", fixed))

    def _data(self, confirm: str, fixed: Fields) -> dict[str, Any]:
        return {"data-action": self.name, "data-fields": json.dumps(fixed), "data-confirm": confirm}


_ACTIONS: dict[str, Action] = {}


def register(app: Dash) -> None:
    @app.callback(
        Output("action-outcome", "data"), Input("action-request", "data"), prevent_initial_call=True
    )
    def act(request: dict[str, Any]) -> dict[str, Any]:
        try:
            view = View(current_store(), request["address"])
            outcome = asdict(_ACTIONS[request["name"]].run(view, request["fields"]))
        except Exception as error:
            outcome = {"error": explained(error, "an action")}
        return {**outcome, "sent": request["sent"]}

    app.clientside_callback(
        ClientsideFunction("exprism", "actionDone"),
        Input("action-outcome", "data"),
        prevent_initial_call=True,
    )
