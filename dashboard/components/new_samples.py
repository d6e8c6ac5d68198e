"""Uploading new samples for a cohort. One upload serves every page that scores new samples."""

from collections.abc import Container
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Units
from exprism.analysis.errors import NotFound
from exprism.analysis.readers import Reading
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Job, Read, ReadAlone, ReadStored
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import drop_zone, link, select_field, submit, toolbar, with_expiry
from exprism.dashboard.components.text import panel, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

TRIALS = {
    "one": ("Try one tumour", "colon_one_tumour.tsv", None),
    "six": ("Try six, with their sample table", "colon_six_tumours.tsv", "colon_six_tumours_samples.tsv"),
}


def cohort_id(view: View) -> str:
    """Blank while the workspace has none."""
    return view.record.id if view.get("cohort") or view.read(view.store.cohorts.all) else ""


def reading_job(view: View) -> Job:
    job = view.job(view.get("reading"))
    if not job.request_as(Read).serves(cohort_id(view)):
        raise NotFound("Those samples were uploaded for another cohort.")
    return job


def chosen(view: View, samples: pd.DataFrame) -> int:
    """The position of the sample in view. A figure that asks is exported with its name and verdict."""
    position = view.position("new", len(samples)) or 0
    view.subject = f"{samples['sample'].iat[position]}: {samples['verdict'].iat[position]}"
    return position


def show(view: View, expression: list[str], samples: str | None, **params: str) -> Outcome:
    kind = Read if (cohort := cohort_id(view)) else ReadAlone
    return _open(view, kind(cohort=cohort or None, expression=tuple(expression), samples=samples), params)


def _open(view: View, request: Read, params: dict[str, str]) -> Outcome:
    key = view.store.submit(request).key
    return Outcome(params={"cohort": request.cohort or "", "reading": key, "new": "", "centre": "", **params})


@Action
def take(view: View, fields: Fields) -> Outcome:
    return _open(
        view, ReadStored.of(view.store.cohorts.record(fields["source"]), view.record.id), fields["then"]
    )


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


def stored_choice(view: View, units: Container[Units] = tuple(Units), **then: str) -> html.Form | None:
    """The other cohorts in these `units` that the user may copy."""
    own = cohort_id(view)
    options = {
        record.id: f"{record.name} ({counted(record.samples, 'sample')})"
        for record in reversed(view.read(view.store.cohorts.all))
        if record.id != own and record.units in units and view.store.cohorts.may_copy(record)
    }
    if not options:
        return None
    choice = select_field("Or take a stored cohort", "source", options, next(iter(options)))
    return take.form([choice, submit("Use its samples", "quiet")], then=then)


def delete_button(job: Job, label: str = "Delete") -> html.Button:
    if job.request.copies:
        warning = "Remove these samples’ portraits, calls and reports? Their cohort stays as it is."
        return delete.button("Remove", "danger", warning, key=job.key)
    warning = "Delete these files, with their portraits and calls? This cannot be undone."
    return delete.button(label, "danger", warning, key=job.key)


def cautions(job: Job, reading: Reading) -> html.Div | None:
    """Of a stored cohort, whose import summary nobody has a reason to unfold."""
    return receipt.warnings(reading.receipt.warnings) if job.request.copies else None


def earlier(view: View, page: str, **params: Any) -> html.Section | None:
    rows = [
        [
            link(
                job.request_as(Read).file_names(view.store.context),
                view.link(page, cohort=cohort_id(view), reading=job.key, **params),
            ),
            f"{job.submitted.astimezone():%Y-%m-%d %H:%M}",
            toolbar(delete_button(job)),
        ]
        for job in view.store.readings(cohort_id(view))
    ]
    return panel("Earlier uploads", small_table(["Files", "Uploaded", ""], rows)) if rows else None


@Action
def trial(view: View, fields: Fields) -> Outcome:
    _, expression, samples = TRIALS[fields["which"]]
    add = view.store.uploads.add_file
    return show(view, [add(PRECOMPUTED / "try" / expression)], samples and add(PRECOMPUTED / "try" / samples))
