"""Controls. Those that take a `param` write it to the address; fields belong to an action's form."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from exprism.analysis.config import Config
from exprism.analysis.errors import Inapplicable
from exprism.analysis.workspace.storage.uploads import upload_limit
from exprism.dashboard.components.text import menu
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View, opaque

_MOST_CHIPS = 30


def toolbar(*controls: Any) -> html.Div:
    return html.Div(controls, className="toolbar")


def link(label: Any, address: str, style: str = "", current: bool = False) -> html.A:
    attributes: dict[str, Any] = {"data-link": "", "aria-current": "page" if current else "false"}
    return html.A(label, href=address, className=style, **attributes)


def go_button(
    label: Any, style: str = "button quiet", pressed: bool = False, **params: object
) -> html.Button:
    attributes: dict[str, Any] = {"data-go": json.dumps(params), "aria-pressed": str(pressed).lower()}
    return html.Button(label, type="button", className=style, **attributes)


def tabs(
    titles: Mapping[str, str],
    current: str,
    *at_the_end: Any,
    diagnostics: Collection[str] = (),
    address: Callable[[str], dict[str, str]] = lambda tab: {"tab": tab},
) -> html.Div:
    """The `diagnostics`, which only report on a model, are in a menu unless one of them is open."""
    buttons = {tab: go_button(title, "tab", tab == current, **address(tab)) for tab, title in titles.items()}
    folded = [buttons.pop(tab) for tab in diagnostics if tab != current]
    # A new key closes the menu once a tab is chosen from it.
    more = menu("Diagnostics", *folded, key=current) if folded else None
    return html.Div([*buttons.values(), *at_the_end, more], className="tabs", role="group")


def field(label: str, control: Any, help_text: str = "", **data: Any) -> html.Label:
    explanation = html.Small(help_text) if help_text else None
    return html.Label([html.Span(label), control, explanation], className="field", **data)


def select_field(label: str, name: str, options: Mapping[str, str], value: str, **data: Any) -> html.Label:
    entries: Any = [{"value": key, "label": text} for key, text in options.items()]
    return field(label, dbc.Select(options=entries, value=value, name=name, size="sm"), **data)


def text_field(label: str, name: str, value: str = "", placeholder: str = "", **data: Any) -> html.Label:
    box = dbc.Input(name=name, value=value, placeholder=placeholder, size="sm", autocomplete="off")
    return field(label, box, **data)


def number_field(label: str, name: str, value: float | None, placeholder: str) -> html.Label:
    shown = "" if value is None else f"{value:g}"
    return field(
        label,
        dbc.Input(name=name, type="number", step="any", value=shown, placeholder=placeholder, size="sm"),
    )


def tick_box(value: str, label: str, ticked: bool, key: str) -> html.Div:
    """A box keeps its first state, so another state gets another id and with it a new element."""
    data: dict[str, Any] = {"data-value": value}
    own = {"tick": opaque(f"{key} {value} {ticked}")}
    return html.Div(dbc.Checkbox(id=own, label=label, value=ticked), **data)


def tick_list(
    title: str,
    name: str,
    options: Mapping[str, str],
    ticked: Collection[str] = (),
    help_text: str = "",
    key: str = "",
) -> html.Div:
    """The form sends the ticked values as a list. `key` tells apart lists of one name on a page."""
    key = f"{key} {name} {list(ticked)} {list(options)}"
    data: dict[str, Any] = {"data-many": name}
    boxes = html.Div(
        [tick_box(value, label, value in ticked, key) for value, label in options.items()],
        className="tick-list",
        **data,
    )
    return html.Div(
        [html.Span(title), boxes, html.Small(help_text) if help_text else None], className="field whole-row"
    )


def submit(label: str, style: str = "primary", title: str = "", **fields: Any) -> html.Button:
    """`fields` are sent only when this is the button that was pressed. `title` names a bare symbol."""
    data: dict[str, Any] = {"data-fields": json.dumps(fields)}
    data |= {"title": title, "aria-label": title} if title else {}
    return html.Button(label, type="submit", className=f"button {style}", **data)


def select(label: str, param: str, options: Mapping[str, str], value: str, clears: str = "") -> html.Label:
    """`clears` names, with spaces between, the params that lose their meaning when this one changes."""
    data = {"data-param": param, "data-clears": clears, "data-label": label}
    return select_field(label, param, options, value, **data)


def label_select(
    label: str, param: str, labels: Iterable[str], value: str | None, none: str = "", clears: str = ""
) -> html.Label:
    """A choice among the user's own names, which the address holds by opaque id."""
    options = ({"-": none} if none else {}) | {opaque(name): name for name in labels}
    return select(label, param, options, "-" if value is None else opaque(value), clears)


def search_box(label: str, param: str, value: str, placeholder: str, clears: str = "") -> list[Any]:
    data = {"data-param": param, "data-clears": clears, "data-label": label}
    return [text_field(label, param, value, placeholder, **data), way_out("Find")]


def way_out(label: str) -> html.Button:
    """Leaving a text box is what changes the address. This is somewhere to leave it for."""
    return html.Button(label, type="button", className="button")


def required_grouping(view: View) -> Grouping:
    if grouping := view.grouping():
        return grouping
    raise Inapplicable(
        "This needs a variable that divides the samples into groups. Add one on the Samples page."
    )


def grouping_select(view: View, clears: str = "") -> html.Label | None:
    if not (grouping := view.grouping()):
        return None
    return label_select("Group by", "by", view.cohort.groupings, grouping.name, clears=clears)


def colour_select(view: View) -> html.Label | None:
    colour = view.colour()
    return (
        None if colour is None else label_select("Colour by", "by", view.cohort.samples.columns, colour.name)
    )


def chosen_chips(view: View, param: str, labels: Iterable[str]) -> list[str]:
    ids = view.get(param).split()
    return [label for label in labels if opaque(label) in ids] if ids else []


def chips(view: View, title: str, param: str, labels: list[str], clears: str = "") -> html.Div | None:
    """A button for each of the user's own names, which adds it to the choice or takes it out.

    Of very many, the first and the chosen have buttons, and the rest are added from a list.
    """
    chosen = {opaque(label) for label in chosen_chips(view, param, labels)}
    buttons, rest = [], {"-": "Add another…"}
    for i, label in enumerate(labels):
        toggled, pressed = " ".join(sorted(chosen ^ {opaque(label)})), opaque(label) in chosen
        if pressed or i < _MOST_CHIPS:
            changes = dict.fromkeys(clears.split(), "") | {param: toggled}
            buttons.append(go_button(label, "button quiet", pressed, **changes))
        else:
            rest[toggled] = label
    more = select(f"{title}: more", param, rest, "-", clears) if len(rest) > 1 else None
    return html.Div([html.Small(title), *buttons, more], className="chips") if labels else None


def drop_zone(
    name: str, title: str, help_text: str, many: bool = False, at_once: bool = False
) -> html.Button:
    """Uploads files and puts their ids in its form. With `at_once`, it then sends the form."""
    limit, too_large = upload_limit(Config.read())
    settings = {"name": name, "many": many, "atOnce": at_once, "limit": limit, "tooLarge": too_large}
    data: dict[str, Any] = {"data-upload": json.dumps(settings)}
    parts = [html.Strong(title), html.Small(help_text), html.Span(className="status"), html.Progress(max="1")]
    return html.Button(parts, type="button", className="drop-zone", **data)


def with_expiry(advice: str) -> str:
    """For a zone that takes new samples."""
    days = Config.read().keep_days
    return f"{advice} This server deletes them, and their results, after {days:g} days." if days else advice


def download_button(
    label: str, route: str, file_name: str, style: str = "quiet", **order: Any
) -> html.Button:
    """`order` goes to that route of `server/downloads.py`."""
    data: dict[str, Any] = {"data-download": json.dumps({"route": route, "name": file_name, "order": order})}
    return html.Button(label, type="button", className=f"button {style}", **data)
