"""The Pathways tab."""

from typing import Any

from exprism.dashboard.components.collections import collection_select, own_sets
from exprism.dashboard.components.controls import select, toolbar
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import chosen_result, cutoff_selects
from exprism.dashboard.pages.differential.pathways import lists, ranked
from exprism.dashboard.pages.differential.pathways.choices import folding_select

GLOSSARY = {
    "NES": "Normalised enrichment score: how far a set gathers at one end of the ranking. Random sets "
    "score about ±1.",
    "Leading edge": "The genes of a set between that end of the ranking and the running score’s peak.",
    "GSEA FDR": "It assumes that genes are independent, so co-regulated sets pass between any two groups.",
    "Over-representation": "More of a set’s genes among the significant genes than a random list would have.",
}
_ANALYSES = {"ranked": "GSEA", "lists": "Over-representation"}


@section
def tab(view: View) -> list[Any]:
    directional = chosen_result(view).directional
    analysis = view.choice("analysis", _ANALYSES) if directional else "lists"
    controls = toolbar(
        select("Analysis", "analysis", _ANALYSES, analysis) if directional else None,
        collection_select(view, "set"),
        folding_select(view),
        *(cutoff_selects(view) if analysis == "lists" else ()),
    )
    return [controls, later(ranked.ranked if analysis == "ranked" else lists.lists), own_sets(view)]
