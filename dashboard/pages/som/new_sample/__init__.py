"""The New sample page: what uploaded samples are, and their projection on a cohort's map."""

from typing import Any

from exprism.analysis.errors import NotFound
from exprism.analysis.readers import Reading
from exprism.analysis.som import FEWEST_TO_CENTRE, SOM
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Read
from exprism.dashboard.components import new_samples as uploads
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import go_button, grouping_select, select, toolbar
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.new_samples import TRIALS, trial
from exprism.dashboard.components.refusal import no_cohort
from exprism.dashboard.components.runs import current_run, outdated
from exprism.dashboard.components.text import bullets, hint, methods_fold, notice, panel
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.registry import Page
from exprism.dashboard.pages.som import portraits
from exprism.dashboard.pages.som.new_sample import batch, choices, identity, one_sample
from exprism.dashboard.pages.som.portraits.choices import classifier_job, offer_training, trained_map


@section
def page(view: View) -> list[Any]:
    try:
        cohort = uploads.cohort_id(view)
    except NotFound as missing:
        return [no_cohort(view, missing)]
    if cohort:
        view.cohort.require_fit_for_new_samples()
    # Drawn first: if the job ends in between, either the map is used or its panel redraws the page.
    awaited = map_to_come(view) if cohort else None
    job = current_run(view, SOM) if cohort else None
    if mapped := bool(job and job.state is State.DONE):
        trained_map(view)
        classifier_job(view)  # Started now, so that it is ready by the time that a file is dropped.
    parts = _uploaded(view, mapped) if view.get("reading") else _before_upload(view, mapped)
    return [outdated(view, job), *parts, None if mapped else awaited]


@section
def map_to_come(view: View) -> list[Any]:
    """The offer to train one, its progress or its failure."""
    if current_run(view, SOM) is None:
        return [offer_training(view)]
    trained_map(view)
    return []


def _before_upload(view: View, mapped: bool) -> list[Any]:
    title, advice, trials = "What is this sample?", "One sample or many, in one file or a file each.", None
    if mapped:
        title = f"Project onto the map of {view.record.name}"
        advice += f" The map was made from {view.record.units.label}."
    if not mapped or view.record.example == "colon":
        buttons = [trial.button(label, which=which) for which, (label, *_) in TRIALS.items()]
        trials = toolbar(*buttons, hint("These tumours were left out of the example cohort."))
    about = hint(
        "Each sample is also compared with 50 normal tissues and 33 cancers, which needs no reference."
    )
    return [
        panel(title, uploads.zone(advice), about, uploads.stored_choice(view), trials),
        uploads.earlier(view, "new-sample", som=view.get("som")),
    ]


def _uploaded(view: View, mapped: bool) -> list[Any]:
    job = uploads.reading_job(view)
    request = job.request_as(Read)
    leave = [
        go_button(f"{'Project' if mapped else 'Identify'} other samples", reading="", new="", centre=""),
        uploads.delete_button(job),
    ]
    if obstacle := receipt.obstacle(view, job, view.record.units if mapped else None):
        return [*obstacle, toolbar(*leave)]
    reading = view.result(job, Reading)
    return [
        toolbar(*(_options(view, reading) if mapped else ()), *leave),
        uploads.cautions(job, reading),
        receipt.folded(reading, receipt.more_files_zone(request)),
        *([results(view)] if mapped else _by_the_atlas_alone(view)),
        receipt.sample_table_zone(request) if mapped and reading.receipt.samples > 1 else None,
    ]


def _options(view: View, reading: Reading) -> list[Any]:
    options = [
        grouping_select(view),
        select("Method", "method", choices.METHODS, view.choice("method", choices.METHODS)),
    ]
    if reading.receipt.samples >= FEWEST_TO_CENTRE or view.get("centre"):
        options.append(select("Centre on", "centre", choices.CENTRES, view.choice("centre", choices.CENTRES)))
    return options


def _by_the_atlas_alone(view: View) -> list[Any]:
    return [identity.every(view) if len(identity.table(view)) > 1 else None, identity.one(view)]


@section
def results(view: View) -> list[Any]:
    try:
        projection = choices.projection(view)
    except Pending as pending:
        if pending.job.state.unfinished:
            raise
        return [job_panel(view.store, pending.job), *_by_the_atlas_alone(view)]
    advice = [
        "Most of these samples do not fit the reference. If they are the same tissue measured on another "
        "platform, centring them on their own mean removes that shift, and with it any biology that they "
        "all share.",
        go_button("Centre this batch on its own mean", "button primary", centre="batch"),
    ]
    many = len(projection.samples) > 1
    return [
        notice(advice, "doubt") if projection.suggest_centring else None,
        notice(bullets(projection.notes)) if projection.notes else None,
        batch.verdicts(view) if many else None,
        one_sample.report(view),
        batch.groups(view) if many else None,
        methods_fold(projection.methods_paragraph()),
    ]


PAGE = Page(
    path="new-sample",
    title="Project",
    question="What tissue is a new sample, and where does it lie on this cohort’s map?",
    draw=page,
    icon="pin",
    group="New samples",
    order=51,
    needs_cohort=False,
    glossary=portraits.PAGE.glossary,
    projects=(SOM, choices.projection_params),
)
