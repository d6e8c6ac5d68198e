"""The editor that opens inside a card."""

from typing import Any

from dash import html
from pydantic import ValidationError

from exprism.analysis.errors import Refusal
from exprism.dashboard.components.controls import (
    go_button,
    number_field,
    select_field,
    submit,
    text_field,
    toolbar,
)
from exprism.dashboard.components.drawing import Drawing, drawing, edits_param
from exprism.dashboard.components.editor import groups
from exprism.dashboard.components.editor.applying import has_scale, own_titles
from exprism.dashboard.components.text import hint
from exprism.dashboard.figures.printing import SIZE_LIMITS
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.edits import LONGEST_TEXT, Edits
from exprism.dashboard.framework.naming import opaque
from exprism.dashboard.framework.view import View

_PARTS = {"xaxis": "X axis", "yaxis": "Y axis", "legend": "Legend"}
_PLACES = {"usual": "As it comes", "right": "Right", "top": "Above", "bottom": "Below", "none": "Hidden"}
_SIZES = ("width", "height", "font")


def _going(drawn: Drawing, label: str, style: str, edits: str, pressed: bool = False) -> html.Button:
    return go_button(label, style, pressed, **{edits_param(drawn.name): edits})


def buttons(drawn: Drawing) -> list[html.Button]:
    """For the card's header."""
    edits = drawn.edits
    edit = _going(
        drawn, "Edit", "card-action", edits.written(editor_open=not edits.editor_open), edits.editor_open
    )
    return [
        *[_going(drawn, "Reset zoom", "card-action", edits.written(ranges={}))] * bool(edits.ranges),
        edit,
    ]


def editor(view: View, drawn: Drawing) -> html.Form:
    figure, edits, plot = drawn.unedited, drawn.edits, drawn.unedited.plot
    assert plot
    lines: list[Any] = [toolbar(text_field("Title in the figure", "title", edits.title, "none"))]
    for part, own in own_titles(plot).items():
        line = [text_field(f"{_PARTS[part]} title", part, edits.titles.get(part, own))]
        if part == "legend":
            line.append(select_field("Legend", "place", _PLACES, edits.legend or "usual"))
        elif has_scale(plot, part):
            limits = zip(("from", "to"), edits.ranges.get(part, (None, None)), strict=True)
            line += [
                number_field(f"{part[0].upper()} {end}", f"{part}-{end}", at, "auto") for end, at in limits
            ]
        lines.append(toolbar(*line))
    lines += [
        toolbar(text_field(f"Name for {name}", f"name-{opaque(name)}", edits.name_of(name)))
        for name in plot.variables
    ]
    lines += [
        toolbar(
            number_field("Width (mm)", "width", edits.width, f"{figure.width_mm:g}"),
            number_field("Height (mm)", "height", edits.height, "auto"),
            number_field("Font (pt)", "font", edits.font, f"{figure.font_points:g}"),
        ),
        hint("With a size or font size, the figure is shown as it will print."),
    ]
    ends = toolbar(
        submit("Apply"),
        _going(drawn, "Reset", "button quiet", Edits(editor_open=True).written()),
        _going(drawn, "Close", "button quiet", edits.written(editor_open=False)),
    )
    # Enter presses a form's first button, which must not be one that moves a group.
    return apply.form([ends, *lines, groups.rows(view, drawn)], "editor", figure=drawn.name)


@Action
def apply(view: View, fields: Fields) -> Outcome:
    drawn = drawing(view, fields["figure"])
    assert drawn.unedited.plot
    own = own_titles(drawn.unedited.plot)
    names = {name: fields.get(f"name-{opaque(name)}", name) for name in drawn.unedited.plot.variables}
    typed = {
        "names": {opaque(name): text for name, text in names.items() if text != name},
        "title": fields["title"],
        "titles": {part: fields[part] for part in own if fields.get(part, own[part]).strip() != own[part]},
        "ranges": _ranges(drawn, fields),
        "legend": fields.get("place", "").replace("usual", ""),
        **{size: fields[size] or None for size in _SIZES},
    }
    edits = _checked(drawn.edits, typed)
    changes, params = groups.changes(view, drawn, fields)
    return Outcome(params=params | {edits_param(drawn.name): _checked(edits, changes).written()})


def _ranges(drawn: Drawing, fields: Fields) -> dict[str, tuple[float | None, float | None]]:
    """A zoom stays on the axes that have no fields."""
    assert drawn.unedited.plot
    ranges = dict(drawn.edits.ranges)
    for axis in (name for name in _PARTS if f"{name}-from" in fields):
        start, end = (float(text) if (text := fields[f"{axis}-{each}"]) else None for each in ("from", "to"))
        if start is not None and start == end:
            raise Refusal(f"The {_PARTS[axis]} must start and end at different values.")
        logarithmic = drawn.unedited.plot.layout.get(axis, {}).get("type") == "log"
        if logarithmic and any(each is not None and each <= 0 for each in (start, end)):
            raise Refusal(f"The {_PARTS[axis]} is logarithmic, so its limits must be above 0.")
        ranges[axis] = start, end
    return {axis: ends for axis, ends in ranges.items() if ends != (None, None)}


def _checked(edits: Edits, changes: dict[str, Any]) -> Edits:
    try:
        return Edits.model_validate(edits.model_dump() | changes)
    except ValidationError as error:
        if error.errors()[0]["loc"][0] in _SIZES:
            raise Refusal(SIZE_LIMITS) from None
        raise Refusal(f"A title can have {LONGEST_TEXT} characters at most.") from None
