"""The Genes and Heatmap tabs."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.resolver import find
from exprism.analysis.overview.heatmap import MOST_NAMED
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import go_button, link, select, toolbar
from exprism.dashboard.components.gene_lists import Asked, asked_genes, gene_box
from exprism.dashboard.components.heatmaps import Arrangement, Genes, heatmap_button, heatmap_of
from exprism.dashboard.components.room import room
from exprism.dashboard.components.table import data_table, paged
from exprism.dashboard.components.text import bullets, fold, methods_fold, notice, side_by_side
from exprism.dashboard.figures.boxes import BoxFigure, laid_out
from exprism.dashboard.figures.brackets import p_text
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import (
    chosen_result,
    cutoff_selects,
    cutoffs,
    tested_cohort,
    tested_terms,
)
from exprism.dashboard.pages.differential.figures import all_genes, by_group
from exprism.dashboard.pages.lookup import parts

GENES_A_PAGE = 30_000
_HEATMAP_SIZES = ("50", "20", "100", str(MOST_NAMED))


@section
def tab(view: View) -> list[Any]:
    result = chosen_result(view)
    tested = not result.settings.circular
    return [
        controls(view),
        side_by_side(volcano(view), later(chosen_gene)),
        later(table),
        side_by_side(later(ma_plot), later(p_values)) if tested else None,
        fold("Notes on this test", bullets(result.remarks)) if result.remarks else None,
        methods_fold(result.methods_paragraph()),
    ]


@section
def controls(view: View) -> list[Any]:
    result = chosen_result(view)
    doubts = [CIRCULAR] if result.settings.circular else result.adjustment.doubts
    try:
        missing = _typed(view, asked_genes(view, "labels"))[1]
    except Refusal:
        missing = ""  # The plot says why, and the box stays to mend it.
    return [
        notice(bullets(doubts), "doubt") if doubts else None,
        toolbar(
            *([] if result.settings.circular else cutoff_selects(view)),
            *gene_box(view, "Label these genes", "labels", "Label"),
            go_button("Heatmap of the top genes", tab="heatmap", genes=""),
        ),
        notice(missing) if missing else None,
    ]


def _typed(view: View, asked: Asked) -> tuple[list[str], str]:
    """The ids of the genes in a box, and a sentence on those that have no result."""
    cohort, genes = view.cohort, chosen_result(view).genes
    rows, unknown = find(cohort.genes, asked.names)
    found = cohort.genes.iloc[rows]
    untested = labels(found[~found["gene"].isin(genes["gene"][genes["statistic"].notna()])])
    lists = {"Not in this cohort": unknown, "Not tested": list(untested)}
    lacking = [f"{why}: {listed(names, 15)}." for why, names in lists.items() if names]
    return list(found["gene"]), " ".join([asked.remark, *lacking]).strip()


def _own_labels(view: View) -> list[str]:
    return _typed(view, asked_genes(view, "labels"))[0]


@card("ranking-comparison-volcano")
def volcano(view: View) -> Figure:
    return all_genes.volcano(chosen_result(view), cutoffs(view), _own_labels(view))


@card("differential-ma")
def ma_plot(view: View) -> Figure:
    return all_genes.ma_plot(chosen_result(view), cutoffs(view), _own_labels(view))


@card("differential-p_values")
def p_values(view: View) -> Figure:
    if (result := chosen_result(view)).settings.circular:
        raise Refusal(CIRCULAR)
    return all_genes.p_values(result)


def _gene_id(view: View) -> str:
    """The one that was clicked, or else the first."""
    return parts.gene_id(view) if view.get("gene") else str(chosen_result(view).genes["gene"].iloc[0])


def statistics(result: DifferentialResult, gene: str) -> tuple[str, str]:
    """A gene's log2 fold change with its interval, and its FDR, as text."""
    table = result.full_table
    own = table[table["gene"] == gene].iloc[0]
    if np.isnan(change := own["log2_fold_change"]):
        return "not tested", ""
    lower, upper = own.get("ci_lower", np.nan), own.get("ci_upper", np.nan)
    # A slope per day is far smaller than a fold change.
    digits = max(2, 1 - int(np.floor(np.log10(np.nanmax([abs(change), upper - lower]) or 1))))
    size = f"{change:+.{digits}f}" if result.directional else f"up to {change:.{digits}f}"
    interval = f" ({lower:.{digits}f} to {upper:.{digits}f})" if np.isfinite(lower) else ""
    fdr = "" if np.isnan(own["fdr"]) else f"{own['fdr']:.2g}"
    return f"{size}{interval}".replace("-", "−"), fdr.replace("-", "−")


def _with_link(view: View, figure: Figure) -> list[Any]:
    reveal: dict[str, Any] = {"data-reveal": view.get("gene")} if view.get("gene") else {}
    more = link(
        f"{figure.title} in every contrast and method", view.link("gene", gene=_gene_id(view)), "button quiet"
    )
    plot: Any = graph(figure)
    return [html.Div(plot, **reveal), toolbar(more)]


@card("differential-gene", body=_with_link)
def chosen_gene(view: View) -> Figure:
    (cohort, plan), gene = tested_cohort(view), _gene_id(view)
    result, row = chosen_result(view), pd.Index(cohort.genes["gene"]).get_loc(gene)
    change, fdr = statistics(result, gene)
    heading, test = [], CIRCULAR if result.settings.circular else ""
    if fdr:
        own = result.genes[result.genes["gene"] == gene].iloc[0]
        name = result.test_title + " of the interaction" * bool(result.question.interaction)
        heading = [name, f"FDR = {p_text(own['fdr'], markup=True)}"]
        test = f"The p of {p_text(own['p_value'])} and the FDR, over all genes, are the model’s ({name})."
    sentences = [f"log2 fold change: {change}{fdr and f', FDR {fdr}'}.", test, result.model]
    caption = " ".join(
        filter(None, [*sentences, "Each point is a sample, not adjusted. Click another gene to see it here."])
    )
    terms = tested_terms(view)
    figure = by_group.gene_values(cohort, plan, row, terms, _boxes(view, terms), caption, heading)
    return laid_out(figure, room(view)) if isinstance(figure, BoxFigure) else figure


def _boxes(view: View, terms: by_group.Terms) -> Grouping | None:
    """Of the fitted samples: the tested variable's groups, or their combinations with another's."""
    if terms.measurements:
        return None
    first, *others = (each.among(tested_cohort(view)[1].units.positions) for each in terms.groupings)
    others = [each for each in others if len(set(each.groups.codes)) > 1]
    return view.editable(by_group.combined([first, *others])) if others else first


def _shown(view: View) -> tuple[dict[str, str], str, pd.DataFrame]:
    """The choices of genes, the one in force, and those genes."""
    result = chosen_result(view)
    table, calls = result.full_table, cutoffs(view).calls(result.genes)
    choices = {"changed": ("Changed", calls != 0)}
    if result.directional:
        up, down = (text[0].upper() + text[1:] for text in result.directions)
        choices |= {"up": (up, calls > 0), "down": (down, calls < 0)}
    choices = {"all": ("All genes", np.ones(len(table), bool))} | (choices if calls.any() else {})
    chosen = view.choice("show", choices)
    return (
        {name: f"{text} ({rows.sum():,})" for name, (text, rows) in choices.items()},
        chosen,
        table[choices[chosen][1]],
    )


def _show_select(view: View) -> list[Any]:
    options, chosen, _ = _shown(view)
    return [select("Show", "show", options, chosen, clears="rows")]


def _rows(view: View, figure: Figure) -> Any:
    page, pager = paged(view, "rows", len(figure.table), GENES_A_PAGE, "Genes")
    rows = figure.table.iloc[page]
    headers = {
        "label": "Gene",
        "name": "Name",
        "log2_fold_change": "log2 FC",
        "ci_lower": "95% CI from",
        "ci_upper": "to",
    }
    headers |= {} if chosen_result(view).settings.circular else {"p_value": "p", "fdr": "FDR"}
    headers |= {name: name.removeprefix("mean in ") for name in rows if name.startswith("mean in ")}
    rows = rows.assign(label=labels(rows))
    leads_to: list[dict[str, object]] = [{"gene": gene} for gene in rows["gene"]]
    headers = {name: header for name, header in headers.items() if name in rows}
    return [pager, data_table(rows, headers, leads_to, wide=("name",), filters=True)]


@card("ranking-comparison-genes", _show_select, _rows)
def table(view: View) -> Figure:
    result, (_, chosen, genes) = chosen_result(view), _shown(view)
    unit = "normalised counts" if result.test == "deseq2" else log_label(result.units)
    passing = "A blank means not tested." if chosen == "all" else f"These pass {cutoffs(view)}."
    means = (
        f" Each group’s column is its mean, in {unit}."
        if any(genes.columns.str.startswith("mean in "))
        else ""
    )
    caption = f"log2 FC: {result.question.measure}. {passing}{means} {result.model}".strip()
    return Figure(f"Genes: {result.title}", counted(len(genes), "gene"), caption, genes)


def _heatmap_controls(view: View) -> list[Any]:
    sizes = {size: size for size in sorted(_HEATMAP_SIZES, key=int)}
    return [
        select("Top genes", "top", sizes, view.choice("top", _HEATMAP_SIZES), clears="genes"),
        *([] if chosen_result(view).settings.circular else cutoff_selects(view)),
        *gene_box(view, "Or your own genes", "genes", "Draw"),
    ]


def top_genes(view: View, most: int) -> tuple[list[str], str]:
    """The ids of those with the least p, and a sentence that says so."""
    result = chosen_result(view)
    passing = result.genes[(cutoffs(view).calls(result.genes) != 0) | result.settings.circular]
    if passing.empty:
        # The best of many thousands would separate any two random groups.
        raise Refusal(
            f"No gene passes {cutoffs(view)}, and a heatmap of the top genes would show only noise."
        )
    which = f"These have the smallest p of the {counted(len(passing), 'gene')} that pass {cutoffs(view)}."
    return list(passing["gene"][:most]), CIRCULAR if result.settings.circular else which


def _with_more(view: View, figure: Figure) -> list[Any]:
    source = "list" if asked_genes(view, "genes").names else "contrast"
    return [graph(figure), toolbar(heatmap_button(source, by="", top=view.choice("top", _HEATMAP_SIZES)))]


@card("differential-heatmap", _heatmap_controls, _with_more)
def heatmap(view: View) -> Figure:
    result, (cohort, plan) = chosen_result(view), tested_cohort(view)
    ids, which = _typed(view, asked := asked_genes(view, "genes").first(MOST_NAMED))
    if asked.names and not ids:
        raise Refusal(which)
    title = f"{'Your genes' if ids else 'Top genes'}: {result.title}"
    if not ids:
        ids, which = top_genes(view, int(view.choice("top", _HEATMAP_SIZES)))
    rows = pd.Index(cohort.genes["gene"]).get_indexer(ids)
    groupings, measurements = tested_terms(view)
    groupings = [each for each in groupings if len(set(each.groups.codes[plan.compared_samples])) > 1]
    # Split by the last variable and sorted by any other, an interaction's combinations stand side by side.
    outer = groupings.pop() if groupings else None
    keys = [*(each.to_numpy(float) for each in measurements), *(each.groups.codes for each in groupings)]
    how = Arrangement(outer, True, [*groupings, *measurements], next(iter(keys), None))
    return heatmap_of(view, Genes(title, rows, which, among=plan.compared_samples), how, cohort)
