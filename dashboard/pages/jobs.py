"""The Jobs page."""

from textwrap import shorten
from typing import Any

from dash import html

from exprism.analysis.som import SOM
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.jobs.folder import Job, State
from exprism.analysis.workspace.storage import damage
from exprism.analysis.workspace.tasks.fitting import Apply, Fit, Follow
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.registry import FitClassifier, Project
from exprism.analysis.workspace.tasks.reports import Agree, NewReference, Report
from exprism.dashboard.components.controls import link, toolbar
from exprism.dashboard.components.job_panel import cancel, progress_bar, retry
from exprism.dashboard.components.runs import changed_settings
from exprism.dashboard.components.text import (
    Tone,
    badge,
    duration,
    empty_state,
    hint,
    notice,
    panel,
    small_table,
)
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque

MOST_SHOWN = 200
_TONES: dict[State, Tone] = {State.DONE: "good", State.FAILED: "bad", State.CANCELLED: "doubt"}
_PAGE_OF_METHOD = {
    "overview": "overview",
    "umap": "overview",
    "som": "portraits",
    "sweep": "sweep",
    "outliers": "outliers",
    "supersets": "supersets",
    "rank": "ranking",
    "compare": "ranking",
    "signature": "survival",
}


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_job(fields["key"])
    return Outcome("Deleted.")


@Action
def delete_damaged(view: View, fields: Fields) -> Outcome:
    damage.delete(view.store)
    return Outcome("Deleted.")


@section
def page(view: View) -> list[Any]:
    return [_damaged(view), _all_jobs(view)]


def _damaged(view: View) -> html.Div | None:
    if not (count := damage.count(view.store)):
        return None
    text = (
        f"Set aside as damaged: {counted(count, 'item')} of your stored work. A result can be run again. For "
        "a cohort, a reference or a report, ask the admin for its backup."
    )
    button = delete_damaged.button("Delete", "danger", "Delete what is damaged? This cannot be undone.")
    return notice([text, button], "doubt")


def _all_jobs(view: View) -> html.Section:
    jobs = sorted(view.store.jobs.own(), key=lambda job: not job.state.unfinished)
    if not jobs:
        return empty_state("No jobs yet", "Reading a file or training a map is a job. Each is listed here.")
    names = {record.id: record.name for record in view.store.cohorts.all()}
    rows = [_row(view, job, names.get(job.request.cohort or "", "")) for job in jobs[:MOST_SHOWN]]
    older = hint(f"These are the newest {MOST_SHOWN} of {len(jobs):,}.") if len(jobs) > MOST_SHOWN else None
    return panel("All jobs", small_table(["Job", "Cohort", "State", "Submitted", "Took", ""], rows), older)


def _row(view: View, job: Job, cohort: str) -> list[Any]:
    address = address_of(view, job)
    state: Any
    if job.state.unfinished:
        state, buttons = progress_bar(view.store, job), [cancel.button("Cancel", key=job.key)]
    else:
        warning = "Delete this, and your results and reports that were made from it? This cannot be undone."
        state = badge(job.state.capitalize(), _TONES[job.state])
        if job.state is State.DONE and not view.is_current(job):
            state = badge("Outdated", "doubt")
        buttons = [] if job.state is State.DONE else [retry.button("Retry", key=job.key)]
        buttons.append(delete.button("Delete", "danger", warning, key=job.key))
    detail = job.error or (shorten(changed_settings(job, {}), 90) if isinstance(job.request, Fit) else "")
    return [
        [link(job.title, address) if address else job.title, html.Small(detail) if detail else None],
        cohort,
        state,
        f"{job.submitted.astimezone():%Y-%m-%d %H:%M}",
        duration((job.finished - job.started).total_seconds()) if job.started and job.finished else "",
        toolbar(*buttons),
    ]


def _has_nowhere_else(view: View, reading: Read) -> bool:
    """Then its import summary shows it."""
    return reading.is_stranded(view.store) or bool(
        reading.cohort and not view.store.fits(reading.cohort, SOM)
    )


def address_of(view: View, job: Job) -> str | None:
    match job.request:
        case Fit(method=method, cohort=cohort):
            return view.link(_PAGE_OF_METHOD[method], cohort=cohort, tab=method, **{method: job.key})
        case Follow(follow_up="coverage", cohort=cohort, fit=fit, settings=settings):
            return view.link(
                "coverage", cohort=cohort, sweep=fit, sets=settings["sets"], null=settings["null"]
            )
        case Follow(follow_up="trait" | "prediction" as kind, cohort=cohort, fit=fit, settings=settings):
            sides = {side: opaque(settings[side]) for side in ("by", "case", "control") if settings[side]}
            return view.link(
                "trait", cohort=cohort, sweep=fit, tab=kind == "prediction" and "predict", **sides
            )
        case Follow(fit=fit) | Apply(fit=fit):
            return address_of(view, parent) if (parent := view.find_job(fit)) else None
        case FitClassifier(cohort=cohort, map=som, variable=variable):
            return view.link(
                "portraits", cohort=cohort, som=som, tab="groups", by=opaque(variable), predict=1
            )
        case Agree(cohort=cohort):
            return view.link("summary", cohort=cohort, tab="agreement")
        case NewReference(cohort=None):
            return view.link("references", cohort="", reference=job.key)
        case Report(reference=reference, reading=reading, trial=False):
            return view.link("report", cohort="", reference=reference, reading=reading, report=job.key)
        case Read() as request if _has_nowhere_else(view, request):
            return view.link("cohorts", cohort="", reading=job.key)
        case Read(reference=str(reference)):
            return view.link("report", cohort="", reference=reference, reading=job.key)
        case Read(cohort=cohort):
            return view.link("new-sample" if cohort else "cohorts", cohort=cohort, reading=job.key)
        case Project(cohort=cohort, map=som, reading=reading, supsom=supsom, centre=centre):
            options = {"method": supsom and "supsom", "centre": centre and "batch"}
            return view.link("new-sample", cohort=cohort, som=som, reading=reading, **options)
    return None
