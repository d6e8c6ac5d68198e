"""Where each job's result is shown."""

from typing import Any

from exprism.analysis.methods import anchor_step, method_of
from exprism.analysis.workspace.analysing import AGREEMENT
from exprism.analysis.workspace.references import is_stranded
from exprism.analysis.workspace.tasks import (
    Agree,
    Apply,
    Fit,
    Follow,
    Job,
    NewReference,
    ProjectCohort,
    Read,
    Report,
)
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Params, path_of, projecting_page, shown

_REPORT = {"page": "report", "cohort": ""}


def address_of(view: View, job: Job, **more: Any) -> str | None:
    params = _params(view, job)
    return view.link(**{"cohort": job.request.cohort or ""} | params | more) if params else None


def _params(view: View, job: Job) -> Params:
    new_samples, projector, options = projecting_page()
    match job.request:
        case Fit(method=method):
            return {"page": path_of(method), "tab": method, method: job.key}
        case Follow(follow_up=name, fit=fit, settings=settings) if name in shown():
            method = method_of(job.request.work).name
            return {"page": path_of(name), method: fit, **shown()[name].params(settings)}
        case Follow(fit=fit) | Apply(fit=fit) if parent := view.find_job(fit):
            if isinstance(job.request, Apply) and parent.request_as(Fit).method == projector.name:
                return {"page": new_samples, "reading": job.request.reading, **options(view, job.request)}
            return _params(view, parent)
        case Agree(fits=fits):
            return {"page": path_of(anchor_step()), "tab": AGREEMENT, **fits}
        case ProjectCohort(cohort=cohort, reference=reference):
            source = models.request.cohort if (models := view.find_job(reference)) else None
            return {
                "page": "validate",
                "in": cohort,
                "cohort": source or cohort,
                "reference": not source and reference,
            }
        case NewReference(cohort=None):
            return {"page": "references", "reference": job.key}
        case Report(reference=reference, reading=reading, trial=False):
            return {**_REPORT, "reference": reference, "reading": reading, "report": job.key}
        case Read(reference=reference) as request:
            if reference and not is_stranded(view.store, request):
                return {**_REPORT, "reference": reference, "reading": job.key}
            if not reference and request.expires and not is_stranded(view.store, request):
                return {"page": new_samples, "reading": job.key}
            return {"page": "cohorts", "cohort": "", "reading": job.key}  # Its import summary shows it.
    return {}
