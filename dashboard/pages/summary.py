"""The Summary page: analysing everything, and the cohort's main findings."""

from typing import Any

from dash import html

from exprism.analysis.method import Finding
from exprism.analysis.summary.findings import findings
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.analysing import Analysis, Step
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.controls import download_button, drop_zone, link, toolbar
from exprism.dashboard.components.job_panel import progress_bar, retry
from exprism.dashboard.components.refusal import with_example
from exprism.dashboard.components.runs import (
    analyse,
    chosen_analysis,
    finished_results,
    kept_runs,
    outdated_steps,
)
from exprism.dashboard.components.text import badge, duration, hint, panel, side_by_side, small_table
from exprism.dashboard.components.verdict import verdict_badge
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import cohorts
from exprism.dashboard.pages.addresses import address_of
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Params, pages, shown


@section
def page(view: View) -> list[Any]:
    return [
        _invitation(view),
        later(found),
        *(later(each.on_summary) for each in pages().values() if each.on_summary),
        exports(view),
    ]


def _invitation(view: View) -> html.Form | None:
    """Until the user has a cohort of their own."""
    if any(record.owner == view.store.owner and not record.example for record in view.store.cohorts.all()):
        return None
    advice = "Drop your expression table here, or click. You see how it was read before anything is kept."
    zone = drop_zone("expression", "Try your own data", advice, True, True)
    return cohorts.read.form(zone, "stacked invitation", samples=[])


_findings = remembered(findings)


@section
def found(view: View) -> list[Any]:
    analysis = chosen_analysis(view)
    every = _findings(finished_results(view))
    done = [each for name, each in shown().items() if name in analysis.headlines]
    headlines = [each.headline(view) for each in done if each.headline][::-1]
    biology = [
        side_by_side(*headlines, wider_first=True) if headlines else None,
        _table(view, "Main findings", [e for e in every if not e[1].diagnostic]),
    ]
    fits = [step for step in analysis.planned if isinstance(step.request, Fit)]
    progress = _progress(view, analysis)
    return [
        outdated_steps(view),
        *([*biology, progress] if all(step.done or step.failed for step in fits) else [progress, *biology]),
        _left_out(view, analysis),
        _table(view, "Model diagnostics", [each for each in every if each[1].diagnostic]),
    ]


def _table(view: View, title: str, listed: list[tuple[str, Finding]]) -> html.Section | None:
    rows = [_row(view, chosen_analysis(view).steps[step], finding) for step, finding in listed]
    table = html.Div(small_table(["", "Finding", "Control", ""], rows), className="findings")
    return panel(title, table) if rows else None


def _address(view: View, step: Step, job: Job, finding: Finding) -> str:
    """That of the very thing that the finding names."""
    focus: Params = {}
    if own := shown().get(step.name):
        focus = own.lead(finding.about) if finding.about else own.topics.get(finding.topic, {})
    return f"{address_of(view, job, **focus)}"


def _row(view: View, step: Step, finding: Finding) -> list[Any]:
    job = step.shown
    assert job
    verdict = verdict_badge(finding.verdict) if finding.verdict else None
    return [
        link(finding.topic, _address(view, step, job, finding)),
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
    if not (steps := [step for step in analysis.planned if not step.done]):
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


def _left_out(view: View, analysis: Analysis) -> html.Div | None:
    if not analysis.omission:
        return None
    can_run = any(step.request for step in analysis.left_out)
    run = analyse.button("Run them too", all_methods=True) if can_run else None
    return with_example(view, analysis.omission, run)


@section
def exports(view: View) -> html.Section:
    cohort = {"cohort": view.record.id}
    freeze = link("Freeze as a reference", view.link("references", **kept_runs(view)), "button")
    buttons = [
        download_button("Report (HTML)", "cohort-report", "cohort-report.html", **cohort),
        download_button("Data and scores (h5ad)", "h5ad", "cohort.h5ad", **cohort),
        None if view.record.correction else freeze,
    ]
    return panel("Export", toolbar(*buttons, hint("Both files hold the samples’ names and variables.")))


PAGE = Page(
    path="summary",
    title="Summary",
    question="What varies in this cohort, in which samples, and what predicts survival?",
    draw=page,
    icon="summary",
    group="Top",
    order=20,
    glossary=COMMON_WORDS,
)
