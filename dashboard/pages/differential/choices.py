"""The contrast and the cut-offs that the address names."""

from typing import Any

from exprism.analysis.core import Cohort
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult, DifferentialSettings
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.plan import Plan
from exprism.analysis.errors import NotFound
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import current_run
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.address import decoded
from exprism.dashboard.pages.differential.figures.by_group import Terms

_FDRS = {f"{level:g}": f"{100 * level:g}%" for level in (0.001, 0.01, LEVEL, 0.1)}
_FOLDS = {"1": "Any"} | {f"{fold:g}": f"{fold:g}-fold or more" for fold in (1.25, 1.5, 2, 4)}
_plan_of = remembered(DifferentialResult.plan)


def drafted(view: View) -> DifferentialSettings | None:
    """The contrast that is being set up. A run in the address comes before it."""
    if view.get(DIFFERENTIAL.name) or not view.get("design"):
        return None
    return decoded(view.cohort.samples, view.cohort.groupings, view.get("design"))


def chosen_job(view: View) -> Job | None:
    """The run that the address names or sets up, finished or not; otherwise the newest."""
    if not (settings := drafted(view)):
        return current_run(view, DIFFERENTIAL)
    if job := view.job_for(Fit.of(DIFFERENTIAL, view.record, settings)):
        view.pin(DIFFERENTIAL.name, job.key)
    return job


def chosen_run(view: View) -> Job:
    if job := chosen_job(view):
        return view.finished(job)
    raise NotFound("This contrast has not been tested yet.")


def chosen_result(view: View) -> DifferentialResult:
    return view.result(chosen_run(view), DifferentialResult)


def tested_cohort(view: View) -> tuple[Cohort, Plan]:
    """The cohort with the sample table that the chosen run saw, and the samples and groups that it used."""
    request = chosen_run(view).request_as(Fit)
    cohort = view.read(view.store.context.cohort, request.cohort, request.revision).uncorrected
    return cohort, _plan_of(chosen_result(view), cohort)


def tested_terms(view: View) -> Terms:
    """In today's order and colours, unless the groups have changed since the test."""
    (cohort, plan), current = tested_cohort(view), view.is_current(chosen_run(view))
    terms = [term for term in (plan.question.by, plan.question.interaction, plan.question.within) if term]
    groups = view.groups if current else lambda name: view.editable(Grouping.of(cohort, name))
    return Terms(
        [groups(term.variable) for term in terms if term.groups],
        [cohort.samples[term.variable] for term in terms if not term.groups],
    )


def kept_contrasts(view: View) -> list[Job]:
    """The cohort's finished contrasts that are not outdated, the oldest first."""
    return [job for job in view.fits(DIFFERENTIAL)[::-1] if job.state is State.DONE and view.is_current(job)]


def contrast_names(view: View) -> dict[str, str]:
    """Of the kept contrasts, by key. Those that share a title also say how they differ."""
    results = {
        job.key: view.read(view.store.jobs.result, job.key, DifferentialResult)
        for job in kept_contrasts(view)
    }

    def name(result: DifferentialResult) -> str:
        namesakes = [_how(each.settings) for each in results.values() if each.title == result.title]
        own = [part for part in _how(result.settings) if not all(part in other for other in namesakes)]
        return f"{result.title} ({', '.join(own)})" if own else result.title

    return {key: name(result) for key, result in results.items()}


def _how(settings: DifferentialSettings) -> list[str]:
    parts = {
        settings.by: True,
        settings.within: settings.within,
        f"adjusted for {', '.join(settings.covariates)}": settings.covariates,
        "DESeq2": settings.test == "deseq2",
        "unpaired": settings.pairing == "unpaired",
        f"seed {settings.seed}": settings.seed,
    }
    return [part for part, applies in parts.items() if applies]


def cutoffs(view: View) -> Cutoffs:
    return Cutoffs(float(view.choice("fdr", _FDRS, f"{LEVEL:g}")), float(view.choice("fold", _FOLDS)))


def cutoff_selects(view: View) -> list[Any]:
    fdr, fold = cutoffs(view)
    return [select("FDR under", "fdr", _FDRS, f"{fdr:g}"), select("Fold change", "fold", _FOLDS, f"{fold:g}")]
