"""The sample table itself: editing its cells, undoing and redoing, and correcting a variable's type."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import variables
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import select_field, submit
from exprism.dashboard.components.editing import editor
from exprism.dashboard.components.table import data_table, paged
from exprism.dashboard.components.text import hint, panel
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

GRID = "sample-grid"
MOST_CELLS = 100_000


@Action
def edit_cell(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).set_cell(fields["column"], fields["row"], fields["text"]))


def _check_seen(record: CohortRecord, fields: Fields) -> None:
    if fields["seen"] != record.revision:
        raise Refusal("The table has been edited elsewhere since this page was drawn. Reload it first.")


@Action
def undo(view: View, fields: Fields) -> Outcome:
    _check_seen(view.record, fields)
    return Outcome(f"Undone: {view.store.cohorts.undo_edit(view.record.id).description[:200]}")


@Action
def redo(view: View, fields: Fields) -> Outcome:
    _check_seen(view.record, fields)
    return Outcome(f"Redone: {view.store.cohorts.redo_edit(view.record.id).description[:200]}")


@Action
def retype(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).retype(fields["variable"], fields["quantity"]))


def _is_own(view: View) -> bool:
    return view.record.owner == view.store.owner


def _history(view: View) -> list[Any]:
    record = view.record
    buttons = [
        action.button(label, seen=record.revision)
        if edits
        else html.Button(label, className="button", disabled=True)
        for action, label, edits in ((undo, "Undo", record.edits), (redo, "Redo", record.undone))
    ]
    return [*buttons, hint("Double-click a cell to edit it.")] if _is_own(view) else []


def _grid(view: View, figure: Figure) -> Any:
    table = figure.table.set_axis([str(i) for i in range(figure.table.shape[1])], axis=1)
    names, *headers = zip(table, figure.table, strict=True)
    # Every sample is on each page, so that a whole group can be ticked.
    page, pager = paged(view, "variables", len(headers), max(MOST_CELLS // len(table), 1), "Variables")
    edits = edit_cell.name if _is_own(view) else ""
    grid = data_table(table, dict([names, *headers[page]]), ticks=GRID, rounded=False, edits=edits)
    grid.table = figure.table
    return [pager, grid]


@card("samples-sample_table", _history, _grid)
def sample_table(view: View) -> Figure:
    samples = view.cohort.samples
    table = pd.concat([samples.index.to_frame(name="sample"), samples], axis=1).reset_index(drop=True)
    caption = (
        "Tick samples, then use a form below. To tick a whole group, filter its column and tick the "
        "header’s box."
    )
    return Figure("Sample table", counted(len(table), "sample"), caption, table)


def types(view: View) -> html.Section | None:
    kinds = {
        name: "a quantity" if variables.is_measurement(values) else "groups"
        for name, values in view.cohort.samples.items()
        if variables.has_numbers(values)
    }
    if not kinds:
        return None
    options = {name: f"{name} ({kind})" for name, kind in kinds.items()}
    fields = [
        select_field("Variable", "variable", options, next(iter(kinds))),
        submit("Make it groups", "quiet", quantity=False),
        submit("Make it a quantity", "quiet", quantity=True),
    ]
    advice = (
        "Batch numbers are groups; a dose is a quantity. Only results that use the variable are run again."
    )
    return panel("Correct a variable’s type", retype.form(fields), hint(advice))
