"""The Sample report page. It shows the very file that it downloads and prints."""

from contextlib import suppress
from typing import Any

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.genes.typed import candidate_names, split_names
from exprism.analysis.readers import Reading
from exprism.analysis.reference import SampleReport
from exprism.analysis.workspace import references
from exprism.analysis.workspace.tasks import Apply, Job, Read, Report
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import download_button, field, link, select, submit, toolbar
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page, projecting_page


def _reading(view: View) -> Job:
    if not (view.get("reading") and view.get("reference")):
        raise NotFound("Drop a sample on a reference, or on the New sample page, to get its report.")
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
    names = candidate_names(split_names(fields["names"]))
    store, old = view.store, _report(view)
    request = old.request_as(Report)
    others = [job for job in references.reports(store, request.reference) if job.key != old.key]
    new = store.submit(request.model_copy(update={"candidates": names}))
    # The old one's address leads on to the new one only while the upload has no other.
    if new.key != old.key and request.reading not in (job.request_as(Report).reading for job in others):
        store.delete_job(old.key)
    return Outcome(params={"report": new.key})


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
    made = _report(view)
    report = view.result(made, SampleReport)
    position = view.position("new", len(report.samples)) or 0
    names = {str(i): name for i, name in enumerate(report.samples["sample"])}
    printing: dict[str, Any] = {"data-print": ""}
    return [
        toolbar(
            select("Sample", "new", names, str(position)) if len(names) > 1 else None,
            download_button("Download", "report", "report.html", "primary", key=made.key, position=position),
            html.Button("Print", type="button", className="button", **printing),
            link("Back", _back(view, made), "button"),
            remove,
        ),
        _candidates(made) if reference and reference.takes_candidates else None,
        html.Iframe(
            srcDoc=report.html(position, view.caution()),
            title="Sample report",
            className="sheet",
            sandbox="allow-same-origin allow-modals",
        ),
        receipt.folded(
            view.result(job, Reading),
            reference and receipt.sample_table_zone(job.request_as(Read)),
            title="Import summary and sample table",
            revisable=bool(reference),
        ),
    ]


def _candidates(job: Job) -> html.Form:
    looks: dict[str, Any] = {
        "className": "form-control form-control-sm",
        "placeholder": "TIMMDC1, MCOLN1, CLPP …",
    }
    box = html.Textarea(
        ", ".join(job.request_as(Report).candidates), id={"list": job.key}, name="names", rows="1", **looks
    )
    return name_candidates.form([field("Candidate genes", box), submit("Add to the report", "quiet")])


PAGE = Page(
    path="report",
    title="Sample report",
    question="What does the reference say of this sample?",
    draw=page,
    needs_cohort=False,
)
