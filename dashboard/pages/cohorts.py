"""Adding, listing, renaming and deleting cohorts."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Reading
from exprism.analysis.workspace.cohorts import CohortRecord
from exprism.analysis.workspace.examples import EXAMPLES
from exprism.analysis.workspace.requests import Read
from exprism.dashboard.actions import Action, Fields, Outcome
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import drop_zone, link, submit, text_field, toolbar
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.text import bullets, hint, notice, panel, side_by_side, small_table
from exprism.dashboard.sections import section
from exprism.dashboard.view import Pending, View


@Action
def read(view: View, fields: Fields) -> Outcome:
    if not fields["expression"]:
        raise Refusal("Choose an expression table first.")
    request = Read(expression=fields["expression"], samples=next(iter(fields["samples"]), None))
    return Outcome(params={"reading": view.store.submit(request).key})


@Action
def keep(view: View, fields: Fields) -> Outcome:
    record = view.store.accept(view.get("reading"), fields["name"])
    return Outcome(f"{record.name} is ready.", view.link("overview", cohort=record.id))


@Action
def discard(view: View, fields: Fields) -> Outcome:
    view.store.discard_readings(view.store.jobs.get(view.get("reading")).request_as(Read))
    return Outcome(params={"reading": ""})


@Action
def rename(view: View, fields: Fields) -> Outcome:
    view.store.cohorts.rename(view.record.id, fields["name"])
    return Outcome("Renamed.")


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_cohort(fields["id"])
    return Outcome("Deleted.", "cohorts" if view.get("cohort") == fields["id"] else "")


@section
def page(view: View) -> list[Any]:
    if view.get("reading"):
        return _new_receipt(view)
    zones = side_by_side(
        drop_zone(
            "expression",
            "Expression table",
            "Genes by samples: CSV, TSV, gzip or Excel. Drop it here, or click.",
            many=True,
        ),
        drop_zone(
            "samples",
            "Sample table (optional)",
            "A row per sample, with its group and anything else you know",
        ),
    )
    privacy = hint("Genes may be Ensembl ids, Entrez ids or symbols. Your files stay on this machine.")
    parts: list[Any] = [
        panel("Add a cohort", read.form([zones, toolbar(submit("Read the files"), privacy)], "stacked"))
    ]
    for job in view.store.readings(None):
        receipt_link = link("Open its receipt", view.link("cohorts", cohort="", reading=job.key))
        names = job.request_as(Read).file_names(view.store)
        parts.append(notice([f"{names} was uploaded but is not a cohort yet.", receipt_link]))
    if records := view.store.cohorts.all():
        rows = [_row(view, record) for record in reversed(records)]
        parts.append(
            panel("Your cohorts", small_table(["Name", "Samples", "Genes", "Units", "Added", ""], rows))
        )
        parts.append(chosen_receipt(view))
    return parts


def _row(view: View, record: CohortRecord) -> list[Any]:
    about = EXAMPLES.get(record.example or "") or ("Derived from another cohort" if record.lineage else None)
    warning = (
        f"Delete {record.name}, with its files, its results and the samples projected on it? This cannot be "
        "undone."
    )
    return [
        [link(record.name, view.link("overview", cohort=record.id)), about and html.Small(about)],
        f"{record.samples:,}",
        f"{record.genes:,}",
        record.units.label,
        html.Time(f"{record.created.astimezone():%Y-%m-%d}"),
        toolbar(
            link("Receipt / rename", view.link("cohorts", cohort=record.id), "button"),
            delete.button("Delete", "danger", warning, id=record.id),
        ),
    ]


@section
def chosen_receipt(view: View) -> html.Section:
    record = view.record
    return panel(
        f"Receipt of {record.name}",
        bullets(
            [*record.lineage, "The receipt below is of the files that it came from."]
            if record.lineage
            else []
        ),
        *receipt.receipt_facts(record.receipt),
        receipt.corner(view.cohort),
        rename.form([text_field("Name", "name", record.name), submit("Rename", "quiet")]),
    )


def _new_receipt(view: View) -> list[Any]:
    job = view.store.jobs.get(view.get("reading"))
    request = job.request_as(Read)
    leave = discard.button("Discard these files", "danger")
    try:
        reading = view.result(job, Reading)
    except Pending as pending:
        if pending.job.state.unfinished:
            raise
        mend = receipt.sample_table_zone(request) if request.samples else None
        return [
            job_panel(view.store, pending.job),
            mend,
            toolbar(receipt.without_sample_table(request), leave),
        ]
    asked = reading.receipt.open_questions
    name = reading.receipt.files[0].name.partition(".")[0]
    saving = keep.form([text_field("Name of the cohort", "name", name), submit("Keep this cohort"), leave])
    return [
        panel(
            "This is how the files were read",
            *receipt.receipt_facts(reading.receipt),
            receipt.corner(reading.cohort),
            receipt.ask(asked) if asked else receipt.revise(reading.receipt.questions),
            toolbar(leave) if asked else saving,
        ),
        receipt.sample_table_zone(request),
    ]
