"""A method's runs on a cohort: starting one from its `Settings`, and choosing which to look at.

`fixed` holds the settings that a page's own controls decide, such as the two groups to compare.
"""

from collections.abc import Container
from typing import Any

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.method import FollowUp, Method, R, Results
from exprism.analysis.methods import FOLLOW_UPS, METHODS, STEPS
from exprism.analysis.summary.agreement import Agreement
from exprism.analysis.workspace.analysing import Analysis, Step, analysis_of, shown_jobs
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Follow, Job
from exprism.dashboard.components.controls import select, submit
from exprism.dashboard.components.outdated import outdated_notice
from exprism.dashboard.components.settings_form import settings_fields, typed_settings
from exprism.dashboard.components.text import duration, empty_state, fold, hint
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

_KEPT = [name for name, method in METHODS.items() if method.usual and method.scorer]


@Action
def start(view: View, fields: Fields) -> Outcome:
    method, fixed = METHODS[fields.pop("method")], fields.pop("fixed")
    method.admit(view.cohort)
    job = view.store.submit(
        Fit.of(method, view.record, method.settings.parse(typed_settings(fields) | fixed))
    )
    return Outcome(params={"cohort": view.record.id, method.name: job.key})


def kept_runs(view: View) -> dict[str, str]:
    """The chosen models go along from page to page, up to the one that freezes them."""
    return {name: view.get(name) for name in _KEPT if view.find_job(view.get(name))}


def chosen_runs(view: View) -> tuple[str, ...]:
    return tuple(filter(None, map(view.get, STEPS)))


def chosen_analysis(view: View) -> Analysis:
    """With the runs that the address names."""
    return view.read(analysis_of, view.store, view.record, chosen_runs(view))


def analysis_steps(view: View) -> dict[str, Step]:
    return chosen_analysis(view).steps


def finished_results(view: View, names: Container[str] | None = None) -> Results:
    """Those of the analysis so far, or of the steps named."""
    jobs = {name: job for name, job in shown_jobs(analysis_steps(view)).items() if not names or name in names}
    kinds = {name: STEPS[name].result if name in STEPS else Agreement for name in jobs}
    return Results(view.cohort, {name: view.result(job, kinds[name]) for name, job in jobs.items()})


def _runs(view: View, method: Method[Any, Any], fixed: Fields) -> list[Job]:
    fits = view.fits(method)
    return [job for job in fits if fixed.items() <= job.request_as(Fit).settings.items()]


def current_run(view: View, method: Method[Any, Any], /, **fixed: Any) -> Job | None:
    """The run that the address names; otherwise the newest that is current, at best one that did not fail.

    With none, one of an earlier version of the method stands in, which `outdated` marks.
    """
    if key := view.get(method.name):
        job = view.job(key)
        if (job.request_as(Fit).method, job.request.cohort) != (method.name, view.record.id):
            raise NotFound("That result belongs to another cohort or method.")
        return job
    every = _runs(view, method, fixed)
    if not (runs := list(filter(view.is_current, every)) or list(filter(view.is_superseded, every))):
        return None
    job = min(runs, key=lambda job: job.state in (State.FAILED, State.CANCELLED))
    view.pin(method.name, job.key)
    return job


def start_once(view: View, method: Method[Any, Any]) -> None:
    """For a method so quick that its page need not ask."""
    if current_run(view, method) is None:
        method.admit(view.cohort)
        view.ensure(Fit.of(method, view.record))


def required_run(view: View, method: Method[Any, Any], /, **fixed: Any) -> Job:
    if job := current_run(view, method, **fixed):
        return view.finished(job)
    raise NotFound(f"{method.title} has not been run on this cohort.")


def run_result(view: View, method: Method[Any, R], /, **fixed: Any) -> R:
    return view.result(required_run(view, method, **fixed), method.result)


def first_run(
    view: View, method: Method[Any, Any], title: str, explanation: str, button: str, /, **fixed: Any
) -> html.Section:
    """One button that runs the defaults. Raises the method's refusal where it cannot apply."""
    method.admit(view.cohort)
    defaults = method.settings.parse(fixed)
    estimate = hint(f"About {duration(method.seconds(view.cohort, defaults))}.")
    settings = fold("Settings", settings_fields(defaults, list(view.cohort.samples), fixed))
    form = start.form([submit(button), estimate, settings], "stacked", method=method.name, fixed=fixed)
    return empty_state(title, explanation, form)


def follow_up_job(view: View, follow_up: FollowUp[Any, Any, Any], fit: Job, **settings: Any) -> Job:
    return view.ensure(Follow.of(follow_up, view.record, fit.key, follow_up.settings.parse(settings)))


def follow_up_result(view: View, follow_up: FollowUp[Any, Any, R], fit: Job, **settings: Any) -> R:
    """The result of a follow-up, which looking at it starts."""
    return view.result(follow_up_job(view, follow_up, fit, **settings), follow_up.result)


@Action
def start_follow_up(view: View, fields: Fields) -> Outcome:
    follow_up = FOLLOW_UPS[fields["follow_up"]]
    settings = follow_up.settings.parse(fields["settings"])
    view.store.submit(Follow.of(follow_up, view.record, fields["fit"], settings))
    return Outcome()


def follow_up_offer(
    view: View, follow_up: FollowUp[Any, Any, Any], fit: Job, explanation: str, button: str, **settings: Any
) -> html.Section | None:
    """For a follow-up too slow to start unasked: its button, or None once it has been asked for."""
    request = Follow.of(follow_up, view.record, fit.key, follow_up.settings.parse(settings))
    if view.job_for(request):
        return None
    begin = start_follow_up.button(
        button, "primary", follow_up=follow_up.name, fit=fit.key, settings=settings
    )
    return empty_state(follow_up.title, explanation, begin)


def outdated(view: View, job: Job | None) -> html.Div | None:
    """Puts the warning here, on a page whose own sections are what use the run."""
    return outdated_notice(view, [job.key] if job else [])


@Action
def analyse(view: View, fields: Fields) -> Outcome:
    Analysis(view.store, view.record, chosen_runs(view), bool(fields.get("all_methods"))).start()
    return Outcome(params={"cohort": view.record.id})


def outdated_steps(view: View) -> html.Div | None:
    """For a page that shows several methods' results."""
    return outdated_notice(view, [step.shown.key for step in analysis_steps(view).values() if step.shown])


def run_settings(
    view: View, method: Method[Any, Any], button: str, /, clears: str = "", **fixed: Any
) -> html.Details:
    """Folded away: this run's settings, to change and run again; other runs; the methods paragraph."""
    runs, job = _runs(view, method, fixed), current_run(view, method, **fixed)
    assert job
    settings = method.settings.parse(job.request_as(Fit).settings)
    fields = settings_fields(settings, list(view.cohort.samples), fixed)
    names = {run.key: described_run(view, run, fixed) for run in runs}
    done = job.state is State.DONE
    return fold(
        "Settings and methods",
        select("Run", method.name, names, job.key, clears) if len(runs) > 1 else None,
        start.form([fields, submit(button)], "stacked", method=method.name, fixed=fixed),
        html.P(view.result(job, method.result).methods_paragraph(), className="methods") if done else None,
    )


def changed_settings(job: Job, fixed: Fields) -> str:
    method = job.request_as(Fit).work
    usual = method.settings.parse(fixed).model_dump(mode="json")
    return ", ".join(
        f"{method.settings.model_fields[name].title} "
        f"{' and '.join(value) if isinstance(value, list) else value}"
        for name, value in job.request_as(Fit).settings.items()
        if value != usual.get(name, value)
    )


def described_run(view: View, job: Job, fixed: Fields) -> str:
    state = job.state if job.state is not State.DONE else "" if view.is_current(job) else "outdated"
    return (changed_settings(job, fixed) or "Default settings") + (f" ({state})" if state else "")
