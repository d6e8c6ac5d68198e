"""The By gene tab."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.resolver import find_one, name_of
from exprism.analysis.outliers import CandidateList, answer
from exprism.analysis.outliers.counts import GAPS, WEAK
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import submit, text_field
from exprism.dashboard.components.text import facts, hint, panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers import by_sample, candidates, choices
from exprism.dashboard.pages.outliers.figures import genes as figures


@Action
def find_gene(view: View, fields: Fields) -> Outcome:
    if not (name := fields["name"].strip()):
        raise Refusal("Type a gene’s symbol or identifier.")
    return Outcome(params={"row": str(find_one(choices.result(view).genes, name))})


def _row(view: View) -> int:
    """In the cohort: the gene that the address names, or else the sample's highest-scoring one."""
    shown = choices.subject(view)
    if (row := view.position("row", len(shown.result.genes))) is not None:
        return row
    row = int(shown.result.tested.index[0] if shown.withheld else choices.gene_scores(view)["score"].idxmax())
    if not view.get("row"):
        view.pin("row", str(row))
    return row


_gene_across = remembered(figures.gene_across)


def _gene(view: View) -> figures.Gene:
    shown, row = choices.subject(view), _row(view)
    if why := shown.result.genes["left_out"].iloc[row]:
        cause = (
            "some samples have no value for it"
            if why == GAPS
            else "it is too weakly expressed in this cohort"
        )
        raise Refusal(f"This gene was not tested, as {cause}.")
    return _gene_across(shown.result, shown.result.tested.index.get_loc(row), shown.scored, shown.column)


@section
def tab(view: View) -> list[Any]:
    about = _about(view)
    if why := choices.result(view).genes["left_out"].iloc[_row(view)]:
        return [side_by_side(about, ranked_counts(view)) if why == WEAK else about]
    return [
        side_by_side(about, ranked_counts(view)),
        side_by_side(observed_and_expected(view), quantiles(view)),
        side_by_side(divergence_and_delta(view), anomaly(view)),
    ]


def _about(view: View) -> html.Section:
    shown, row = choices.subject(view), _row(view)
    gene, name = shown.result.genes.iloc[row], labels(shown.result.genes).iloc[row]
    names = [full_names(shown.result.genes.iloc[[row]]).iat[0], gene["gene"] if gene["gene"] != name else ""]
    search = find_gene.form(
        [text_field("Another gene", "name", placeholder="Symbol or identifier"), submit("Find", "quiet")]
    )
    if shown.withheld:
        return panel(name, by_sample.verdict(shown), search)
    alone = CandidateList(pd.DataFrame({"name": [name_of(shown.result.genes, row)], "row": [row]}))
    found = answer(shown.result, shown.scored, shown.column, shown.counts, alone).iloc[0]
    numbers = {title: text for title, text in candidates.numbers(found).items() if text}
    return panel(
        f"{name} in {shown.about['sample']}",
        hint(" · ".join(filter(None, names))),
        html.P([candidates.answer_badge(found["answer"]), " ", found["reason"]]),
        facts(numbers),
        search,
    )


@card("outliers-by_gene-ranked_counts")
def ranked_counts(view: View) -> Figure:
    shown, row = choices.subject(view), _row(view)
    if shown.result.genes["left_out"].iloc[row] != WEAK:
        return figures.ranked_counts(_gene(view))
    counts = view.cohort.values[row], shown.counts[row]
    return figures.ranked_counts(figures.weak_gene(shown.result, row, *counts, shown.scored, shown.column))


@card("outliers-by_gene-observed_and_expected")
def observed_and_expected(view: View) -> Figure:
    return figures.observed_and_expected(_gene(view))


@card("outliers-by_gene-quantiles")
def quantiles(view: View) -> Figure:
    return figures.quantiles(_gene(view))


@card("outliers-by_gene-divergence_and_delta")
def divergence_and_delta(view: View) -> Figure:
    return figures.divergence_and_delta(_gene(view))


@card("outliers-by_gene-anomaly")
def anomaly(view: View) -> Figure:
    return figures.anomaly(_gene(view))
