"""The Sample report page. It shows the very file that it downloads and prints."""

import time
from contextlib import suppress
from typing import Any

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.method.scorer import FEWEST_PEERS
from exprism.analysis.readers import Reading
from exprism.analysis.reference import SampleReport
from exprism.analysis.workspace import references
from exprism.analysis.workspace.tasks import Apply, Job, Read, Report
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import download_button, link, select, submit, toolbar
from exprism.dashboard.components.gene_lists import chosen_genes, gene_fields
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.components.text import hint
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import PATIENCE_SECONDS, Pending, View
from exprism.dashboard.pages.registry import Page, projecting_page

_LONGEST_IN_FILE_NAME = 60


def _reading(view: View) -> Job:
    if not (view.get("reading") and view.get("reference")):
        raise NotFound("Drop a sample on a reference, or on the Project page, to get its report.")
    return view.store.jobs.get(view.get("reading"))


def _report(view: View) -> Job:
    """The one that the address names; without a name, the first that was made of the upload."""
    key, reading = view.get("reference"), _reading(view)
    made = {job.key: job for job in references.reports(view.store, key)}
    if named := made.get(view.get("report")):
        return _on_reading(view, named, reading)
    kept = (job for job in reversed(made.values()) if job.request_as(Report).reading == reading.key)
    job = next(kept, None) or view.ensure(Report(reference=key, reading=reading.key))
    if not view.get("report"):
        view.pin("report", job.key)
    return job


def _on_reading(view: View, report: Job, reading: Job) -> Job:
    """Once a sample table or an answer has changed how its files are read: the same report on those."""
    store, request = view.store, report.request_as(Report)
    if request.reading == reading.key:
        return report
    if store.jobs.get(request.reading).request_as(Read).expression != reading.request_as(Read).expression:
        raise NotFound("That report is of other samples.")
    changed: dict[str, str] = {"reading": reading.key}
    if request.projection:
        projection = store.jobs.get(request.projection).request_as(Apply)
        changed["projection"] = view.ensure(projection.model_copy(update=changed)).key
    return view.ensure(request.model_copy(update=changed))


@Action
def name_candidates(view: View, fields: Fields) -> Outcome:
    store, old = view.store, _report(view)
    request = old.request_as(Report)
    names, message = chosen_genes(view, fields, references.card(store, request.reference).species)
    others = [job for job in references.reports(store, request.reference) if job.key != old.key]
    new = store.submit(request.model_copy(update={"candidates": names}))
    # The old one's address leads on to the new one only while the upload has no other.
    if new.key != old.key and request.reading not in (job.request_as(Report).reading for job in others):
        store.delete_job(old.key)
    return Outcome(message, params={"report": new.key})


@Action
def centre(view: View, fields: Fields) -> Outcome:
    request = _report(view).request_as(Report).model_copy(update={"centre": bool(fields["centre"])})
    return Outcome(params={"report": view.store.submit(request).key})


@Action
def delete(view: View, fields: Fields) -> Outcome:
    back = _back(view, to_upload=False)
    view.store.discard_readings(_reading(view).request_as(Read))
    return Outcome("Deleted.", back)


def _back(view: View, report: Job | None = None, to_upload: bool = True) -> str:
    """To the projection as the report has it, or else to the reference."""
    if (job := view.store.jobs.find(view.get("reference"))) and job.request.cohort:
        upload = {"reading": view.get("reading"), "new": view.get("new")} if to_upload else {}
        return view.link(
            projecting_page().path, cohort=job.request.cohort, **_options(view, report), **upload
        )
    cohort = view.get("cohort") if view.store.cohorts.find(view.get("cohort")) else ""
    still_there = job or _reference(view)
    return view.link("references", cohort=cohort, reference=still_there and view.get("reference"))


def _options(view: View, report: Job | None) -> dict[str, str]:
    if not (job := report and view.find_job(report.request_as(Report).projection or "")):
        return kept_runs(view)
    return kept_runs(view) | projecting_page().params(view, job.request_as(Apply))


def _reference(view: View) -> references.Card | None:
    """None once its owner has withdrawn it. The reports that were made on it still open."""
    if job := view.store.jobs.find(key := view.get("reference")):
        view.finished(job)
    with suppress(NotFound):
        return references.card(view.store, key)
    return None


@section
def page(view: View) -> list[Any]:
    job = _reading(view)
    warning = "Delete these files with their reports? This cannot be undone."
    remove = delete.button("Delete", "danger", warning)
    reference = _reference(view)
    if obstacle := receipt.obstacle(view, job, reference.units if reference else None):
        return [*obstacle, toolbar(link("Back", _back(view), "button"), remove)]
    made, reading = _report(view), view.result(job, Reading)
    centring = _centring(made, reading) if reference else None
    if made.state.unfinished:
        # It ends about when a page would give up, and following a job adds most of a second.
        view.store.jobs.wait(made.key, made.submitted.timestamp() + PATIENCE_SECONDS - time.time())
    try:
        report = view.result(made, SampleReport)
    except Pending as pending:
        ways_out = toolbar(link("Back", _back(view, made), "button"), remove)
        return [
            job_panel(view.store, pending.job),
            None if pending.job.state.unfinished else centring,
            ways_out,
        ]
    position = view.position("new", len(report.samples)) or 0
    names = {str(i): name for i, name in enumerate(report.samples["sample"])}
    file = f"report-{names[str(position)][:_LONGEST_IN_FILE_NAME]}.html"
    adding = submit("Add to the report", "quiet")
    genes = gene_fields(view, "Genes of interest", made.request_as(Report).candidates, adding)
    printing: dict[str, Any] = {"data-print": ""}
    return [
        toolbar(
            select("Sample", "new", names, str(position)) if len(names) > 1 else None,
            download_button("Download", "report", file, "primary", key=made.key, position=position),
            html.Button("Print", type="button", className="button", **printing),
            link("Back", _back(view, made), "button"),
            remove,
        ),
        centring,
        name_candidates.form(genes) if reference and reference.takes_candidates else None,
        html.Iframe(
            srcDoc=report.html(position, view.caution()),
            title="Sample report",
            className="sheet",
            sandbox="allow-same-origin allow-modals",
        ),
        receipt.folded(
            reading,
            reference and receipt.sample_table_zone(job.request_as(Read)),
            title="Import summary and sample table",
            revisable=bool(reference),
        ),
    ]


def _centring(report: Job, reading: Reading) -> html.Div | None:
    """A report that came from the New sample page is centred there."""
    request = report.request_as(Report)
    if request.projection or reading.cohort.n_samples < FEWEST_PEERS:
        return None
    if request.centre:
        about = "The batch is centred on its own mean, which holds only if it is a mix like the reference’s."
        return toolbar(centre.button("Do not centre", centre=False), hint(about))
    about = "For samples from another platform, if they are a mix like the reference’s."
    return toolbar(centre.button("Centre the batch", centre=True), hint(about))


PAGE = Page(
    path="report",
    title="Sample report",
    question="How does this sample compare with the reference?",
    draw=page,
    needs_cohort=False,
)
