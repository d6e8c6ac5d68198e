"""The Samples page: a cohort's sample table and design, and deriving a cohort from some of the samples."""

from typing import Any

from dash import html

from exprism.analysis.util.wording import counted
from exprism.dashboard.components import new_table, receipt
from exprism.dashboard.components.controls import submit, text_field, toolbar
from exprism.dashboard.components.text import bullets, hint, notice, panel, side_by_side
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page
from exprism.dashboard.pages.samples import design, groups, table


@Action
def derive(view: View, fields: Fields) -> Outcome:
    record = view.store.cohorts.derive(view.record.id, fields["name"], fields["ticked"], keep=fields["keep"])
    return Outcome(
        f"{record.name} has {counted(record.samples, 'sample')}.", view.link("overview", cohort=record.id)
    )


@section
def page(view: View) -> list[Any]:
    if view.get("table"):
        return new_table.questions(view)
    record = view.record
    if record.owner != view.store.owner:
        remedy = "Derive a cohort to have a copy that you can." if record.example else "Only its owner can."
        return [
            notice(f"You cannot change {record.name}. {remedy}"),
            table.sample_table(view),
            panel("Study design", bullets([*record.receipt.design, record.receipt.preprocessing])),
            _deriving(view) if record.example else None,
        ]
    changes = [*record.lineage, *(edit.description for edit in record.edits)]
    return [
        receipt.warnings(record.receipt.warnings),
        table.sample_table(view),
        side_by_side(groups.assigning(), _deriving(view)),
        side_by_side(design.roles(view), groups.arranging(view)),
        design.outcomes(view),
        side_by_side(design.normalisation(view), table.types(view)),
        new_table.zones(),
        panel("Changes", bullets(changes)) if changes else None,
    ]


def _deriving(view: View) -> html.Section:
    fields = [
        text_field("Name of the new cohort", "name", f"{view.record.name} subset"),
        toolbar(submit("Exclude ticked", keep=False), submit("Keep only ticked", keep=True)),
    ]
    about = hint("This cohort stays as it is. The new one records which samples it left out.")
    return panel("Derive a cohort", derive.form(fields, "stacked", ticked=table.GRID), about)


PAGE = Page(
    path="samples",
    title="Samples",
    question="Which samples belong in the cohort, and in which groups?",
    draw=page,
    icon="people",
    group="Data",
    order=30,
)
