"""A method's runs on a cohort: starting one from its `Settings`, and choosing which to look at."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import html
from pydantic.fields import FieldInfo

from exprism.analysis.errors import NotFound
from exprism.analysis.method import Method, R, Settings
from exprism.analysis.methods import METHODS
from exprism.analysis.workspace.jobs import Job, State
from exprism.analysis.workspace.requests import Fit
from exprism.dashboard.actions import Action, Fields, Outcome
from exprism.dashboard.components.controls import field, select, select_field, submit
from exprism.dashboard.components.text import duration, empty_state, fold, hint
from exprism.dashboard.view import View


@Action
def start(view: View, fields: Fields) -> Outcome:
    method = METHODS[fields.pop("method")]
    method.check(view.cohort)
    job = view.store.submit(Fit.of(method, view.record.id, method.settings.parse(fields)))
    return Outcome(params={"cohort": view.record.id, method.name: job.key})


def current_run(view: View, method: Method[Any, Any]) -> Job | None:
    """The run that the address names; otherwise the newest, passing over failed and cancelled ones."""
    if key := view.get(method.name):
        job = view.store.jobs.get(key)
        if (job.request_as(Fit).method, job.request.cohort) != (method.name, view.record.id):
            raise NotFound("That result belongs to another cohort or method.")
        return job
    runs = view.store.fits(view.record.id, method)
    alive = [job for job in runs if job.state not in (State.FAILED, State.CANCELLED)]
    if not runs:
        return None
    view.pin(method.name, (alive or runs)[0].key)
    return (alive or runs)[0]


def required_run(view: View, method: Method[Any, Any]) -> Job:
    if job := current_run(view, method):
        return view.finished(job)
    raise NotFound(f"{method.title} has not been run on this cohort.")


def run_result(view: View, method: Method[Any, R]) -> R:
    return view.result(required_run(view, method), method.result)


def first_run(
    view: View, method: Method[Any, Any], title: str, explanation: str, button: str
) -> html.Section:
    """One button that runs the defaults. Raises the method's refusal where it cannot apply."""
    method.check(view.cohort)
    defaults = method.settings()
    estimate = hint(f"About {duration(method.seconds(view.cohort, defaults))}.")
    form = [submit(button), estimate, fold("Settings", _settings_fields(defaults))]
    return empty_state(title, explanation, start.form(form, "stacked", method=method.name))


def run_settings(view: View, method: Method[Any, Any], button: str, clears: str = "") -> html.Details:
    """Folded away: this run's settings, to change and run again; other runs; the methods paragraph."""
    runs, job = view.store.fits(view.record.id, method), current_run(view, method)
    assert job
    settings = method.settings.parse(job.request_as(Fit).settings)
    names = {run.key: _described(method, run) for run in runs}
    done = job.state is State.DONE
    return fold(
        "Settings and methods",
        select("Run", method.name, names, job.key, clears) if len(runs) > 1 else None,
        start.form([_settings_fields(settings), submit(button)], "stacked", method=method.name),
        html.P(view.result(job, method.result).methods_paragraph(), className="methods") if done else None,
    )


def _described(method: Method[Any, Any], job: Job) -> str:
    known = method.settings.model_fields
    changed = [
        f"{known[name].title} {value}"
        for name, value in job.request_as(Fit).settings.items()
        if value != known[name].default
    ]
    return (", ".join(changed) or "Default settings") + ("" if job.state is State.DONE else f" ({job.state})")


def _settings_fields(settings: Settings) -> html.Div:
    described = type(settings).model_fields
    fields = [_settings_field(name, described[name], value) for name, value in settings]
    return html.Div(fields, className="settings")


def _settings_field(name: str, info: FieldInfo, value: Any) -> html.Label:
    title, help_text = info.title or name, info.description or ""
    if info.annotation is bool:
        return select_field(title, name, {"True": "Yes", "False": "No"}, str(value), help_text=help_text)
    if choices := get_args(info.annotation):
        return select_field(title, name, {choice: choice for choice in choices}, value, help_text=help_text)
    bounds = {
        side: getattr(rule, side) for rule in info.metadata for side in ("ge", "le") if hasattr(rule, side)
    }
    step = 1 if info.annotation is int else "any"
    box = dbc.Input(
        type="number", name=name, value=value, min=bounds["ge"], max=bounds["le"], step=step, size="sm"
    )
    return field(title, box, help_text)
