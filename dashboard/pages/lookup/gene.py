"""The page of one gene."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.resolver import find_one
from exprism.analysis.genes.species import catalogue
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.ranking import METHOD_TITLES, RANKING
from exprism.analysis.som import SOM
from exprism.analysis.summary import lookup
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.sweep import SWEEP
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, link
from exprism.dashboard.components.gene_sets import MOST_LISTED
from exprism.dashboard.components.leads import lead_to
from exprism.dashboard.components.runs import kept_runs, outdated_steps
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure, shortened
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.som.figures import portraits
from exprism.dashboard.pages.survival.subjects import KINDS


def _find(view: View) -> int:
    if not (name := view.get("gene")):
        raise NotFound("Type a gene in the search box.")
    return find_one(view.cohort.genes, name)


def _row(view: View) -> int:
    return view.remembered(_find)


def _gene(view: View) -> str:
    return str(view.cohort.genes["gene"].iloc[_row(view)])


def _name(view: View) -> str:
    return str(identifiers.labels(view.cohort.genes.iloc[[_row(view)]]).iloc[0])


@section
def page(view: View) -> list[Any]:
    name, gene = _name(view), view.cohort.genes.iloc[[_row(view)]]
    known = catalogue(identifiers.species_of(gene)).table.reindex(gene["symbol"], fill_value="").iloc[0]
    aliases = "|".join(filter(None, known[["former", "aliases"]])).replace("|", ", ")
    about = [
        identifiers.full_names(gene).iat[0],
        known["band"],
        _gene(view) if _gene(view) != name else "",
        aliases and f"also {aliases}",
    ]
    return [
        html.Div([html.H2(name), hint(" · ".join(filter(None, about)))]),
        outdated_steps(view),
        side_by_side(expression(view), later(on_map)),
        side_by_side(later(in_features), later(in_supersets)),
        side_by_side(later(survival), html.Div([later(in_ranks), later(in_outliers)], className="section")),
    ]


@card("lookup-gene-expression", lambda view: [grouping_select(view)])
def expression(view: View) -> Figure:
    values = log_expression(view.cohort, np.array([_row(view)]))[0]
    caption = "Each point is a sample. To test a difference, use Differential expression under Gene ranking."
    unit = f"{shortened(_name(view), 16)}, {log_label(view.cohort.units)}"
    return parts.by_group(view, f"Expression of {_name(view)}", values, unit, caption)


@section
def on_map(view: View) -> Any:
    return parts.or_offer(view, SOM, "Its place on the map", place)


@card("lookup-gene-place")
def place(view: View) -> Figure:
    som = parts.result(view, SOM)
    if not len(rows := np.flatnonzero(som.genes["gene"] == _gene(view))):
        raise Refusal(f"{_name(view)} was left off the map, as unexpressed, varying little or often missing.")
    spots, gene = som.spots(), som.genes.iloc[rows[0]]
    spot = spots.labels[gene["node"]]
    where = f"in spot {spots.names[spot]}" if spot >= 0 else "outside every spot"
    caption = (
        f"It lies {where}, and follows its node’s metagene at r = {gene['r']:.2f}. Click for its neighbours."
    )
    figure = portraits.located(som, _name(view), rows.tolist(), spots, "")
    return replace(figure, title="Its place on the map", caption=caption)


@section
def in_features(view: View) -> Any:
    return parts.or_offer(view, SWEEP, "Latent features that weigh it", features)


def _feature_rows(view: View, figure: Figure) -> Any:
    table, sweep = figure.table.head(MOST_LISTED), parts.result(view, SWEEP)
    shown = table.assign(name=[sweep.spec_of(row).title for row in table.index])
    headers = {"name": "Feature in", "weight": "Weight", "top_genes": "Top genes"}
    return data_table(shown, headers, [lead_to("sweep", row) for row in table.index], wide=("top_genes",))


@card("lookup-gene-features", body=_feature_rows)
def features(view: View) -> Figure:
    sweep = parts.result(view, SWEEP)
    if not (sweep.design.genes["gene"] == _gene(view)).any():
        raise Refusal(
            f"{_name(view)} is not among the {len(sweep.design.genes):,} genes of the latent sweep."
        )
    if (table := lookup.features_of_gene(sweep, _gene(view))).empty:
        raise Refusal(f"No latent feature has {_name(view)} among its top {sweep.top_genes.shape[1]} genes.")
    caption = (
        f"Those with it among their top {sweep.top_genes.shape[1]} genes. The weight is in units of the "
        "feature’s typical one."
    )
    return Figure(
        "Latent features that weigh it", f"{len(table):,} of {len(sweep.features):,}", caption, table
    )


@section
def in_supersets(view: View) -> Any:
    return parts.or_offer(view, SUPERSETS, "Supersets that weigh it", supersets)


def _superset_rows(view: View, figure: Figure) -> Any:
    headers = {"name": "Superset", "rank": "Rank", "about": "Leading sets"}
    return data_table(
        figure.table,
        headers,
        [lead_to("supersets", number) for number in figure.table.index],
        wide=("about",),
    )


@card("lookup-gene-supersets", body=_superset_rows)
def supersets(view: View) -> Figure:
    model = parts.result(view, SUPERSETS)
    if (table := lookup.supersets_of_gene(model, _gene(view))).empty:
        raise Refusal(f"No superset has {_name(view)} among its leading genes.")
    caption = (
        f"Its rank among {len(model.wiring.genes):,} genes, by its weight through all its sets. A gene of "
        "many sets ranks high in many."
    )
    return Figure("Supersets that weigh it", f"{len(table):,} of {len(model.alive):,}", caption, table)


@section
def in_ranks(view: View) -> Any:
    return parts.or_offer(view, RANKING, "Its ranks", ranks)


def _rank_rows(view: View, figure: Figure) -> html.Div:
    run = parts.step(view, RANKING).shown
    rows = [
        [
            link(
                METHOD_TITLES[row.method],
                view.link(**lead_to("rank", row.method), rank=run and run.key, **kept_runs(view)),
            ),
            f"{row.rank:,} of {row.among:,}",
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Ranking", "Rank"], rows)


@card("lookup-gene-ranks", body=_rank_rows)
def ranks(view: View) -> Figure:
    rank = parts.result(view, RANKING)
    if (table := lookup.ranks_of_gene(rank, _gene(view))).empty:
        raise Refusal(f"{_name(view)} was not ranked.")
    change = table["log2_fold_change"].iloc[0]
    caption = f"Its log2 fold change is {change:+.2f}. Past the first few hundred, a forest’s order is noise."
    return Figure("Its ranks", f"{rank.settings.case} vs {rank.settings.control}", caption, table)


@section
def in_outliers(view: View) -> Any:
    return parts.or_offer(view, OUTLIERS, "Its outliers", outliers)


def call_rows(table: pd.DataFrame, header: str, links: list[Any]) -> html.Div:
    rows = [
        [each, f"{row.count:,.0f}", f"{row.expected:,.0f}", f"{row.fdr:.2g}"]
        for each, row in zip(links, table.itertuples(), strict=False)
    ]
    return small_table([header, "Observed", "Expected", "FDR"], rows)


def _outlier_rows(view: View, figure: Figure) -> html.Div:
    names = figure.table["sample"].head(12)
    links = [
        link(name, view.link("outliers", tab="gene", row=str(_row(view)), sample=str(i), **kept_runs(view)))
        for i, name in names.items()
    ]
    return call_rows(figure.table, "Sample", links)


@card("lookup-gene-outliers", body=_outlier_rows)
def outliers(view: View) -> Figure:
    result = parts.result(view, OUTLIERS)
    if (table := lookup.outliers_of_gene(result, _row(view))).empty:
        if result.background and _row(view) in result.background.genes.index:
            raise Refusal(f"{_name(view)} is weakly expressed, and switched on in no sample.")
        if why := result.genes["left_out"].iloc[_row(view)]:
            raise Refusal(f"{_name(view)} was not searched for outliers: {why}.")
        raise Refusal(f"{_name(view)} is aberrant in none of the {len(result.samples):,} samples.")
    caption = "Samples whose count is far from what the rest of the cohort predicts, the strongest first."
    return Figure("Its outliers", counted(len(table), "sample"), caption, table)


@card("lookup-gene-survival")
def survival(view: View) -> Figure:
    subject = view.remembered(KINDS["gene"].subject)
    figure = subject.curves("years")
    return replace(figure, title=f"Survival by {subject.title}")
