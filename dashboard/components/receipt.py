"""The receipt of an upload, and the questions that it asks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html

from exprism.analysis.cohort import Cohort
from exprism.analysis.readers import Question, Receipt
from exprism.analysis.wording import listed
from exprism.analysis.workspace.requests import Read
from exprism.dashboard.actions import Action, Fields, Outcome
from exprism.dashboard.components.controls import drop_zone, select_field, submit
from exprism.dashboard.components.text import bullets, facts, notice, small_table
from exprism.dashboard.view import View

_ANSWER = "answer:"


def receipt_facts(receipt: Receipt) -> list[Any]:
    shown = {
        "Genes": f"{receipt.genes:,}",
        "Samples": f"{receipt.samples:,}",
        "Units": receipt.units.label,
        "Identifiers": f"{receipt.id_type} ({receipt.recognised_genes:,} known genes)",
    }
    if receipt.patients is not None:
        shown["Survival"] = f"{receipt.patients:,} patients, {receipt.events:,} events"
    files = [f"{file.name} ({file.format})" for file in receipt.files]
    variables = [f"Sample variables: {', '.join(receipt.variables)}."] if receipt.variables else []
    return [facts(shown), bullets([f"Read {listed(files)}.", *variables, *receipt.notes])]


def corner(cohort: Cohort) -> html.Div:
    genes = cohort.genes.head(5)
    rows = [
        [gene, symbol, *("missing" if np.isnan(value) else f"{value:.10g}" for value in values)]
        for gene, symbol, values in zip(genes["gene"], genes["symbol"], cohort.values[:5, :5], strict=True)
    ]
    return small_table(["Gene", "Symbol", *cohort.samples.index[:5]], rows)


def question_fields(questions: Sequence[Question]) -> list[html.Label]:
    return [select_field(q.text, _ANSWER + q.id, q.options, q.answer) for q in questions]


def answers_in(fields: Fields) -> dict[str, str]:
    return {name.removeprefix(_ANSWER): value for name, value in fields.items() if name.startswith(_ANSWER)}


@Action
def read_again(view: View, fields: Fields) -> Outcome:
    """With other answers, another sample table, or none."""
    request = view.store.jobs.get(view.get("reading")).request_as(Read)
    samples = next(iter(fields["samples"]), None) if "samples" in fields else request.samples
    changed = request.model_copy(update={"answers": request.answers | answers_in(fields), "samples": samples})
    return Outcome(params={"reading": view.store.submit(changed).key})


def ask(questions: Sequence[Question]) -> html.Div:
    """Questions that must be answered before going on."""
    form = read_again.form([*question_fields(questions), submit("Confirm")])
    return notice(
        [html.Strong("The file does not settle this. The likeliest answer is chosen."), form], "doubt"
    )


def revise(questions: Sequence[Question]) -> html.Form:
    return read_again.form(question_fields(questions), "at-once")


def sample_table_zone(request: Read) -> html.Form:
    title = "Replace the sample table" if request.samples else "Add a sample table"
    zone = drop_zone(
        "samples", title, "A row per sample, with its group and anything else you know", at_once=True
    )
    return read_again.form(zone, "stacked")


def without_sample_table(request: Read) -> html.Button | None:
    return read_again.button("Go on without the sample table", samples=[]) if request.samples else None
