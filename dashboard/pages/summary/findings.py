"""The Summary page: analysing everything, and the cohort's main findings."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from dash import html

from exprism.analysis.overview import OVERVIEW
from exprism.analysis.summary.findings import QUALITY, SURVIVAL, Finding, findings
from exprism.analysis.workspace.analysing import Analysis, Step
from exprism.analysis.workspace.jobs.folder import Job, State
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.dashboard.components.controls import download_button, drop_zone, link, tabs, toolbar
from exprism.dashboard.components.job_panel import progress_bar, retry
from exprism.dashboard.components.runs import (
    analyse,
    chosen_analysis,
    current_run,
    finished_fits,
    kept_runs,
    outdated_steps,
    required_run,
)
from exprism.dashboard.components.text import badge, duration, hint, panel, side_by_side, small_table
from exprism.dashboard.components.verdict import verdict_badge
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View, all_records
from exprism.dashboard.pages import cohorts
from exprism.dashboard.pages.jobs import address_of
from exprism.dashboard.pages.overview import tabs as overview
from exprism.dashboard.pages.summary import agreement

TABS = {"findings": "Findings", "agreement": "Where methods agree"}
_FOCUS = {SURVIVAL: {"tab": "signatures"}, QUALITY: {"tab": "quality"}}


@section
def page(view: View) -> list[Any]:
    tab = view.choice("tab", TABS)
    return [_invitation(view), tabs(TABS, tab), found(view) if tab == "findings" else agreement.tab(view)]


def _invitation(view: View) -> html.Form | None:
    """Until the user has a cohort of their own."""
    if any(record.owner == view.store.owner and not record.example for record in view.ask(all_records)):
        return None
    advice = "Drop your expression table here, or click. You see how it was read before anything is kept."
    zone = drop_zone("expression", "Try your own data", advice, True, True)
    return cohorts.read.form(zone, "stacked invitation", samples=[])


def _findings(view: View) -> list[Finding]:
    return list(findings(finished_fits(view)))


@section
def found(view: View) -> list[Any]:
    analysis = chosen_analysis(view)
    rows = [_row(view, analysis, finding) for finding in view.remembered(_findings)]
    table = html.Div(small_table(["", "Finding", "Control", ""], rows), className="findings")
    parts = [_progress(view, analysis), panel("Main findings", table) if rows else None]
    fits = [step for step in analysis.steps.values() if isinstance(step.request, Fit)]
    settled = all(step.done or step.failed for step in fits)
    return [outdated_steps(view), *(parts[::-1] if settled else parts), later(first_look), _exports(view)]


def _address(view: View, job: Job, finding: Finding) -> str:
    """That of the very thing that the finding names."""
    address = urlsplit(f"{address_of(view, job)}")
    focus = {"tab": "spots", "at": finding.about} if finding.about else _FOCUS.get(finding.topic, {})
    return address._replace(query=urlencode(dict(parse_qsl(address.query)) | focus)).geturl()


def _row(view: View, analysis: Analysis, finding: Finding) -> list[Any]:
    step = analysis.steps[finding.source]
    job = step.shown
    assert job
    verdict = verdict_badge(finding.verdict) if finding.verdict else None
    return [
        link(finding.topic, _address(view, job, finding)),
        finding.statement,
        finding.control,
        verdict if step.done else badge("Outdated", "doubt"),
    ]


def _state(view: View, step: Step) -> Any:
    if not step.job:
        return html.Small(step.obstacle) if step.obstacle else "Not run"
    if step.job.state.unfinished:
        return progress_bar(view.store, step.job)
    return toolbar(html.Small(step.job.error), retry.button("Retry", key=step.job.key))


def _progress(view: View, analysis: Analysis) -> html.Section | None:
    if not (steps := [step for step in analysis.steps.values() if not step.done]):
        return None
    waiting = [s for s in steps if s.request and (not s.job or s.job.state is State.CANCELLED)]
    running = [s for s in steps if s.job and s.job.state.unfinished]
    stopped = small_table(["", ""], [[s.title, _state(view, s)] for s in steps if s not in waiting])
    if waiting:
        estimate = (
            "Runs every method that fits this cohort, quickest first, in about "
            f"{duration(sum(s.seconds for s in waiting))}."
        )
        offer = toolbar(analyse.button("Analyse everything", "primary"), hint(estimate))
        return html.Section([offer, stopped if len(steps) > len(waiting) else None], className="panel steps")
    closing = hint("You can close this tab. Findings appear below as they come.") if running else None
    return html.Section(
        [html.H2("Analysing" if running else "Not run"), stopped, closing], className="panel steps"
    )


@section
def first_look(view: View) -> html.Div:
    if current_run(view, OVERVIEW) is None:
        view.store.prepare_overview(view.record.id)
    required_run(view, OVERVIEW)
    return side_by_side(overview.pca(view), overview.variance(view))


def _exports(view: View) -> html.Section:
    cohort = {"cohort": view.record.id}
    buttons = [
        download_button("Report (HTML)", "cohort-report", "cohort-report.html", **cohort),
        download_button("Data and scores (h5ad)", "h5ad", "cohort.h5ad", **cohort),
        link("Freeze as a reference", view.link("references", **kept_runs(view)), "button"),
    ]
    return panel(
        "Take it with you", toolbar(*buttons, hint("Both files hold the samples’ names and variables."))
    )
