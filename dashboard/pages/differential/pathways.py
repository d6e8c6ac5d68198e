"""The Pathways tab."""

from typing import Any

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential import ENRICHMENT
from exprism.dashboard.components.card import card
from exprism.dashboard.components.collections import chosen_sets, collection_select, own_sets
from exprism.dashboard.components.controls import toolbar
from exprism.dashboard.components.gene_sets import set_rows
from exprism.dashboard.components.runs import follow_up_result
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.gene_sets import sets_found
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import chosen_result, chosen_run


@section
def tab(view: View) -> list[Any]:
    return [toolbar(collection_select(view)), later(gene_sets), own_sets(view)]


@card(
    "ranking-comparison-gene_sets",
    body=lambda view, figure: set_rows(view, figure.table, {"size": "Genes", "nes": "Enrichment score"}),
)
def gene_sets(view: View) -> Figure:
    comparison = chosen_run(view)
    found = follow_up_result(view, ENRICHMENT, comparison, sets=chosen_sets(view))
    tests = (
        "A set must stand out from the other genes, by GSEA, and its mean must differ between the groups of "
        "samples. The p is the larger of those two."
    )
    caption = (
        f"Preranked GSEA. A positive score is a set that is higher in {chosen_result(view).settings.case}. "
        f"{CIRCULAR if chosen_result(view).settings.circular else tests} {chosen_result(view).model}"
    ).strip()
    return Figure("Gene sets along the whole ranking", sets_found(found.table), caption, found.table)
