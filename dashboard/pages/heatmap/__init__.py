"""The Heatmap page."""

from typing import Any

from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import select, toolbar
from exprism.dashboard.components.heatmaps import heatmap_of
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.heatmap import arranging, sources
from exprism.dashboard.pages.registry import Page


@section
def page(view: View) -> list[Any]:
    chosen, titles = sources.chosen(view), {name: each.title for name, each in sources.SOURCES.items()}
    source = select("Genes", "genes_from", titles, chosen, clears="gene_order")
    return [toolbar(source, *sources.SOURCES[chosen].controls(view)), heatmap(view)]


@card("heatmap", arranging.controls)
def heatmap(view: View) -> Figure:
    genes = sources.SOURCES[sources.chosen(view)].genes(view)
    return heatmap_of(view, genes, arranging.arrangement(view, genes))


GLOSSARY = {
    "z-score": "A gene’s expression less its mean over the samples shown, in standard deviations.",
    "Dendrogram": "A clustering’s tree. The lower two branches join, the more alike they are.",
    "Slice": "The samples of one group, or the genes of one programme. Each is ordered on its own.",
    "Annotation": "A bar above the heatmap that shows a sample variable.",
}
PAGE = Page(
    path="heatmap",
    title="Heatmap",
    question="How do these genes look across the samples?",
    draw=page,
    icon="heatmap",
    group="Compare",
    order=56,
    glossary=GLOSSARY,
)
