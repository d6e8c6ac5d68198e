"""The Differential expression page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT
from exprism.dashboard.components import compared_groups
from exprism.dashboard.components.controls import tabs, toolbar
from exprism.dashboard.components.runs import current_run, first_run, outdated
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential import comparison, pathways, pathways_lookup
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown

TABS = {
    "genes": ("Genes", comparison.tab),
    "pathways": ("Pathways", pathways.tab),
}


@section
def page(view: View) -> list[Any]:
    tab, contrast = view.choice("tab", TABS), compared_groups.contrast(view)
    top = [toolbar(*compared_groups.contrast_selects(view)), tabs({n: t for n, (t, _) in TABS.items()}, tab)]
    if not (job := current_run(view, DIFFERENTIAL, **contrast)):
        return [
            *top,
            first_run(view, DIFFERENTIAL, "Not tested yet", "Tests every gene.", "Test", **contrast),
        ]
    return [*top, outdated(view, job), TABS[tab][1](view)]


PAGE = Page(
    path="differential",
    title="Differential expression",
    question="Which genes and pathways change, and by how much?",
    draw=page,
    tabs=TABS,
    icon="differential",
    order=55,
    glossary=pathways.GLOSSARY | COMMON_WORDS,
    shows=(
        Shown(DIFFERENTIAL, gene=comparison.of_gene),
        Shown(ENRICHMENT, lambda settings: {"tab": "pathways", **settings}, gene_set=pathways_lookup.of_set),
    ),
    report_figures={
        "compare": ("ranking-comparison-volcano",),
        "enrichment": ("differential-pathways-dots",),
    },
)
