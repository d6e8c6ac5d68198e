"""The Jobs page."""

from textwrap import shorten
from typing import Any

from dash import html

from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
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
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of
from exprism.dashboard.pages.registry import Page

MOST_SHOWN = 200
_TONES: dict[State, Tone] = {State.DONE: "good", State.FAILED: "bad", State.CANCELLED: "doubt"}


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_job(fields["key"])
    return Outcome("Deleted.")


@Action
def delete_damaged(view: View, fields: Fields) -> Outcome:
    view.store.damage.delete()
    view.store.workspace.drop_orphans()
    return Outcome("Deleted.")


@section
def page(view: View) -> list[Any]:
    return [_damaged(view), _all_jobs(view)]


def _damaged(view: View) -> html.Div | None:
    if not (count := len(view.store.damage.items())):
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


PAGE = Page(
    path="jobs",
    title="Jobs",
    question="What is running, what has finished, and what went wrong?",
    draw=page,
    icon="tasks",
    group="Foot",
    order=120,
    needs_cohort=False,
)
