"""Adding, listing, renaming and deleting cohorts."""

import re
from typing import Any

from dash import html

from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Reading, tcga
from exprism.analysis.workspace.examples import EXAMPLES
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.tasks import Download, Read
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import drop_zone, link, select_field, submit, text_field, toolbar
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.sharing import audience, sharing_panel
from exprism.dashboard.components.text import bullets, hint, notice, panel, side_by_side, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.registry import Page


@Action
def read(view: View, fields: Fields) -> Outcome:
    if not fields["expression"]:
        raise Refusal("Choose an expression table first.")
    request = Read(expression=fields["expression"], samples=fields["samples"] or None)
    return Outcome(
        address=view.link("cohorts", cohort=view.get("cohort"), reading=view.store.submit(request).key)
    )


@Action
def download(view: View, fields: Fields) -> Outcome:
    return Outcome(params={"reading": view.store.submit(Download.of(fields["study"])).key})


@Action
def keep(view: View, fields: Fields) -> Outcome:
    record = view.store.accept(view.get("reading"), fields["name"])
    return Outcome(f"{record.name} is ready.", view.link("summary", cohort=record.id))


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
            "CSV, Excel, GCT, GEO or h5ad; or a file per sample, loose, in folders or zipped. Drop them "
            "here, or click.",
            many=True,
        ),
        drop_zone(
            "samples",
            "Sample table (optional)",
            "A row per sample or patient. Your own, or as it came from cBioPortal, Xena or the GDC.",
            many=True,
        ),
    )
    privacy = hint(
        "A table of transcripts, probes or orthologues goes in with the expression files. Your files stay "
        + ("private until you share them." if view.store.workspace.accounts.all() else "on this machine.")
    )
    parts: list[Any] = [
        panel("Add a cohort", read.form([zones, toolbar(submit("Read the files"), privacy)], "stacked")),
        _public_data() if tcga.downloads_allowed() else None,
    ]
    for job in view.store.readings(None):
        receipt_link = link("Open its import summary", view.link("cohorts", cohort="", reading=job.key))
        names = job.request_as(Read).file_names(view.store.context)
        parts.append(notice([f"{names} is not a cohort yet.", receipt_link]))
    if records := view.store.cohorts.all():
        rows = [_row(view, record) for record in reversed(records)]
        parts.append(
            panel("Your cohorts", small_table(["Name", "Samples", "Genes", "Units", "Added", ""], rows))
        )
        parts.append(chosen_receipt(view))
    return parts


def _public_data() -> html.Section:
    studies = {
        study: f"{tcga.STUDIES[study]} ({study})"
        for study in sorted(tcga.STUDIES, key=tcga.STUDIES.__getitem__)
    }
    fields = [select_field("Cancer", "study", studies, "TCGA-BRCA"), submit("Download", "quiet")]
    about = hint("Counts, survival and clinical variables, from UCSC Xena. None of your data is sent.")
    return panel("Or take a TCGA cohort", download.form([*fields, about]))


def _row(view: View, record: CohortRecord) -> list[Any]:
    about = EXAMPLES.get(record.example or "") or record.correction
    about = about or ("Derived from another cohort" if record.lineage else "")
    warning = (
        f"Delete {record.name}, with its files, everyone’s results of it and the samples that you projected "
        "on it? Derived cohorts, frozen references and other users’ reports stay. This cannot be undone."
    )
    own, seen = record.owner == view.store.owner, audience(view, record)
    more = (
        "Import summary"
        if not own
        else "Import summary / share"
        if view.store.workspace.accounts.all()
        else "Import summary / rename"
    )
    return [
        [
            link(record.name, view.link("summary", cohort=record.id)),
            about and html.Small(about),
            seen and html.Small(seen),
        ],
        f"{record.samples:,}",
        f"{record.genes:,}",
        record.units.label,
        html.Time(f"{record.created.astimezone():%Y-%m-%d}"),
        toolbar(
            link(more, view.link("cohorts", cohort=record.id, open=1), "button"),
            delete.button("Delete", "danger", warning, id=record.id) if own else None,
        ),
    ]


@section
def chosen_receipt(view: View) -> list[Any]:
    record = view.record
    own = record.owner == view.store.owner
    anchor: dict[str, Any] = {"data-reveal": record.id} if view.get("open") else {}
    read = panel(
        f"Import summary of {record.name}",
        bullets(
            [*record.lineage, "The import summary below is of the files that it came from."]
            if record.lineage and own
            else []
        ),
        *receipt.receipt_facts(record.receipt, mendable=False),
        receipt.corner(view.cohort),
        rename.form([text_field("Name", "name", record.name), submit("Rename", "quiet")]) if own else None,
    )
    return [html.Div(read, **anchor), sharing_panel(view, record) if own else None]


def _new_receipt(view: View) -> list[Any]:
    job = view.store.jobs.get(view.get("reading"))
    request = job.request_as(Read)
    warning = (
        "Delete these files, with any reports on them? This cannot be undone." if request.expires else ""
    )
    leave = discard.button("Discard these files", "danger", warning)
    try:
        reading = view.result(job, Reading)
    except Pending as pending:
        if pending.job.state.unfinished:
            raise
        return [job_panel(view.store, pending.job), *receipt.remedies(view, pending.job), toolbar(leave)]
    asked = reading.receipt.open_questions
    settled = [question for question in reading.receipt.questions if not question.open]
    name = _suggested_name(reading.receipt.files[0].name)
    saving = keep.form([text_field("Name of the cohort", "name", name), submit("Keep this cohort"), leave])
    return [
        receipt.ask(asked) if asked else None,
        panel(
            "Import summary",
            *receipt.receipt_facts(reading.receipt),
            receipt.corner(reading.cohort),
            receipt.revise(settled),
            toolbar(leave) if asked else saving,
        ),
        receipt.zones(request),
    ]


def _suggested_name(file: str) -> str:
    return re.split(r"[./]", file)[0][:LONGEST_NAME]


PAGE = Page(
    path="cohorts",
    title="Cohorts",
    question="Add your own data, and see how each file was read.",
    draw=page,
    icon="collection",
    group="Data",
    order=10,
    needs_cohort=False,
)
