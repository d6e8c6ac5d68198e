"""The form fields of a method's `Settings`."""

from collections.abc import Collection, Sequence
from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import html
from pydantic.fields import FieldInfo

from exprism.analysis.method import Settings
from exprism.dashboard.components.controls import field, select_field, text_field, tick_list

_NAMES_A_VARIABLE = ("time", "event", "strata")
_AUTOMATIC = "(automatic)"


def settings_fields(settings: Settings, variables: Sequence[str], fixed: Collection[str]) -> html.Div:
    """A field for each setting, but for the `fixed` ones that the page's own controls decide."""
    described = type(settings).model_fields
    fields = [
        _field(name, described[name], value, variables) for name, value in settings if name not in fixed
    ]
    return html.Div(fields, className="settings")


def typed_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """A select cannot hold an empty value, so it sends a stand-in."""
    return {name: "" if value == _AUTOMATIC else value for name, value in fields.items()}


def _field(name: str, info: FieldInfo, value: Any, variables: Sequence[str]) -> Any:
    title, help_text = info.title or name, info.description or ""
    if isinstance(value, tuple):
        return tick_list(title, name, {each: each for each in variables}, value, help_text)
    if isinstance(value, bool):
        return select_field(title, name, {"True": "Yes", "False": "No"}, str(value), help_text=help_text)
    if choices := ["", *variables] if name in _NAMES_A_VARIABLE else get_args(info.annotation):
        options = {choice or _AUTOMATIC: choice or "Automatic" for choice in choices}
        return select_field(title, name, options, value or _AUTOMATIC, help_text=help_text)
    if isinstance(value, str):
        return text_field(title, name, value, help_text=help_text)
    bounds = {
        side: getattr(rule, side) for rule in info.metadata for side in ("ge", "le") if hasattr(rule, side)
    }
    step = 1 if info.annotation is int else "any"
    box = dbc.Input(
        type="number",
        name=name,
        value=value,
        min=bounds.get("ge"),
        max=bounds.get("le"),
        step=step,
        size="sm",
    )
    return field(title, box, help_text)
