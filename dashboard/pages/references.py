"""The References page: freezing a cohort, and moving a reference between installations."""

from typing import Any

from dash import html

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.reference import Reference
from exprism.analysis.util.files import Damaged
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis, Step
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Follow, Job, Read
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import (
    download_button,
    drop_zone,
    link,
    select,
    submit,
    text_field,
    toolbar,
    with_expiry,
)
from exprism.dashboard.components.job_panel import progress_bar
from exprism.dashboard.components.runs import chosen_analysis, described_run, kept_runs
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import badge, facts, hint, notice, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of
from exprism.dashboard.pages.registry import Page

_DELETING = "Delete this version, with your reports and uploads against it? This cannot be undone."


@Action
def freeze(view: View, fields: Fields) -> Outcome:
    request = references.next_version(chosen_analysis(view), fields["name"])
    return Outcome(params={"reference": view.store.submit(request).key})


@Action
def take_in(view: View, fields: Fields) -> Outcome:
    if not fields["file"]:
        raise Refusal("Choose the file of a reference first.")
    request = references.importing(view.store, fields["file"][0], fields["name"].strip(), may_retry=True)
    return Outcome(params={"reference": view.store.submit(request).key})


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_job(fields["key"])
    return Outcome("Deleted.", params={"reference": ""})


@Action
def publish(view: View, fields: Fields) -> Outcome:
    references.publish(view.store, fields["key"], fields["published"])
    return Outcome("Published to the lab." if fields["published"] else "Withdrawn.")


@Action
def score(view: View, fields: Fields) -> Outcome:
    key = view.get("reference")
    reading = view.store.submit(Read(reference=key, expression=tuple(fields["expression"])))
    return Outcome(params={"page": "report", "reading": reading.key, "new": ""})


@section
def page(view: View) -> list[Any]:
    if view.get("reference"):
        return [
            toolbar(link("All references", view.link("references", cohort=view.get("cohort")), "button")),
            one(view),
        ]
    rows = [_row(view, job) for job in references.references(view.store)]
    zone = drop_zone("file", "Drop a reference here, or click", "One that Exprism exported", at_once=True)
    renaming = text_field("Name", "name", placeholder="As in the file")
    importing = take_in.form([renaming, zone, submit("Import", "quiet")], "stacked")
    return [
        panel("Your references", small_table(["Name", "Models", "Made", ""], rows)) if rows else None,
        _of_the_lab(view),
        _left_behind(view),
        side_by_side(freezing(view), panel("Import a reference", importing)),
    ]


def _left_behind(view: View) -> html.Section | None:
    if not (jobs := references.left_behind(view.store)):
        return None
    about = hint(
        "The cohort, map or reference that these were for has been withdrawn or deleted by its owner."
    )
    return panel("Your earlier reports and uploads", about, _report_table(view, jobs))


def _of_the_lab(view: View) -> html.Section | None:
    rows = [
        [
            link(each.label.title, view.link("references", cohort=view.get("cohort"), reference=each.key)),
            _contents(each),
            view.store.workspace.accounts.name_of(each.owner),
        ]
        for each in references.published(view.store)
    ]
    return panel("Published to the lab", small_table(["Name", "Models", "By"], rows)) if rows else None


def _contents(reference: references.Card) -> str:
    text = ", ".join(reference.contents)
    return text[0].upper() + text[1:]


def _is_published(view: View, key: str) -> bool:
    return view.store.workspace.shares.grant(view.store.owner, "reference", key).lab


def _row(view: View, job: Job) -> list[Any]:
    state: Any = html.Small(job.error or "Cancelled")
    if job.state is State.DONE:
        published = html.Small("Published to the lab") if _is_published(view, job.key) else None
        try:
            state = [_contents(references.card(view.store, job.key)), published]
        except Damaged as damaged:
            state = html.Small(str(damaged))
    elif job.state.unfinished:
        state = progress_bar(view.store, job)
    return [
        link(
            references.label_of(job).title,
            view.link("references", cohort=view.get("cohort"), reference=job.key),
        ),
        state,
        html.Time(f"{job.submitted.astimezone():%Y-%m-%d}"),
        toolbar(delete.button("Delete", "danger", _DELETING, key=job.key)),
    ]


@section
def freezing(view: View) -> html.Section:
    view.store.cohorts.check_copyable(view.record.id)
    view.cohort.require_fit_for_new_samples()
    analysis = chosen_analysis(view)
    steps = [step for step in analysis.steps.values() if step.name in references.FROZEN]
    missing = [step.title for step in steps if step.request and not step.done]
    advice = [
        f"A reference frozen now would lack: {listed(missing, 9)}.",
        link("Analyse everything", view.link("summary", **kept_runs(view))),
    ]
    return panel(
        f"Freeze {view.record.name}",
        hint(
            "Its models are copied as they stand, and never change. Freezing under the same name adds a "
            "version."
        ),
        toolbar(*(_run_select(view, analysis, step) for step in steps if step.done)),
        notice(advice, "doubt") if missing else None,
        freeze.form([text_field("Name of the reference", "name", view.record.name), submit("Freeze")]),
    )


def _run_select(view: View, analysis: Analysis, step: Step) -> html.Label | None:
    """Where there is more than one model that it could take."""
    names = {
        job.key: job.request.grouping if isinstance(job.request, Follow) else described_run(view, job, {})
        for job in analysis.alternatives(step)
    }
    title = f"{step.request.work.title} of" if isinstance(step.request, Follow) else step.title
    return select(title, step.name, names, step.job.key) if step.job and len(names) > 1 else None


def _chosen(view: View) -> references.Card:
    if job := view.store.jobs.find(key := view.get("reference")):
        if key not in {each.key for each in references.references(view.store)}:
            raise NotFound("That address does not point at a reference.")
        view.result(job, Reference)
    return references.card(view.store, key)


@section
def one(view: View) -> list[Any]:
    chosen = _chosen(view)
    shown = {
        "Samples": f"{chosen.samples:,}",
        "Units": chosen.units.label,
        "Models": _contents(chosen),
        "Fingerprint": chosen.label.fingerprint,
    }
    zone = drop_zone(
        "expression",
        "Drop expression files here, or click",
        with_expiry("Each sample gets a report, which only you see."),
        True,
        True,
    )
    own = view.store.jobs.find(chosen.key)
    return [
        panel(chosen.label.title, facts(shown), score.form(zone, "stacked")),
        _reports(view, chosen.key),
        later(changed) if references.earlier_versions(view.store, chosen.key) else None,
        _publishing(view, chosen.key) if own and view.store.workspace.accounts.all() else None,
        _export(own, view.result(own, Reference)) if own else None,
    ]


def _publishing(view: View, key: str) -> html.Section:
    published = _is_published(view, key)
    about = (
        f"Everyone in the lab {'can' if published else 'could then'} get reports on their own samples "
        "against it. They cannot read or export its samples, and you do not see theirs."
    )
    button = publish.button(
        "Withdraw" if published else "Publish to the lab", key=key, published=not published
    )
    return panel("For the lab", hint(about), button)


def _reports(view: View, key: str) -> html.Section | None:
    jobs = references.reports(view.store, key)
    return panel("Reports", _report_table(view, jobs)) if jobs else None


def _report_table(view: View, jobs: list[Job]) -> html.Div:
    def row(job: Job) -> list[Any]:
        return [
            link(job.title, f"{address_of(view, job)}"),
            f"{job.submitted.astimezone():%Y-%m-%d %H:%M}",
            None if view.is_current(job) else badge("Outdated", "doubt"),
        ]

    return small_table(["Name", "Made", ""], map(row, jobs))


def _export(job: Job, reference: Reference) -> html.Section:
    file = f"{reference.label.name}-v{reference.label.version}.exprism"
    warning = (
        f"The file holds, in effect, the expression of all {len(reference.gate.samples):,} samples, so "
        "share it only as you would the cohort. It has no sample names. Without the clinical fields it "
        "predicts no group and no risk, since those models could reveal the samples’ values."
    )
    buttons = [
        download_button("Export", "reference", file, key=job.key),
        download_button("Export with clinical fields", "reference", file, key=job.key, clinical=True)
        if reference.contents != reference.without_clinical().contents
        else None,
    ]
    return panel("For another installation", hint(warning), toolbar(*buttons))


def _change_rows(view: View, figure: Figure) -> Any:
    if figure.table.empty:
        return notice("No earlier call would change.", "good")
    headers = {
        "sample": "Sample",
        "call": "Call",
        "version": "In version",
        "before": "Was",
        "after": "Would be",
    }
    return data_table(figure.table.head(2000), headers)


@card("references-changed", body=_change_rows)
def changed(view: View) -> Figure:
    key = _chosen(view).key
    table = references.changed_calls(view.store, key, lambda request: view.finished(view.ensure(request)).key)
    caption = (
        "The uploads of earlier versions, scored again on this one. Their own reports stay as they were."
    )
    return Figure("What this version would change", counted(len(table), "call"), caption, table)


PAGE = Page(
    path="references",
    title="References",
    question="Freeze a cohort’s models, and report on new patients against them.",
    draw=page,
    icon="archive",
    group="New samples",
    order=110,
    needs_cohort=False,
)
