"""Over-representation of gene sets among a contrast's significant genes."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.over_represented import CHANGED, DOWN, UP, over_represented
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.jobs.record import State
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_collection, chosen_sets
from exprism.dashboard.components.gene_sets import MOST_LISTED, set_id, set_pages
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import DOTTED, Figure, log_axis, plain, shortened
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import chosen_result, cutoffs
from exprism.dashboard.pages.differential.figures.pathways import dot_plot, dot_plot_height
from exprism.dashboard.pages.differential.pathways.choices import (
    MOST_DOTS,
    dot_names,
    enrichment,
    enrichment_job,
    folding_header,
    shown_sets,
)

_over_represented = remembered(over_represented, most=8)
_INDEPENDENT = "Caution: this test assumes independent genes, so its FDR is too small for co-regulated sets."


@section
def lists(view: View) -> list[Any]:
    _table(view)  # So that a refusal, or a job's progress, is shown once.
    return [dots(view), later(sets)]


def _table(view: View) -> pd.DataFrame:
    """With `calibrated_fdr`, where the ranking's test has the set and it leans the same way."""
    result = chosen_result(view)
    table = _over_represented(result, view.cohort, chosen_collection(view), cutoffs(view))
    if not result.directional or enrichment_job(view).state is State.FAILED:
        return table
    ranked = enrichment(view).table.set_index("set").reindex(table["set"])
    opposed = ranked["nes"].to_numpy() * np.where(table["list"] == UP, 1, -1) < 0
    return table.assign(calibrated_fdr=np.where(opposed, 1, ranked["fdr"]))


def _titles(view: View) -> dict[str, str]:
    result = chosen_result(view)
    return (
        dict(zip((UP, DOWN), result.directions, strict=True)) if result.directional else {CHANGED: "changed"}
    )


def _best(view: View, table: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of each list in turn."""
    parts = [table[table["list"] == name] for name in _titles(view)]
    return pd.concat([shown_sets(view, part, most) for part in parts if len(part)], ignore_index=True)


def _methods(view: View) -> str:
    return (
        f"Genes that passed {cutoffs(view)} were tested for over-representation in each gene set, against "
        "the tested genes of similar mean expression, by a one-sided binomial test with Benjamini-Hochberg "
        f"adjustment. {_INDEPENDENT}"
    )


def _sizes(view: View) -> str:
    calls = cutoffs(view).calls(chosen_result(view).genes)
    sizes = {UP: (calls > 0).sum(), DOWN: (calls < 0).sum(), CHANGED: (calls != 0).sum()}
    return ", ".join(f"{counted(sizes[name], 'gene')} {title}" for name, title in _titles(view).items())


@card("differential-pathways-list_dots")
def dots(view: View) -> Figure:
    table, titles, source = _table(view), _titles(view), chosen_sets(view)
    rows, checked = _best(view, table, MOST_DOTS // len(titles)), "calibrated_fdr" in table
    figure = dot_plot(
        dot_names(view, rows),
        rows["fold"].to_numpy(),
        "Fold enrichment",
        rows["overlap"].to_numpy(),
        rows["fdr"].to_numpy(),
        [f"{plain(r.name)}<br>{r.overlap} of {r.size}, nominal FDR {r.fdr:.2g}" for r in rows.itertuples()],
        np.array([set_id(name, source) for name in rows["set"]]),
        (rows["calibrated_fdr"] < LEVEL).to_numpy() if checked else np.zeros(len(rows), bool),
    )
    figure.layout["xaxis"] = log_axis("Fold enrichment", rows["fold"])
    figure.click = {"page": "gene-set", "sets": source, "set": None, "find": ""}
    for first, name in rows["list"].drop_duplicates().items():
        last = first + (rows["list"] == name).sum() - 1
        place = {"xref": "x domain", "x": 1, "xanchor": "right", "y": last}
        figure.annotate(text=f"<b>{shortened(titles[name], 40)}</b>", **place)
        if first:
            figure.add_rule(DOTTED, y=first - 0.5)
    both = ", and a filled circle passes the calibrated test too" * checked
    caption = (
        f"The most enriched sets among the genes that pass {cutoffs(view)}. A diamond passes this test at "
        f"{LEVEL:.0%} FDR{both}. {_INDEPENDENT}"
    )
    title, height = f"Over-representation: {chosen_result(view).title}", dot_plot_height(len(rows))
    drawn = rows[list(table)]
    return Figure(
        title, _sizes(view), caption, drawn, figure, height, height / 800, 183, methods=_methods(view)
    )


def _rows(view: View, figure: Figure) -> Any:
    rows = _best(view, figure.table, MOST_LISTED).sort_values("p_value", kind="stable")
    headers = {
        "name": "Gene set",
        "list": "List",
        "overlap": "Genes",
        "expected": "Expected",
        "fdr": "Nominal FDR",
    }
    headers |= {"calibrated_fdr": "Calibrated FDR"} if "calibrated_fdr" in rows else {}
    headers |= folding_header(view)
    leads_to = set_pages(rows["set"], chosen_sets(view))
    return data_table(rows, headers, leads_to, wide=("name",))


@card("differential-pathways-list_sets", body=_rows)
def sets(view: View) -> Figure:
    table = _table(view)
    caption = "“Expected” is the overlap of a random list of tested genes with similar expression. " + (
        "The calibrated FDR is that of the test of all genes, which accounts for correlation between genes."
        if "calibrated_fdr" in table
        else _INDEPENDENT
    )
    return Figure("Sets in the lists", _sizes(view), caption, table, methods=_methods(view))
