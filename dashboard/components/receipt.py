"""The receipt of an upload, and the questions that it asks."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from dash import html

from exprism.analysis.core import Cohort, Units
from exprism.analysis.readers import Question, Reading, Receipt
from exprism.analysis.readers.samples.survival import LATER
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.tasks import Download, Job, Read, ReadStored
from exprism.analysis.workspace.tasks.imports import stored
from exprism.dashboard.components.controls import drop_zone, select_field, submit, tick_list, toolbar
from exprism.dashboard.components.job_panel import job_panel
from exprism.dashboard.components.text import bullets, facts, fold, notice, panel, side_by_side, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import Pending, View

_ANSWER = "answer:"


def receipt_facts(receipt: Receipt, mendable: bool = True) -> list[Any]:
    """`mendable` is for the reading in the address, whose questions can still be answered."""
    shown = {
        "Genes": f"{receipt.genes:,}",
        "Samples": f"{receipt.samples:,}",
        "Species": receipt.species.label,
        "Units": receipt.units.label,
        "Identifiers": f"{receipt.id_type} ({receipt.recognised_genes:,} with a symbol)",
    }
    if receipt.patients is not None:
        shown["Survival"] = f"{receipt.patients:,} patients, {receipt.events:,} events"
    variables = [f"Sample variables: {listed(receipt.variables, 12)}."] if receipt.variables else []
    lines: list[Any] = [
        *([f"Read {'; '.join(receipt.files_read)}."] if receipt.files else []),
        *filter(None, [receipt.preprocessing]),
        *variables,
    ]
    lines += [[html.Strong("Study design"), bullets(receipt.design)]] if receipt.design else []
    shown_answers = [(question.id, question.answer) for question in receipt.questions]
    offers = [
        answer.button(
            pairing_label(each),
            "primary",
            shown=shown_answers,
            confirm_all=False,
            **{_ANSWER + each.id: each.suggested},
        )
        for each in receipt.questions
        if each.offered and mendable
    ]
    return [warnings(receipt.warnings, toolbar(*offers)), facts(shown), bullets([*lines, *_notes(receipt)])]


def warnings(lines: Sequence[str], *ways: Any) -> html.Div | None:
    return notice([html.Strong("Check this"), bullets(lines), *ways], "doubt") if lines else None


def _notes(receipt: Receipt) -> list[Any]:
    """Those about one file go under its name."""
    names, plain = (
        {file.name for file in receipt.files},
        [n for n in receipt.notes if n not in receipt.warnings],
    )
    shown: list[Any] = []
    for file, notes in groupby(plain, lambda note: note.partition(": ")[0]):
        if file in names:
            shown.append([html.Strong(file), bullets(note.partition(": ")[2] for note in notes)])
        else:
            shown += notes
    return shown


def corner(cohort: Cohort) -> html.Div:
    """The first genes that are not zero throughout, as zeros would confirm nothing."""
    places = np.sort(np.argsort(~cohort.values[:1000, :5].any(axis=1), kind="stable")[:5])
    genes = cohort.genes.iloc[places]
    rows = [
        [gene, symbol, *("missing" if np.isnan(value) else f"{value:.10g}" for value in values)]
        for gene, symbol, values in zip(
            genes["gene"], genes["symbol"], cohort.values[places, :5], strict=True
        )
    ]
    return small_table(["Gene", "Symbol", *cohort.samples.index[:5]], rows)


def _unsettled(job: Job, receipt: Receipt, reference: Units | None) -> list[Question]:
    """What to ask of new samples. For them it also matters whether values were divided by gene length."""
    differs = reference and receipt.units.per_length != reference.per_length
    in_doubt = receipt.units is Units.LINEAR or (differs and receipt.units is not Units.COUNTS)
    ask_units = reference and in_doubt and "units" not in job.request_as(Read).answers
    return [each for each in receipt.questions if each.open or (ask_units and each.id == "units")]


def obstacle(view: View, job: Job, reference: Units | None = None) -> list[Any]:
    """What keeps new samples from being scored: their reading's progress, its failure or its questions."""
    try:
        reading = view.result(job, Reading)
    except Pending as pending:
        return [job_panel(view.store, pending.job), *remedies(view, pending.job)]
    if not (asked := _unsettled(job, reading.receipt, reference)):
        return []
    read = [*receipt_facts(reading.receipt), corner(reading.cohort)]
    return [ask(asked), panel("Import summary", *read)]


def folded(reading: Reading, *more: Any, title: str = "", revisable: bool = True) -> html.Details:
    receipt = reading.receipt
    title = title or f"Import summary: {receipt.genes:,} genes; {receipt.units.label}"
    questions = revise(receipt.questions) if revisable else None
    return fold(title, *receipt_facts(receipt), corner(reading.cohort), questions, *more)


def pairing_label(question: Question) -> str:
    return f"Pair {question.id.partition('pair:')[2]} with the row {question.suggested}"


def question_fields(questions: Sequence[Question]) -> list[Any]:
    return [
        tick_list(q.text, _ANSWER + q.id, {k: v for k, v in q.options.items() if k != LATER}, q.chosen)
        if q.several
        else select_field(q.text, _ANSWER + q.id, q.options, q.answer)
        for q in questions
    ]


def answers_in(fields: Fields) -> dict[str, str]:
    """Ticks come as a list."""
    given = {name.removeprefix(_ANSWER): value for name, value in fields.items() if name.startswith(_ANSWER)}
    return {
        key: value if isinstance(value, str) else ",".join(value) or LATER for key, value in given.items()
    }


def _request(view: View) -> Read:
    return view.store.jobs.get(view.get("reading")).request_as(Read)


def _read(view: View, request: Read) -> Outcome:
    return Outcome(params={"reading": view.store.submit(request).key})


@Action
def answer(view: View, fields: Fields) -> Outcome:
    return _read(
        view, _request(view).answered(dict(fields["shown"]), answers_in(fields), fields["confirm_all"])
    )


@Action
def forget_answers(view: View, fields: Fields) -> Outcome:
    return _read(view, _request(view).model_copy(update={"answers": {}}))


@Action
def change_sample_tables(view: View, fields: Fields) -> Outcome:
    return _read(view, _request(view).with_sample_tables(fields["samples"]))


@Action
def change_files(view: View, fields: Fields) -> Outcome:
    """Add some or leave one out. The others need not be uploaded again."""
    old = _request(view)
    uploads = [
        upload for upload in (*old.expression, *fields.get("more", ())) if upload != fields.get("leave")
    ]
    new = old.with_files(uploads)
    outcome = _read(view, new)
    if new.expression != old.expression:
        view.store.discard_readings(old)
    return outcome


def _form(questions: Sequence[Question], style: str, confirm: bool) -> html.Form:
    fields = [*question_fields(questions), submit("Confirm") if confirm else None]
    return answer.form(fields, style, shown=[(q.id, q.answer) for q in questions], confirm_all=confirm)


def doubt(form: html.Form) -> html.Div:
    return notice(
        [html.Strong("The file leaves this open. The likeliest answer is selected."), form], "doubt"
    )


def ask(questions: Sequence[Question]) -> html.Div:
    """Questions that must be answered before going on."""
    return doubt(_form(questions, "inline", confirm=True))


def revise(questions: Sequence[Question]) -> html.Form:
    return _form(questions, "at-once", confirm=False)


def sample_table_zone(request: Read) -> html.Form | None:
    if isinstance(request, ReadStored):  # Its table is edited on its own Samples page.
        return None
    title = "Replace the sample table" if request.samples else "Add a sample table"
    advice = "A row per sample or patient, with its group and anything else you know"
    return change_sample_tables.form(drop_zone("samples", title, advice, many=True, at_once=True), "stacked")


def more_files_zone(request: Read) -> html.Form | None:
    if isinstance(request, Download | ReadStored):
        return None
    advice = "More samples, or a table of transcripts, probes or orthologues"
    return change_files.form(drop_zone("more", "Add more files", advice, many=True, at_once=True), "stacked")


def zones(request: Read) -> html.Div:
    return side_by_side(more_files_zone(request), sample_table_zone(request))


def remedies(view: View, job: Job) -> list[Any]:
    """Ways on from a refusal that keep the files which are not at fault."""
    request = job.request_as(Read)
    if job.state.unfinished:
        return []
    ways: list[Any] = [
        change_sample_tables.button("Go on without the sample table", samples=[])
        if request.samples
        else None,
        forget_answers.button("Reset my answers") if request.answers else None,
    ]
    if len(request.expression) > 1:
        files = zip(request.expression, stored(view.store.context, request.expression), strict=True)
        names = {upload: source.name for upload, source in files}
        blamed = next((u for u, name in names.items() if job.error.startswith(name)), request.expression[0])
        choice = select_field("File", "leave", names, blamed)
        ways.append(change_files.form([choice, submit("Go on without this file", "quiet")]))
    mend = side_by_side(more_files_zone(request), sample_table_zone(request) if request.samples else None)
    return [toolbar(*ways) if any(way is not None for way in ways) else None, mend]
