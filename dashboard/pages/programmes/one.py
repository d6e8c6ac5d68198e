"""One programme: its evidence, genes, sets, groups, place on the map and survival curves."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.variables import tidy_name
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.sets import Collection
from exprism.analysis.programmes import PROGRAMMES, Programmes, traits
from exprism.analysis.som import SOM
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.boxes import box_card, group_boxes, tested
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_collection, collection_select
from exprism.dashboard.components.controls import go_button, select, submit, text_field, toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of
from exprism.dashboard.components.gene_sets import enrichment_rows
from exprism.dashboard.components.outcome import (
    Subject,
    known_endpoints,
    outcome_selects,
    score_subject,
    split_select,
)
from exprism.dashboard.components.runs import run_result
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import facts, fold, hint
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import enrichment
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.programmes import agreement, choices
from exprism.dashboard.pages.programmes.table import follows_badge, group_text
from exprism.dashboard.pages.som.figures.portraits import located

_sample_scores = remembered(Programmes.sample_scores)


@Action
def rename(view: View, fields: Fields) -> Outcome:
    """A blank name takes the renaming back."""
    given, table = fields["given"], run_result(view, PROGRAMMES).programmes
    name, others = (
        tidy_name(fields["name"].strip() or given, "programme"),
        table[table["given_name"] != given],
    )
    if name.casefold() in {each.casefold() for each in [*others["name"], *others["given_name"]]}:
        raise Refusal(f"Another programme is, or was first, named “{name}”. Choose another name.")
    view.store.cohorts.rename_finding(view.record.id, PROGRAMMES.name, given, name)
    return Outcome(f"Renamed to {name}.")


def programme_select(view: View) -> html.Label | None:
    try:
        table = choices.programmes(view).programmes
    except (Refusal, Pending):
        return None  # The tab says why.
    options = dict(zip(table["programme"], table["name"], strict=True))
    return select("Programme", "programme", options, choices.chosen(view)["programme"])


@section
def tab(view: View) -> list[Any]:
    survival = [later(curves)] if known_endpoints(view) else []
    return [
        *parts.in_pairs([about(view), by_group(view), genes(view), place(view), *survival]),
        None if choices.programmes(view).known else later(gene_sets),
    ]


@section
def about(view: View) -> html.Section:
    own, position = choices.chosen(view), choices.position(view)
    high = traits.high_in(choices.with_traits(view))
    groups = [html.Div(group_text(row)) for row in high[high["position"] == position].itertuples()]
    numbers = {"Stability": own["stability"], "Coherence": own["coherence"]}
    shown = {name: f"{value:.2f}" for name, value in numbers.items() if np.isfinite(value)}
    box = text_field("Name", "name", placeholder=own["given_name"])
    renaming = rename.form([box, submit("Rename", "quiet")], given=own["given_name"])
    first = f" It was first named {own['given_name']}." if own["name"] != own["given_name"] else ""
    content = [
        html.H2([own["name"], " ", follows_badge(choices.follows(view)[position])]),
        html.P(own["evidence"] + first),
        facts(shown | {"Variance explained": f"{own['variance']:.1%}"}),
        facts({"High in": groups or "no group"}),
    ]
    if not choices.shows_known(view):
        undo = hint("A blank name restores the original.") if first else None
        content += [later(agreement.of_chosen), fold("Rename this programme", renaming, undo)]
    return html.Section(content, className="panel")


@box_card("programmes-by_group")
def by_group(view: View) -> BoxFigure:
    name, scores = choices.chosen(view)["name"], choices.programmes(view).scores[choices.position(view)]
    figure = group_boxes(view, f"{name} by group", scores, "Score (z)", "Zero is the cohort’s mean.", "score")
    return tested(view, figure, scores, "The p is for this programme alone, not corrected for the others.")


def _members(view: View) -> pd.DataFrame:
    return choices.programmes(view).genes_of(choices.position(view))


def _gene_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=labels(figure.table))
    leads_to: list[dict[str, object]] = [{"page": "gene", "gene": label} for label in table["label"]]
    opened = {"genes_from": "programme", "programme": choices.chosen(view)["programme"]}
    return [
        data_table(table, {"label": "Gene", "name": "Name", "r": "r"}, leads_to, wide=("name",)),
        toolbar(go_button("Heatmap of these genes", page="heatmap", **opened)),
    ]


@card("programmes-genes", body=_gene_rows)
def genes(view: View) -> Figure:
    members = _members(view)
    table = members[["rank", "gene", "symbol", "weight", "r"]].assign(name=full_names(members))
    caption = "In order of their weight in the score. r is a gene’s correlation with the score."
    return Figure(f"{choices.chosen(view)['name']}: genes", counted(len(table), "gene"), caption, table)


@remembered
def _over_representation(found: Programmes, position: int, sets: Collection) -> pd.DataFrame:
    sets.require_overlap(found.background)
    symbols = sets.symbols_of(found.background)
    inside = found.background["gene"].isin(found.genes_of(position)["gene"])
    return over_representation(symbols[inside], symbols, sets)


@card("programmes-gene_sets", lambda view: [collection_select(view)], enrichment_rows)
def gene_sets(view: View) -> Figure:
    found = choices.programmes(view)
    return enrichment(
        f"{choices.chosen(view)['name']}: gene sets",
        _over_representation(found, choices.position(view), chosen_collection(view)),
        found.background,
        "A programme’s genes are correlated, so use the FDR only to rank the sets.",
    )


@parts.method_card("programmes-place", SOM, "Its place on the map")
def place(view: View) -> Figure:
    som = parts.result(view, SOM)
    if not (rows := np.flatnonzero(som.genes["gene"].isin(_members(view)["gene"])).tolist()):
        raise Refusal("None of its genes is on the map.")
    figure = located(som, choices.chosen(view)["name"], rows, som.spots(), "")
    return replace(figure, title="Its place on the map")


def _subject(view: View) -> Subject:
    scores = _sample_scores(choices.programmes(view))
    return score_subject(view, scores, scores.columns[choices.position(view)])


@card(
    "programmes-curves",
    lambda view: [*outcome_selects(view), split_select(view), *curve_controls(_subject)(view)],
)
def curves(view: View) -> Figure:
    return curves_of(view, _subject(view))
