"""From the address to a validation: the discovery, the new cohorts, and the jobs that those need."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.reference import Reference
from exprism.analysis.signature import SIGNATURE, SignatureResult, SignatureSettings
from exprism.analysis.som import CLASSIFIER, SOM, Projection
from exprism.analysis.util.cache import remembered
from exprism.analysis.validation import Discovery, Offered, Signature, Validation
from exprism.analysis.validation.choosing import WEIGHTS, chosen_signature
from exprism.analysis.validation.outcome import cohort_methods
from exprism.analysis.validation.study import Answers
from exprism.analysis.workspace import references, validating
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.tasks import Fit, Job, ProjectCohort
from exprism.dashboard.components.controls import label_select
from exprism.dashboard.components.gene_lists import Asked, asked_genes
from exprism.dashboard.components.runs import current_run, follow_up_job, start_once
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import Pending, View

T = TypeVar("T")
_discovery = remembered(Discovery, most=4)
_validation = remembered(Validation.of, most=4)


def frozen(view: View) -> references.Card | None:
    """The reference that is the discovery, unless the cohort is."""
    return references.card(view.store, key) if (key := view.get("reference").strip("-")) else None


def source(view: View) -> CohortRecord | None:
    return validating.source_of(view.store, card.key) if (card := frozen(view)) else view.record


def candidates(view: View) -> list[CohortRecord]:
    own = source(view)
    return [record for record in view.read(view.store.cohorts.all) if not own or record.id != own.id]


def chosen(view: View) -> list[CohortRecord]:
    """In the order in which they were chosen."""
    records = {record.id: record for record in candidates(view)}
    return [records[each] for each in dict.fromkeys(view.get("in").split()) if each in records]


def _ended(view: View, job: Job) -> Job:
    """Once it is done or has failed."""
    try:
        return view.finished(job)
    except Pending as pending:
        if pending.job.state is not State.FAILED:
            raise
        return pending.job


def _models(view: View) -> str:
    if card := frozen(view):
        return card.key
    view.cohort.require_fit_for_new_samples()
    start_once(view, SOM)
    with suppress(Refusal):
        start_once(view, PROGRAMMES)
    som, jobs = current_run(view, SOM), {PROGRAMMES.name: current_run(view, PROGRAMMES)}
    assert som
    jobs[SOM.name] = view.finished(som)
    if grouping := view.grouping():
        jobs[CLASSIFIER.name] = follow_up_job(view, CLASSIFIER, som, by=grouping.name)
    fits = {step: job.key for step, job in jobs.items() if job and _ended(view, job).state is State.DONE}
    return view.finished(view.ensure(validating.models_of(view.store, view.record, fits))).key


def _reference(view: View, key: str) -> Reference:
    """Another's was published for scoring only, and is no job of the visitor's."""
    return view.result(job, Reference) if (job := view.find_job(key)) else view.store.for_scoring(key)[1]


def validation(view: View) -> Validation:
    if not (records := chosen(view)):
        raise Refusal("Choose a cohort to validate in.")
    key, own, load = _models(view), source(view), view.store.cohorts.load
    jobs = [view.ensure(ProjectCohort(cohort=record.id, reference=key)) for record in records]
    offered, names = [], [record.name for record in records]
    for place, (record, job) in enumerate(zip(records, jobs, strict=True), 1):
        job = _ended(view, job)
        projection = view.result(job, Projection) if job.state is State.DONE else job.error
        name = f"{record.name} ({place})" if names.count(record.name) > 1 else record.name
        offered.append(Offered(name, view.read(load, record.id).uncorrected, projection))
    return _validation(_discovery(_reference(view, key), view.read(load, own.id) if own else None), offered)


def asked(view: View) -> Asked:
    found = validation(view)
    return asked_genes(view, "genes", (found.discovery.cohort or found.cohorts[0].cohort).genes)


def signature(view: View) -> Signature | None:
    found, record = validation(view), source(view)

    def fit(settings: SignatureSettings) -> SignatureResult:
        assert record
        return view.result(view.ensure(Fit.of(SIGNATURE, record, settings)), SignatureResult)

    genes, weights = asked(view), view.choice("weights", WEIGHTS, "")
    newest = view.read(validating.newest_settings, view.store, record, SIGNATURE)
    sources, first = partial(view.read, validating.cohorts_with, view.store), found.cohorts[0].cohort
    return chosen_signature(
        found.discovery, genes.names, weights, fit, newest, first, genes.picked_from, sources
    )


def shown(view: View, answers: Answers[T]) -> tuple[str, T]:
    """The one cohort that a card shows."""
    name = view.label("shown", found := answers.required(), next(iter(found)))
    return name, found[name]


def cohort_select(view: View, answers: Answers[T]) -> html.Label | None:
    return (
        label_select("In", "shown", answers.found, shown(view, answers)[0])
        if len(answers.found) > 1
        else None
    )


def with_methods(view: View, figure: Figure) -> Figure:
    return replace(figure, methods=f"{cohort_methods(validation(view))} {figure.methods}".strip())
