"""Uploading new samples for a cohort. One upload serves every page that scores new samples."""

from typing import Any

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.workspace.tasks import Job, Read
from exprism.dashboard.components.controls import drop_zone, link, toolbar, with_expiry
from exprism.dashboard.components.text import panel, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

TRIALS = {
    "one": ("Try one tumour", "colon_one_tumour.tsv", None),
    "six": ("Try six, with their sample table", "colon_six_tumours.tsv", "colon_six_tumours_samples.tsv"),
}


def reading_job(view: View) -> Job:
    job = view.job(view.get("reading"))
    if job.request_as(Read).cohort != view.record.id:
        raise NotFound("Those samples were uploaded for another cohort.")
    return job


def show(view: View, expression: list[str], samples: str | None, **params: str) -> Outcome:
    job = view.store.submit(Read(cohort=view.record.id, expression=tuple(expression), samples=samples))
    return Outcome(params={"cohort": view.record.id, "reading": job.key, "new": "", "centre": "", **params})


@Action
def place(view: View, fields: Fields) -> Outcome:
    return show(view, fields["expression"], None, **fields["then"])


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.discard_readings(view.store.jobs.get(fields["key"]).request_as(Read))
    return Outcome("Deleted.", params={"reading": ""})


def zone(advice: str, **then: str) -> html.Form:
    """`then` is what else changes in the address once the files are in."""
    drop = drop_zone("expression", "Drop expression files here, or click", with_expiry(advice), True, True)
    return place.form(drop, "stacked", then=then)


def delete_button(key: str, label: str = "Delete") -> html.Button:
    warning = "Delete these files, with their portraits and calls? This cannot be undone."
    return delete.button(label, "danger", warning, key=key)


def earlier(view: View, page: str, **params: Any) -> html.Section | None:
    rows = [
        [
            link(
                job.request_as(Read).file_names(view.store.context),
                view.link(page, reading=job.key, **params),
            ),
            f"{job.submitted.astimezone():%Y-%m-%d %H:%M}",
            toolbar(delete_button(job.key)),
        ]
        for job in view.store.readings(view.record.id)
    ]
    return panel("Earlier uploads", small_table(["Files", "Uploaded", ""], rows)) if rows else None


@Action
def trial(view: View, fields: Fields) -> Outcome:
    _, expression, samples = TRIALS[fields["which"]]
    add = view.store.uploads.add_file
    return show(view, [add(PRECOMPUTED / "try" / expression)], samples and add(PRECOMPUTED / "try" / samples))
