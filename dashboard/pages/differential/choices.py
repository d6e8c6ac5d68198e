"""The contrast and the cut-offs that the address names."""

from typing import Any

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import required_run
from exprism.dashboard.framework.view import View

_FDRS = {f"{level:g}": f"{100 * level:g}%" for level in (0.001, 0.01, LEVEL, 0.1)}
_FOLDS = {"1": "Any"} | {f"{fold:g}": f"{fold:g}-fold or more" for fold in (1.25, 1.5, 2, 4)}


def chosen_run(view: View) -> Job:
    return required_run(view, DIFFERENTIAL)


def chosen_result(view: View) -> DifferentialResult:
    return view.result(chosen_run(view), DifferentialResult)


def kept_contrasts(view: View) -> list[Job]:
    """The cohort's finished contrasts that are not outdated, the oldest first."""
    return [job for job in view.fits(DIFFERENTIAL)[::-1] if job.state is State.DONE and view.is_current(job)]


def cutoffs(view: View) -> Cutoffs:
    return Cutoffs(float(view.choice("fdr", _FDRS, f"{LEVEL:g}")), float(view.choice("fold", _FOLDS)))


def cutoff_selects(view: View) -> list[Any]:
    fdr, fold = cutoffs(view)
    return [select("FDR under", "fdr", _FDRS, f"{fdr:g}"), select("Fold change", "fold", _FOLDS, f"{fold:g}")]
