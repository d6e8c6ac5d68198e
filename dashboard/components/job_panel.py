"""A job that has no result to show: its progress with Cancel, or its failure with Retry."""

from typing import Any

from dash import html

from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.text import hint, notice
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View


@Action
def cancel(view: View, fields: Fields) -> Outcome:
    view.store.jobs.cancel(fields["key"])
    return Outcome()


@Action
def retry(view: View, fields: Fields) -> Outcome:
    view.store.retry(fields["key"])
    return Outcome()


def progress_bar(store: Store, job: Job) -> html.Div:
    """`assets/jobs.js` keeps it moving, and redraws the page when the job ends."""
    done, step = store.jobs.progress(job)
    data: dict[str, Any] = {"data-job": job.key}
    text: dict[str, Any] = {"data-step": step}
    return html.Div(
        [html.Progress(value=str(done), max="1"), html.Small(**text)], className="progress-line", **data
    )


def job_panel(store: Store, job: Job) -> html.Section:
    if job.state.unfinished:
        parts = [
            progress_bar(store, job),
            hint("You can close this tab. The job goes on, and its result will be here."),
            cancel.button("Cancel", key=job.key) if job.owner == store.owner else None,
        ]
    else:
        cause = (
            notice(job.error, "bad")
            if job.state is State.FAILED
            else notice(job.error or "This job was cancelled.")
        )
        parts = [cause, retry.button("Retry", "primary", key=job.key)]
    return html.Section([html.H2(job.title), *parts], className="panel job-panel")
