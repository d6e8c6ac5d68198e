"""The editor's list of groups. Those of a sample variable keep their order and colours with the cohort."""

from collections.abc import Mapping
from typing import Any

import dash_bootstrap_components as dbc
from dash import html
from pydantic import TypeAdapter

from exprism.analysis.core import variables
from exprism.analysis.core.design import Colour
from exprism.analysis.errors import Refusal
from exprism.dashboard.components.controls import submit, tick_box
from exprism.dashboard.components.drawing import Drawing
from exprism.dashboard.components.editing import editor
from exprism.dashboard.components.editor.entries import as_typed, can_hide, entries_of
from exprism.dashboard.components.text import hint
from exprism.dashboard.figures.draw import Entry
from exprism.dashboard.figures.figure import NO_GROUP, shortened
from exprism.dashboard.framework import arrangement
from exprism.dashboard.framework.actions import Fields
from exprism.dashboard.framework.naming import opaque
from exprism.dashboard.framework.view import View

_COLOUR = TypeAdapter(Colour)


def _entries(drawn: Drawing) -> dict[str, Entry]:
    assert drawn.figure.plot
    return {opaque(entry.label): entry for entry in entries_of(drawn.figure.plot)}


def _variable(view: View, drawn: Drawing) -> tuple[str, dict[str, str]]:
    """The one whose groups the entries are, if any, and each such entry's group by its id."""
    for name in drawn.variables:
        if not variables.is_measurement(view.cohort.samples[name]):
            colours = view.groups(name).colours
            groups = {text: group for group in colours for text in (as_typed(shortened(group)), group)}
            entries = _entries(drawn).items()
            if found := {id_: groups[each.label] for id_, each in entries if each.label in groups}:
                return name, found
    return "", {}


def colour_box(id_: str, label: str, colour: str) -> html.Label:
    kind: Any = "color"
    box = dbc.Input(type=kind, name=f"colour-{id_}", value=colour.lower(), size="sm")
    return html.Label([html.Span(f"Colour of {label}", className="visually-hidden"), box])


def typed_colour(fields: Fields, id_: str) -> str:
    """Blank where the form had no such box."""
    return _COLOUR.validate_python(fields[key]) if (key := f"colour-{id_}") in fields else ""


def rows(view: View, drawn: Drawing) -> html.Div | None:
    assert drawn.figure.plot
    if not (entries := _entries(drawn)):
        return None
    name, hides = _variable(view, drawn)[0], can_hide(drawn.figure.plot)
    lines = []
    for place, (id_, entry) in enumerate(entries.items()):
        settled = entry.label == NO_GROUP
        earlier = submit("↑", "quiet", title=f"Move {entry.label} up", earlier=id_)
        lines += [
            colour_box(id_, entry.label, entry.colour) if entry.colour and not settled else html.Span(),
            tick_box(id_, entry.label, entry.shown, f"{drawn.name} {entries}") if hides else entry.label,
            earlier if place and not settled else html.Span(),
        ]
    where = "this figure"
    if name:
        owned = view.record.owner == view.store.owner
        where = "the cohort, for every figure" if owned else "the address, as the cohort is not yours"
    data: dict[str, Any] = {"data-many": "shown"}
    return html.Div(
        [
            html.Span(f"Groups of {name}" if name else "Groups"),
            html.Div([html.Div(each) for each in lines], className="entries", **data),
            hint(f"Order and colours are kept with {where}."),
        ],
        className="field",
    )


def changes(view: View, drawn: Drawing, fields: Fields) -> tuple[dict[str, Any], dict[str, str]]:
    """To the figure's edits, and to the rest of the address. What belongs with the cohort is saved there."""
    assert drawn.figure.plot
    if not (entries := _entries(drawn)):
        return {}, {}
    edits, order = dict[str, Any](), list(entries)
    if can_hide(drawn.figure.plot):
        if not set(fields["shown"]) & set(entries):
            raise Refusal("Leave at least one group ticked.")
        flipped = {id_ for id_, entry in entries.items() if entry.shown != (id_ in fields["shown"])}
        edits["toggled"] = sorted(flipped ^ set(drawn.edits.toggled))
    if fields.get("earlier") in order[1:]:
        order.insert(order.index(fields["earlier"]) - 1, order.pop(order.index(fields["earlier"])))
    typed = {id_: typed_colour(fields, id_) for id_ in order}
    recoloured = {id_: own for id_, own in typed.items() if own not in ("", entries[id_].colour.upper())}
    name, groups = _variable(view, drawn)
    edits["colours"] = drawn.edits.colours | {id_: c for id_, c in recoloured.items() if id_ not in groups}
    if not name:
        return edits | ({} if order == list(entries) else {"order": order}), {}
    # A figure may show only some of the groups. They change places among themselves.
    usual, moved = view.groups(name).colours, (groups[id_] for id_ in order if id_ in groups)
    arranged = [next(moved) if group in groups.values() else group for group in usual]
    colours = {group: usual[group] for group in arranged}
    colours |= {groups[id_]: colour for id_, colour in recoloured.items() if id_ in groups}
    return edits, {} if list(colours.items()) == list(usual.items()) else arrange(view, name, colours)


def arrange(view: View, name: str, colours: Mapping[str, str]) -> dict[str, str]:
    """Keep this order and these colours. Gives the change of address that goes with it."""
    if owned := view.record.owner == view.store.owner:
        editor(view).arrange(name, colours)
    return {
        arrangement.PARAM: arrangement.written(view.get(arrangement.PARAM), name, {} if owned else colours)
    }
