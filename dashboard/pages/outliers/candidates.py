"""The Candidate genes tab. The list is about a patient, so the address holds only the key of its job."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core.verdict import COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import species_of
from exprism.analysis.outliers import CANDIDATES, CandidateList, answer
from exprism.analysis.outliers.candidates import ABERRANT, ANSWERS
from exprism.analysis.workspace.tasks import Follow
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, submit, toolbar
from exprism.dashboard.components.gene_lists import chosen_genes, gene_fields
from exprism.dashboard.components.text import Tone, badge, hint, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers import by_sample, choices
from exprism.dashboard.pages.outliers.figures import samples as figures

_TONES: dict[str, Tone] = dict(zip(ANSWERS, ("bad", "good", "doubt", "plain"), strict=True))


@Action
def look_up(view: View, fields: Fields) -> Outcome:
    names, message = chosen_genes(view, fields, species_of(view.cohort.genes))
    if not names:
        raise Refusal("Paste some gene symbols or identifiers first.")
    return replace(choices.keep_named(view, "list", CANDIDATES, names=names), message=message)


@Action
def forget(view: View, fields: Fields) -> Outcome:
    return choices.delete_named(view, "list", CANDIDATES, "The answers are deleted.")


@section
def tab(view: View) -> list[Any]:
    shown, job = choices.subject(view), choices.named_job(view, "list", CANDIDATES)
    if shown.withheld:
        return [by_sample.verdict(shown)]
    names = job.request_as(Follow).settings["names"] if job else ()
    fields = gene_fields(view, "Paste the patient’s candidate genes", names, submit("Check these genes"))
    advice = hint("Each gene gets one of four answers: " + "; ".join(ANSWERS) + ".")
    return [
        by_sample.verdict(shown) if shown.about["verdict"] != COMPARABLE else None,
        look_up.form(fields),
        answers(view) if job else advice,
        toolbar(forget.button("Delete these answers", "danger")) if job else None,
    ]


def answer_badge(text: str) -> html.Span:
    return badge(text.capitalize(), _TONES[text])


def numbers(gene: pd.Series) -> dict[str, str]:
    """What is shown of a row of `answer`: "" where a figure does not apply."""

    def shown(name: str, form: str, missing: str = "") -> str:
        return missing if pd.isna(gene[name]) else form.format(gene[name])

    switched_on = gene["answer"] == ABERRANT and gene[["fall", "rise"]].isna().all()
    unseen = "" if pd.isna(gene["expected"]) or switched_on else "none"
    return {
        "Observed": shown("count", "{:,.0f}" if gene["count"] % 1 == 0 else "{:,.2f}"),
        "Expected": shown("expected", "{:,.0f}" if gene["expected"] >= 10 else "{:.1f}"),
        "Fold change": shown("fold_change", "{:.2f}"),
        "FDR": shown("fdr", "{:.2g}"),
        "Detectable decrease": shown("fall", "to {:.2f}×", unseen),
        "Detectable increase": shown("rise", "to {:.2f}×", unseen),
    }


def _rows(view: View, figure: Figure) -> html.Div:
    table = figure.table
    cells = pd.DataFrame([numbers(gene) for _, gene in table.iterrows()])
    cells = cells.loc[:, (cells != "").any()]
    rows = []
    for (at, gene), texts in zip(table.iterrows(), cells.to_numpy().tolist(), strict=True):
        name = gene["symbol"] or gene["name"]
        label = go_button(name, "cell-link", tab="gene", row=int(at)) if at >= 0 else name
        typed = html.Small(f"typed as {gene['name']}") if gene["name"].upper() != name.upper() else None
        rows.append(
            [
                [label, typed],
                [answer_badge(gene["answer"]), html.Small(gene["reason"])],
                *map(html.Data, texts),
            ]
        )
    return small_table(["Gene", "Answer", *cells.columns], rows)


@card("outliers-candidates-answers", body=_rows)
def answers(view: View) -> Figure:
    if not (job := choices.named_job(view, "list", CANDIDATES)):
        raise Refusal("Paste a list of candidate genes.")
    shown, listed = choices.subject(view), view.result(job, CandidateList)
    table = answer(shown.result, shown.scored, shown.column, shown.counts, listed)
    return figures.candidates(shown.about["sample"], table)
