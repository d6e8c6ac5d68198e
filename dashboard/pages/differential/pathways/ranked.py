"""Enrichment along the whole ranking."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.preranked import along_ranking, ranked_genes
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import full_names, identities, labels
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import (
    chosen_collection,
    chosen_sets,
    untested_sets,
)
from exprism.dashboard.components.controls import go_button, toolbar
from exprism.dashboard.components.gene_sets import set_id, set_pages
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import fold, methods_fold, side_by_side
from exprism.dashboard.figures.figure import Figure, plain
from exprism.dashboard.figures.gene_sets import sets_found
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.differential.choices import chosen_result
from exprism.dashboard.pages.differential.figures.pathways import (
    dot_plot,
    dot_plot_height,
    running_score_plot,
)
from exprism.dashboard.pages.differential.pathways.choices import (
    MOST_DOTS,
    dot_names,
    enrichment,
    folding_header,
    folds,
    shown_sets,
)

_ranked_genes = remembered(ranked_genes, most=4)


@section
def ranked(view: View) -> list[Any]:
    methods = enrichment(view).methods_paragraph()
    return [dots(view), opened(view), later(gene_sets), methods_fold(methods)]


def _tests(row: Any) -> str:
    tests = "" if np.isnan(row.fdr) else f", FDR {row.fdr:.2g}, GSEA FDR {row.gsea_fdr:.2g}"
    return "not scored" if np.isnan(row.nes) else f"NES {row.nes:.2f}{tests}".replace("NES -", "NES −")


@card("differential-pathways-dots")
def dots(view: View) -> Figure:
    result, table = chosen_result(view), enrichment(view).table
    rows = shown_sets(view, table.dropna(subset="nes"), MOST_DOTS)
    if rows.empty:
        raise Refusal("No set could be scored: too few random sets have the same sign.")
    figure = dot_plot(
        dot_names(view, rows),
        rows["nes"].to_numpy(),
        f"NES (positive: {plain(result.directions[0])})",
        rows["size"].to_numpy(),
        rows["fdr"].to_numpy(),
        [f"{plain(row.name)}<br>{_tests(row)}" for row in rows.itertuples()],
        np.array([set_id(name, chosen_sets(view)) for name in rows["set"]]),
    )
    tests = CIRCULAR if result.settings.circular else f"An open dot is not significant at {LEVEL:.0%} FDR."
    folded = ", each with the number of similar sets collapsed into it" if folds(view) else ""
    caption = f"The top {counted(len(rows), 'set')}{folded}. {tests} Click a dot for its genes."
    title, height = f"Pathways: {result.title}", dot_plot_height(len(rows))
    return Figure(title, sets_found(table), caption, rows[list(table)], figure, height, height / 800, 183)


def _opened(view: View) -> pd.Series:
    """The row of the set that the address names, or else of the best."""
    table, source, wanted = enrichment(view).table, chosen_sets(view), view.get("set")
    return table.iloc[next((i for i, name in enumerate(table["set"]) if set_id(name, source) == wanted), 0)]


@section
def opened(view: View) -> html.Div:
    table, source, row = enrichment(view).table, chosen_sets(view), _opened(view)
    best = row["folded_into"] or row["set"]
    alike = table["set"][(table["folded_into"] == best) | (table["set"] == best)]
    chips = [
        go_button(in_words(name, source), pressed=name == row["set"], set=set_id(name, source))
        for name in alike
    ]
    address: dict[str, Any] = set_pages([row["set"]], source)[0] | {
        "by": opaque(chosen_result(view).settings.by)
    }
    own_page = go_button("Its samples and other contrasts", **address)
    reveal: dict[str, Any] = {"data-reveal": view.get("set")} if view.get("set") else {}
    similar = fold(counted(len(chips) - 1, "similar set"), html.Div(chips, className="chips"))
    parts = [
        html.Div(toolbar(html.H2(in_words(row["set"], source)), own_page), className="opened"),
        similar if len(chips) > 1 else None,
        side_by_side(running_score(view), leading_edge(view)),
    ]
    return html.Div(parts, className="section", **reveal)


def _ranking(view: View) -> pd.DataFrame:
    return _ranked_genes(chosen_result(view), view.cohort, chosen_collection(view))


def _members(view: View) -> pd.DataFrame:
    return along_ranking(_ranking(view), chosen_collection(view).members(_opened(view)["set"]))


@card("differential-pathways-running_score")
def running_score(view: View) -> Figure:
    result, row, members = chosen_result(view), _opened(view), _members(view)
    figure = running_score_plot(members, _ranking(view)["statistic"].to_numpy(), result.directions)
    caption = (
        f"{in_words(row['set'], chosen_sets(view))} in {result.title}: {_tests(row)}. The score rises at "
        "each gene of the set, and falls at all others."
    )
    table = members[["gene", "symbol", "rank", "statistic", "score_before", "score_after", "leading"]]
    return Figure("Running enrichment score", counted(len(members), "gene"), caption, table, figure, 406, 0.9)


def _gene_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=labels(figure.table))
    headers = {"label": "Gene", "log2_fold_change": "log2 FC"}
    headers |= {} if chosen_result(view).settings.circular else {"fdr": "FDR"}
    leads_to: list[dict[str, object]] = [{"page": "gene", "gene": gene} for gene in table["gene"]]
    return data_table(table, headers | {"rank": "Rank"}, leads_to)


@card("differential-pathways-leading_edge", body=_gene_rows)
def leading_edge(view: View) -> Figure:
    members = _members(view)
    edge = members[members["leading"]].sort_values("statistic", key=abs, ascending=False, ignore_index=True)
    edge["name"] = full_names(identities(view.cohort.genes, edge)).to_numpy()
    name = in_words(_opened(view)["set"], chosen_sets(view))
    caption = f"The genes that give {name} its score, the strongest first. Click a gene for its page."
    table = edge[["gene", "symbol", "name", "rank", "log2_fold_change", "statistic", "p_value", "fdr"]]
    return Figure("Leading edge", f"{len(edge):,} of {counted(len(members), 'gene')}", caption, table)


def _set_rows(view: View, figure: Figure) -> list[Any]:
    rows, source = shown_sets(view, figure.table), chosen_sets(view)
    tests = {"p_value": "p", "fdr": "FDR", "gsea_fdr": "GSEA FDR"} if enrichment(view).tested else {}
    headers = {"name": "Gene set", "size": "Genes", "nes": "NES", **tests, **folding_header(view)}
    leads_to: list[dict[str, object]] = [{"set": set_id(name, source)} for name in rows["set"]]
    table = data_table(rows, headers, leads_to, wide=("name", "under"), filters=True)
    return [untested_sets(view, figure.table["set"]), table]


@card("ranking-comparison-gene_sets", body=_set_rows)
def gene_sets(view: View) -> Figure:
    result, table = chosen_result(view), enrichment(view).table
    tests = (
        "Report the FDR, which accounts for variation between replicates; GSEA’s own FDR passes many sets "
        "even between random groups."
    )
    caption = f"A positive NES is {result.directions[0]}. {CIRCULAR if result.settings.circular else tests}"
    return Figure("All gene sets", sets_found(table), f"{caption} {result.model}".strip(), table)
