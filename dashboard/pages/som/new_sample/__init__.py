"""The New sample page: uploading samples for a cohort's map, and the options of their projection."""

from typing import Any

from exprism.analysis.readers import Reading
from exprism.analysis.som import FEWEST_TO_CENTRE, SOM
from exprism.analysis.workspace.tasks import Read
from exprism.dashboard.components import new_samples as uploads
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import go_button, grouping_select, select, toolbar
from exprism.dashboard.components.new_samples import TRIALS, trial
from exprism.dashboard.components.runs import current_run, outdated
from exprism.dashboard.components.text import bullets, hint, methods_fold, notice, panel
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page
from exprism.dashboard.pages.som import portraits
from exprism.dashboard.pages.som.new_sample import batch, choices, one_sample
from exprism.dashboard.pages.som.portraits.choices import classifier_job, offer_training, trained_map


@section
def page(view: View) -> list[Any]:
    if (job := current_run(view, SOM)) is None:
        return [offer_training(view)]
    trained_map(view)
    classifier_job(view)  # Started now, so that it is ready by the time that a file is dropped.
    return [outdated(view, job), *(_uploaded(view) if view.get("reading") else _before_upload(view))]


def _before_upload(view: View) -> list[Any]:
    record, trials = view.record, None
    advice = f"One sample or many, in one file or a file each. The map was made from {record.units.label}."
    if record.example == "colon":
        buttons = [trial.button(label, which=which) for which, (label, *_) in TRIALS.items()]
        trials = toolbar(*buttons, hint("These tumours were left out of the example cohort."))
    earlier = uploads.earlier(view, "new-sample", som=view.get("som"))
    return [panel(f"Project onto the map of {record.name}", uploads.zone(advice), trials), earlier]


def _uploaded(view: View) -> list[Any]:
    job = uploads.reading_job(view)
    request = job.request_as(Read)
    leave = [
        go_button("Project other samples", reading="", new="", centre=""),
        uploads.delete_button(job.key),
    ]
    if obstacle := receipt.obstacle(view, job, view.record.units):
        return [*obstacle, toolbar(*leave)]
    reading = view.result(job, Reading)
    options = [
        grouping_select(view),
        select("Method", "method", choices.METHODS, view.choice("method", choices.METHODS)),
    ]
    if reading.receipt.samples >= FEWEST_TO_CENTRE or view.get("centre"):
        options.append(select("Centre on", "centre", choices.CENTRES, view.choice("centre", choices.CENTRES)))
    return [
        toolbar(*options, *leave),
        receipt.folded(reading, receipt.more_files_zone(request)),
        results(view),
        receipt.sample_table_zone(request) if reading.receipt.samples > 1 else None,
    ]


@section
def results(view: View) -> list[Any]:
    projection = choices.projection(view)
    advice = [
        "Most of these samples do not fit the reference. If they are the same tissue measured on another "
        "platform, centring them on their own mean removes that shift, and with it whatever they all share.",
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
    title="New sample",
    question="Where does a new sample stand on this cohort’s map, and does it belong there?",
    draw=page,
    icon="pin",
    order=51,
    glossary=portraits.PAGE.glossary,
    projects=(SOM, choices.projection_params),
)
