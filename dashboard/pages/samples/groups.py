"""Putting samples in groups, and a variable's groups in order."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import variables
from exprism.dashboard.components.controls import (
    label_select,
    select_field,
    submit,
    text_field,
    tick_list,
    toolbar,
)
from exprism.dashboard.components.editing import editor, substages_offer
from exprism.dashboard.components.editor.groups import arrange, colour_box, typed_colour
from exprism.dashboard.components.text import hint, panel
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.samples.table import GRID


@Action
def assign(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).assign(fields["variable"], fields["ticked"], fields["label"]))


@Action
def merge(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).merge(fields["variable"], fields["merged"], fields["label"]))


@Action
def order(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).order(fields["variable"], fields["first"]))


@Action
def choose_reference(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).set_reference(fields["variable"], fields["reference"]))


@Action
def recolour(view: View, fields: Fields) -> Outcome:
    usual = view.groups(name := fields["variable"]).colours
    colours = {group: typed_colour(fields, opaque(group)) or colour for group, colour in usual.items()}
    return Outcome(params=arrange(view, name, colours))


def assigning() -> html.Section:
    fields = [
        toolbar(
            text_field("Variable", "variable", placeholder="new or existing"), text_field("Group", "label")
        ),
        submit("Put ticked samples in the group"),
    ]
    about = hint("A blank group clears the value. Maps do not depend on groups, so they are kept.")
    return panel("Add or edit a group", assign.form(fields, "stacked", ticked=GRID), about)


@section
def arranging(view: View) -> html.Section | None:
    if not (grouping := view.grouping()):
        return None
    name, groups = grouping.name, grouping.groups
    labels, sizes = list(groups.categories), pd.Series(groups).value_counts(sort=False)
    reference = select_field(
        "Reference",
        "reference",
        {label: label for label in labels},
        variables.reference(view.cohort.samples, name),
    )
    steps: list[Any] = [html.Small("Order"), html.Span(labels[0], className="button static")]
    for place, label in enumerate(labels[1:]):
        steps.append(order.button(f"← {label}", variable=name, first=[*labels[:place], label]))
    boxes = [
        part
        for group, own in grouping.colours.items()
        for part in (colour_box(opaque(group), group, own), group)
    ]
    ticks = tick_list(
        "Merge or rename", "merged", {group: f"{group} ({size})" for group, size in sizes.items()}
    )
    return panel(
        "Groups",
        toolbar(
            label_select("Variable", "by", view.cohort.groupings, name),
            choose_reference.form(reference, "at-once", variable=name),
        ),
        html.Div(steps, className="chips"),
        recolour.form([html.Small("Colours"), *boxes], "at-once chips", variable=name),
        substages_offer(view, name),
        merge.form([ticks, text_field("New name", "label"), submit("Merge or rename")], variable=name),
        hint("A new name changes no result."),
    )
