"""The Rankings and Pseudo-samples tabs."""

from itertools import zip_longest
from typing import Any

from dash import html

from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.ranking import METHOD_TITLES, RANKING, TOP, RankingResult
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_collection, collection_select, own_sets
from exprism.dashboard.components.compared_groups import contrast
from exprism.dashboard.components.controls import go_button, select
from exprism.dashboard.components.gene_sets import enrichment_rows
from exprism.dashboard.components.heatmaps import heatmap_link
from exprism.dashboard.components.runs import run_result
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, notice, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import enrichment
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.ranking import figures

ENRICHED_TOP = 100
MARKERS = (
    "Circular: these groups were derived from the expression data. The rankings describe them, but neither "
    "the scores nor a low out-of-bag error shows that they are real."
)


def ranked(view: View) -> RankingResult:
    return run_result(view, RANKING, **contrast(view))


@section
def tab(view: View) -> list[Any]:
    result = ranked(view)
    ties = (
        f"{counted(result.perfect_separators, 'gene')} each separate the training samples perfectly. The "
        f"data cannot order them, so a forest’s top {TOP} is a near-arbitrary pick among them."
    )
    return [
        hint(
            f"{result.design} The forest’s out-of-bag error is {result.out_of_bag_error:.0%}, vs 50% at "
            "random."
        ),
        notice(MARKERS, "doubt") if result.settings.circular else None,
        notice(ties, "doubt") if result.perfect_separators > TOP else None,
        top_lists(view),
        side_by_side(scores(view), html.Div([later(overlap), later(stability)], className="section")),
        later(gene_sets),
    ]


def _method(view: View) -> str:
    return view.choice("of", ranked(view).methods)


def _method_select(view: View) -> html.Label:
    return select(
        "Ranking", "of", {method: METHOD_TITLES[method] for method in ranked(view).methods}, _method(view)
    )


def _columns(view: View, figure: Figure) -> list[Any]:
    result, columns = ranked(view), []
    for method in result.methods:
        genes = result.top(method)
        columns.append(
            [
                go_button(
                    f"{name} {'↑' if change > 0 else '↓'}{'•' if alone else ''}",
                    "cell-link",
                    page="survival",
                    tab="gene",
                    gene=name,
                )
                for name, change, alone in zip(
                    labels(genes), genes["log2_fold_change"], genes["separates"], strict=True
                )
            ]
        )
    rows = [[rank, *cells] for rank, cells in enumerate(zip_longest(*columns), 1)]
    table = small_table(["", *(METHOD_TITLES[method] for method in result.methods)], rows)
    return [
        html.Div(table, className="tight"),
        heatmap_link(view, [] if figure.genes is None else figure.genes),
    ]


@card("ranking-lists-top_lists", body=_columns)
def top_lists(view: View) -> Figure:
    return figures.top_lists(ranked(view))


@card("ranking-lists-scores", lambda view: [_method_select(view)])
def scores(view: View) -> Figure:
    return figures.scores(ranked(view), _method(view))


@card("ranking-lists-overlap")
def overlap(view: View) -> Figure:
    return figures.overlap(ranked(view))


@card("ranking-lists-stability")
def stability(view: View) -> Figure:
    return figures.stability(ranked(view))


@card(
    "ranking-lists-gene_sets",
    lambda view: [_method_select(view), collection_select(view), own_sets(view)],
    enrichment_rows,
)
def gene_sets(view: View) -> Figure:
    method = _method(view)
    genes = identities(view.cohort.genes, ranked(view).top(method, view.record.genes))
    sets = chosen_collection(view)
    sets.require_overlap(genes)
    symbols = sets.symbols_of(genes)
    table = over_representation(symbols.head(ENRICHED_TOP), symbols, sets)
    title = f"{METHOD_TITLES[method]}: gene sets of the top {ENRICHED_TOP}"
    return enrichment(
        title, table, genes, "Up- and down-regulated genes are tested together.", ranked(view).doubt
    )


@section
def latent_tab(view: View) -> html.Div:
    samples = ranked(view).latent
    extreme = samples[samples["extreme"]].sort_values("x")
    names = data_table(extreme, {"sample": "Sample", "group": "Group"})
    advice = hint("If one of these is mislabelled or of poor quality, the ranking will describe that.")
    return side_by_side(latent_space(view), panel("The extreme samples", names, advice))


@card("ranking-lists-latent_space")
def latent_space(view: View) -> Figure:
    result, samples = ranked(view), view.cohort.samples
    by = result.settings.by
    return figures.latent_space(result, view.groups(by).colours if by in samples else {})
