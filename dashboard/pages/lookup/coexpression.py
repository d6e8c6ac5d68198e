"""The gene page's cards of one gene against others."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, labels
from exprism.analysis.genes.resolver import find_one, name_of
from exprism.analysis.overview.coexpression import Design, correlated_genes
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import go_button, grouping_select, search_box, select, toolbar
from exprism.dashboard.components.heatmaps import heatmap_link
from exprism.dashboard.components.room import room
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures import gene_pairs
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts

MOST_LISTED = 200
_KINDS = {"pearson": "Pearson", "spearman": "Spearman"}
_SIGNS = {"both": "Either sign", "positive": "Positive", "negative": "Negative"}
_correlated_genes = remembered(correlated_genes, most=16)


def _ranked(view: View) -> bool:
    return view.choice("correlation", _KINDS) == "spearman"


def _found(view: View) -> tuple[pd.DataFrame, Design]:
    return _correlated_genes(view.cohort, parts.gene_row(view), _ranked(view))


def _other_row(view: View) -> int:
    """The gene that was typed or clicked, or else the most correlated."""
    if not (name := view.get("versus")):
        return int(_found(view)[0].index[0])
    if (row := find_one(view.cohort.genes, name)) == parts.gene_row(view):
        raise Refusal("Choose another gene than this one.")
    return row


def _scatter_controls(view: View) -> list[Any]:
    return [
        *search_box("Vs gene", "versus", view.get("versus"), "the most correlated"),
        grouping_select(view),
    ]


def _with_link(view: View, figure: Figure) -> list[Any]:
    name = name_of(view.cohort.genes, row := _other_row(view))
    reveal: dict[str, Any] = {"data-reveal": name} if view.get("versus") else {}
    plot: Any = graph(figure)
    return [
        html.Div(plot, **reveal),
        toolbar(
            go_button(
                f"Open {labels(view.cohort.genes.iloc[[row]]).iat[0]}", gene=name, versus=view.get("gene")
            )
        ),
    ]


@card("lookup-gene-scatter", _scatter_controls, _with_link)
def scatter(view: View) -> Figure:
    rows = np.array([parts.gene_row(view), _other_row(view)])
    return gene_pairs.gene_pair(view.cohort, rows, view.grouping(), _ranked(view), room(view))


def _table_controls(view: View) -> list[Any]:
    return [
        select("Correlation", "correlation", _KINDS, view.choice("correlation", _KINDS)),
        select("Sign", "sign", _SIGNS, view.choice("sign", _SIGNS)),
    ]


def _rows(view: View, figure: Figure) -> list[Any]:
    table, symbol = figure.table.assign(label=labels(figure.table)), "ρ" if _ranked(view) else "r"
    headers = {"label": "Gene", "r": f"{'Spearman' if _ranked(view) else 'Pearson'} {symbol}"}
    headers |= {"adjusted_r": f"Adjusted {symbol}"} if _found(view)[1].within else {"p_value": "p"}
    leads_to: list[dict[str, object]] = [{"versus": gene} for gene in table["gene"]]
    top = [parts.gene_id(view), *table["gene"]]
    return [
        data_table(table, headers | {"fdr": "FDR"}, leads_to),
        heatmap_link(view, top),
    ]


@card("lookup-gene-correlated", _table_controls, _rows)
def correlated(view: View) -> Figure:
    (found, design), sign = _found(view), view.choice("sign", _SIGNS)
    top = found if sign == "both" else found[(found["adjusted_r"] > 0) == (sign == "positive")]
    genes = view.cohort.genes.iloc[top.index[:MOST_LISTED]]
    table = (
        genes[["gene", "symbol"]].assign(name=full_names(genes)).set_axis(top.index[:MOST_LISTED]).join(top)
    )
    passing = int((found["fdr"] < LEVEL).sum())
    adjusted = f" after adjusting for {' and '.join(design.within)}" * bool(design.within)
    caption = (
        f"Of {counted(len(found), 'expressed gene')}, {passing:,} are correlated at {LEVEL:.0%} FDR{adjusted}"
        f"{'' if passing else ', so these may all be chance'}. Click a gene for its scatter plot."
    )
    methods = f"{gene_pairs.methods(design, _ranked(view))} The FDR is Benjamini-Hochberg’s, over all genes."
    title = f"Correlated with {parts.gene_name(view)}"
    return Figure(title, f"top {len(table):,}", caption, table, methods=methods)
