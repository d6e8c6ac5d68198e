"""Adding to a stored cohort's sample table or replacing it, with any questions that the new one raises."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Question, SampleTable
from exprism.analysis.workspace import sample_tables
from exprism.analysis.workspace.tasks.imports import stored
from exprism.dashboard.components import receipt
from exprism.dashboard.components.controls import drop_zone, submit, toolbar
from exprism.dashboard.components.text import bullets, notice, panel, side_by_side
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View, opaque

_DONE = {"table": "", "adding": "", "answered": ""}


def _token(question_id: str, answer: str) -> str:
    """An answer as the address holds it, where the names in it must not show."""
    return opaque(f"{question_id}={answer}")


def _joined(
    view: View, uploads: tuple[str, ...], add: bool, tokens: list[str]
) -> tuple[SampleTable, dict[str, str]]:
    """With the answers. One can raise a further question, so this reads until no token answers one."""
    answers: dict[str, str] = {}
    while True:
        read = sample_tables.joined_to(view.cohort.samples, stored(view.store.context, uploads), answers, add)
        chosen = {q.id: [a for a in q.options if _token(q.id, a) in tokens] for q in _pending(read, answers)}
        if not (given := {key: ",".join(options) for key, options in chosen.items() if options}):
            return read, answers
        answers |= given


def _pending(read: SampleTable, answers: dict[str, str]) -> list[Question]:
    return [each for each in read.questions if each.open or (each.offered and each.id not in answers)]


def _take_or_ask(view: View, uploads: tuple[str, ...], add: bool, tokens: list[str]) -> Outcome:
    read, answers = _joined(view, uploads, add, tokens)
    if _pending(read, answers):
        return Outcome(
            params={"table": "-".join(uploads), "adding": "yes" * add, "answered": "-".join(tokens)}
        )
    sample_tables.Editor(view.store.cohorts, view.record.id).take(
        stored(view.store.context, uploads), answers, add
    )
    view.store.remove_unused(set(uploads))
    done = "The variables were added." if add else "The sample table was replaced."
    return Outcome(f"{done} Its import summary is under Changes.", params=_DONE)


def _waiting(view: View) -> tuple[tuple[str, ...], bool, list[str]]:
    tokens = list(filter(None, view.get("answered").split("-")))
    return tuple(view.get("table").split("-")), bool(view.get("adding")), tokens


@Action
def upload(view: View, fields: Fields) -> Outcome:
    try:
        return _take_or_ask(view, tuple(fields["samples"]), fields["add"], [])
    except Refusal:
        view.store.remove_unused(set(fields["samples"]))
        raise


@Action
def confirm(view: View, fields: Fields) -> Outcome:
    uploads, add, tokens = _waiting(view)
    asked, given = _pending(*_joined(view, uploads, add, tokens)), receipt.answers_in(fields)
    answered = (each.model_copy(update={"answer": given[each.id]}) for each in asked if each.id in given)
    return _take_or_ask(
        view, uploads, add, [*tokens, *(_token(q.id, option) for q in answered for option in q.chosen)]
    )


@Action
def discard(view: View, fields: Fields) -> Outcome:
    view.store.remove_unused(set(_waiting(view)[0]))
    return Outcome(params=_DONE)


def zones() -> html.Div:
    kept = "Results that do not use them are kept, and you can undo it."
    adding = drop_zone(
        "samples", "Add variables from a table", f"They join the existing ones. {kept}", True, True
    )
    replacing = drop_zone(
        "samples", "Upload a new sample table", f"It replaces the existing variables. {kept}", True, True
    )
    return side_by_side(
        upload.form(adding, "stacked", add=True), upload.form(replacing, "stacked", add=False)
    )


def questions(view: View) -> list[Any]:
    leave = toolbar(discard.button("Keep the table as it was"))
    try:
        read, answers = _joined(view, *_waiting(view))
    except Refusal as refusal:
        return [notice(str(refusal), "bad"), leave]
    # Here a likely pair is preselected, as nothing is kept until it is confirmed.
    asked = [
        each.model_copy(update={"answer": each.suggested or each.answer}) for each in _pending(read, answers)
    ]
    form = confirm.form([*receipt.question_fields(asked), submit("Confirm")])
    notes = bullets(note for note in read.notes if note not in read.warnings)
    return [
        receipt.doubt(form),
        panel("Import summary of the table", receipt.warnings(read.warnings), notes, leave),
    ]
