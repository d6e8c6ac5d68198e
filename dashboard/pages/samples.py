"""A cohort's sample table: editing groups, and deriving a cohort from some of the samples."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis import variables
from exprism.analysis.wording import counted, listed
from exprism.analysis.workspace import sample_tables
from exprism.dashboard.actions import Action, Fields, Outcome
from exprism.dashboard.components import new_table
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import (
    label_select,
    select_field,
    submit,
    text_field,
    tick_box,
    toolbar,
)
from exprism.dashboard.components.table import data_table, paged
from exprism.dashboard.components.text import bullets, hint, notice, panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.sections import section
from exprism.dashboard.view import View

GRID = "sample-grid"
MOST_CELLS = 100_000


@Action
def derive(view: View, fields: Fields) -> Outcome:
    record = view.store.cohorts.derive(view.record.id, fields["name"], fields["ticked"], keep=fields["keep"])
    return Outcome(
        f"{record.name} has {counted(record.samples, 'sample')}.", view.link("overview", cohort=record.id)
    )


@Action
def assign(view: View, fields: Fields) -> Outcome:
    name, label, ticked = fields["variable"].strip(), fields["label"].strip(), fields["ticked"]
    names = listed(view.cohort.samples.index[sorted(ticked)])
    done = f"Set {name} to “{label}” for {names}." if label else f"Cleared {name} for {names}."
    view.store.cohorts.edit_samples(
        view.record.id, lambda old: variables.assign_group(old, name, ticked, label), done
    )
    return Outcome(done)


@Action
def merge(view: View, fields: Fields) -> Outcome:
    name, merged, label = fields["variable"], fields["merged"], fields["label"]
    done = f"In {name}, {listed(merged)} became “{label.strip()}”."
    view.store.cohorts.edit_samples(
        view.record.id, lambda old: variables.merge_groups(old, name, merged, label), done
    )
    return Outcome(done)


@Action
def retype(view: View, fields: Fields) -> Outcome:
    return Outcome(
        sample_tables.retype(view.store.cohorts, view.record.id, fields["variable"], fields["quantity"])
    )


@Action
def undo(view: View, fields: Fields) -> Outcome:
    view.store.cohorts.undo_edit(view.record.id)
    return Outcome("Undone.")


@section
def page(view: View) -> list[Any]:
    if view.get("table"):
        return new_table.questions(view)
    record = view.record
    if record.owner != view.store.owner:
        remedy = "Derive a cohort to have a copy that you can." if record.example else "Only its owner can."
        closed = notice(f"You cannot change {record.name}. {remedy}")
        return [closed, sample_table(view), _deriving(view) if record.example else None]
    grouping = [
        toolbar(
            text_field("Variable", "variable", placeholder="new or existing"), text_field("Group", "label")
        ),
        submit("Put ticked samples in the group"),
    ]
    changes = [*record.lineage, *(edit.description for edit in record.edits)]
    history = panel("Changes", bullets(changes), undo.button("Undo the last edit") if record.edits else None)
    return [
        sample_table(view),
        side_by_side(
            panel(
                "Add or edit a group",
                assign.form(grouping, "stacked", ticked=GRID),
                hint("A blank group clears the value. Maps do not depend on groups, so they are kept."),
            ),
            _deriving(view),
        ),
        merging(view),
        _types(view),
        new_table.zones(),
        history if changes else None,
    ]


def _deriving(view: View) -> html.Section:
    fields = [
        text_field("Name of the new cohort", "name", f"{view.record.name} subset"),
        toolbar(submit("Exclude ticked", keep=False), submit("Keep only ticked", keep=True)),
    ]
    about = hint("This cohort stays as it is. The new one records which samples it left out.")
    return panel("Derive a cohort", derive.form(fields, "stacked", ticked=GRID), about)


def _types(view: View) -> html.Section | None:
    samples = view.cohort.samples
    kinds = {
        name: "a quantity" if variables.is_measurement(values) else "groups"
        for name, values in samples.items()
        if len(variables.not_numbers(values)) < values.count()
    }
    if not kinds:
        return None
    fields = [
        select_field(
            "Variable",
            "variable",
            {name: f"{name} ({kind})" for name, kind in kinds.items()},
            next(iter(kinds)),
        ),
        submit("Make it groups", "quiet", quantity=False),
        submit("Make it a quantity", "quiet", quantity=True),
    ]
    advice = (
        "Batch numbers are groups; a dose is a quantity. Only results that use the variable are run again."
    )
    return panel("Correct a variable’s type", retype.form(fields), hint(advice))


def _grid(view: View, figure: Figure) -> Any:
    table = figure.table.set_axis([str(i) for i in range(figure.table.shape[1])], axis=1)
    names, *headers = zip(table, figure.table, strict=True)
    # Every sample is on each page, so that a whole group can be ticked.
    page, pager = paged(view, "variables", len(headers), max(MOST_CELLS // len(table), 1), "Variables")
    return [pager, data_table(table, dict([names, *headers[page]]), ticks=GRID, rounded=False)]


@card("samples-sample_table", body=_grid)
def sample_table(view: View) -> Figure:
    samples = view.cohort.samples
    table = pd.concat([samples.index.to_frame(name="sample"), samples], axis=1).reset_index(drop=True)
    caption = (
        "Tick samples, then use a form below. To tick a whole group, filter its column and tick the "
        "header’s box."
    )
    return Figure("Sample table", counted(len(table), "sample"), caption, table)


@section
def merging(view: View) -> html.Section | None:
    if not (grouping := view.grouping()):
        return None
    name, groups = grouping
    sizes = pd.Series(groups).value_counts(sort=False)
    boxes = [tick_box(f"{group} ({size})", group) for group, size in sizes.items()]
    data: dict[str, Any] = {"data-many": "merged"}
    fields = [
        html.Div(boxes, className="tick-list", **data),
        text_field("New name", "label"),
        submit("Merge or rename"),
    ]
    return panel(
        "Merge or rename groups",
        toolbar(label_select("Variable", "by", view.cohort.groupings, name)),
        merge.form(fields, variable=name),
    )
