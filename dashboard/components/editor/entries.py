"""Hiding, recolouring and ordering the entries of a legend, in a plot that knows nothing of the editor."""

import html
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from plotly.colors import hex_to_rgb

from exprism.dashboard.figures.draw import Entry, Plot, Trace
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.naming import opaque


def as_typed(text: str) -> str:
    """A plot's text as the user would type it."""
    return html.unescape(text.replace("<br>", " "))


def has_legend(plot: Plot) -> bool:
    return bool(_listed(plot))


def can_hide(plot: Plot) -> bool:
    """Not where the legend is a key to an annotation bar, without which the samples would stay."""
    return bool(plot.entries) or (plot.layout.get("legend") or {}).get("itemclick") is not False


def entries_of(plot: Plot) -> list[Entry]:
    if plot.entries:
        return list(plot.entries)
    traces = sorted(_listed(plot), key=lambda trace: trace.get("legendrank", 0))
    entries = (Entry(_label(each), _colour(each), each.get("visible", True) is True) for each in traces)
    return list({entry.label: entry for entry in entries}.values())


def with_entries_edited(plot: Plot, edits: Edits) -> Plot:
    """Each listed trace also gets its entry's id, for a click on the legend."""
    listed = _listed(plot)
    if plot.entries:
        ids = {entry.label: opaque(entry.label) for entry in plot.entries}
        own = [
            trace | {"meta": ids.get(as_typed(trace.get("legendgroup", "")), ids.get(_label(trace)))}
            if "name" in trace
            else trace
            for trace in plot.data
        ]
        return replace(plot, data=own)
    colours = {_label(trace): _colour(trace) for trace in listed}
    by_group = {trace["legendgroup"]: _label(trace) for trace in listed if trace.get("legendgroup")}
    counts = Counter(colours.values())
    by_colour = {colour: label for label, colour in colours.items() if colour and counts[colour] == 1}

    def edited(trace: Trace) -> Trace:
        # A band or a fitted line goes with its entry, whether by name, by group or only by colour.
        label = _label(trace) if _label(trace) in colours else by_group.get(trace.get("legendgroup"))
        if (label := label or by_colour.get(_colour(trace))) is None or "legend" in trace:
            return trace
        id_ = opaque(label)
        changes: Trace = {"meta": id_} if can_hide(plot) else {}
        if id_ in edits.toggled and can_hide(plot):
            changes["visible"] = trace.get("visible", True) is not True or "legendonly"
        if edits.order:
            changes["legendrank"] = edits.order.index(id_) + 1 if id_ in edits.order else 1000
        if id_ in edits.colours and colours[label]:
            trace = _recoloured(trace, colours[label], edits.colours[id_])
        return trace | changes

    return replace(plot, data=[edited(trace) for trace in plot.data])


def _listed(plot: Plot) -> list[Trace]:
    if plot.layout.get("showlegend") is False:
        return []
    return [
        trace
        for trace in plot.data
        if trace.get("name") and trace.get("showlegend", trace["type"] != "heatmap") and "legend" not in trace
    ]


def _label(trace: Trace) -> str:
    return as_typed(str(trace.get("name") or ""))


def _colour(trace: Trace) -> str:
    """Blank unless it has just one."""
    given = [(trace.get(part) or {}).get("color") for part in ("marker", "line")]
    return next((each.upper() for each in given if isinstance(each, str) and re.fullmatch("#.{6}", each)), "")


def _recoloured(value: Any, old: str, new: str, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _recoloured(each, old, new, name) for name, each in value.items()}
    if not (key.endswith("color") and isinstance(value, str)):
        return value
    was, now = (f"rgba({','.join(map(str, hex_to_rgb(colour)))}," for colour in (old, new))
    return new if value.upper() == old else value.replace(" ", "").replace(was, now)
