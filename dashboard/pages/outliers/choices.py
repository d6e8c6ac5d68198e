"""From the address to a caller's result and to the sample in view.

A patient's genes are as private as their name, so the address holds a gene by its row in the cohort.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.method import FollowUp
from exprism.analysis.outliers import CALLERS, OUTLIERS, NewOutliers, OutlierResult, OutlierSettings, Scored
from exprism.analysis.outliers.counts import require_counts
from exprism.analysis.readers import Reading
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Job, Read
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.new_samples import chosen, reading_job
from exprism.dashboard.components.runs import required_run
from exprism.dashboard.framework.actions import Outcome
from exprism.dashboard.framework.view import View

_USUAL = OutlierSettings()
FIXED: dict[str, dict[str, Any]] = {
    "ridge": {"method": "ridge", "preset": _USUAL.preset, "epochs": _USUAL.epochs},
    "abeille": {"method": "abeille", "preset": "adapted", "fdr": _USUAL.fdr},
    "published": {"method": "abeille", "preset": "published", "fdr": _USUAL.fdr},
}
"""For each caller, the settings that choosing it decides, and those that it does not read."""
_COHORT = "-"
_of_sample = remembered(Scored.of_sample, most=8)


def _caller_of(job: Job) -> str:
    return OutlierSettings.parse(job.request_as(Fit).settings).caller


def caller(view: View) -> str:
    """That of the run in the address, or else the chosen one."""
    asked, job = view.choice("caller", CALLERS), view.find_job(view.get(OUTLIERS.name))
    return _caller_of(job) if job and job.request_as(Fit).method == OUTLIERS.name else asked


def fit_job(view: View) -> Job:
    return required_run(view, OUTLIERS, **FIXED[caller(view)])


def result(view: View) -> OutlierResult:
    return view.result(fit_job(view), OutlierResult)


def run_of(view: View, method: str) -> Job | None:
    """The run in view if it is of this method; otherwise the newest usable one with the default preset."""
    if FIXED[caller(view)]["method"] == method:
        return fit_job(view)
    runs = [job for job in view.fits(OUTLIERS) if _caller_of(job) == method]
    usable = (job for job in runs if job.state is State.DONE or job.state.unfinished)
    return next(filter(view.is_current, usable), None)


def named_job(view: View, param: str, work: FollowUp[Any, Any, Any]) -> Job | None:
    """The list of genes that the address names. It holds rows of the cohort, so it serves every caller."""
    job = view.find_job(view.get(param))
    if job and isinstance(job.request, Follow) and job.request.follow_up == work.name:
        return job if job.request.cohort == view.record.id else None
    return None


def keep_named(view: View, param: str, work: FollowUp[Any, Any, Any], **settings: Any) -> Outcome:
    request = Follow.of(work, view.record, fit_job(view).key, work.settings(**settings))
    return Outcome(params={param: view.store.submit(request).key})


def delete_named(view: View, param: str, work: FollowUp[Any, Any, Any], message: str) -> Outcome:
    if job := named_job(view, param, work):
        view.store.delete_job(job.key)
    return Outcome(message, params={param: ""})


def shows_upload(view: View) -> bool:
    return view.get("reading") not in ("", _COHORT)


@dataclass(frozen=True)
class Subject:
    """The sample in view."""

    result: OutlierResult
    scored: Scored
    column: int
    counts: Array
    """For every gene of the cohort."""

    @property
    def about(self) -> pd.Series:
        return self.scored.samples.iloc[self.column]

    @property
    def withheld(self) -> bool:
        return bool(self.about["verdict"] == NOT_COMPARABLE)


def gene_scores(view: View) -> pd.DataFrame:
    """Of the sample in view, indexed by each gene's row in the cohort."""
    if (shown := subject(view)).withheld:
        raise Refusal("This sample is not comparable to the reference, so its calls are withheld.")
    return _of_sample(shown.scored, shown.column)


def subject(view: View) -> Subject:
    fitted = result(view)
    if not shows_upload(view):
        column = view.position("sample", len(fitted.samples))
        if column is None:
            column = int(fitted.calls.index[0][1]) if fitted.n_calls else 0
        if not view.get("sample"):
            view.pin("sample", str(column))
        return Subject(fitted, fitted, column, view.cohort.values[:, column])
    reading = reading_job(view)
    require_counts(view.result(reading, Reading).cohort)
    request = Apply(cohort=view.record.id, fit=fit_job(view).key, reading=reading.key)
    new = view.result(view.ensure(request), NewOutliers)
    column = chosen(view, new.samples)
    return Subject(fitted, new, column, new.counts[:, column])


def source_select(view: View) -> html.Label | None:
    jobs = view.store.readings(view.record.id) + ([reading_job(view)] if shows_upload(view) else [])
    uploads = {job.request_as(Read).expression: job for job in jobs}.values()
    options = {job.key: job.request_as(Read).file_names(view.store.context) for job in uploads}
    if not options:
        return None
    return select(
        "Samples of", "reading", {_COHORT: "The cohort", **options}, view.get("reading") or _COHORT, "new"
    )


def sample_select(view: View, clears: str) -> html.Label:
    shown = subject(view)
    options = {
        str(
            row.Index
        ): f"{row.sample} ({'withheld' if pd.isna(row.calls) else counted(int(row.calls), 'call')})"
        for row in shown.scored.samples.itertuples()
    }
    return select("Sample", "new" if shows_upload(view) else "sample", options, str(shown.column), clears)
