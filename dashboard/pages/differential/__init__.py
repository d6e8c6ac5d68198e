"""The Differential expression page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.components.runs import outdated
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential import contrasts, genes, lookup, pathways
from exprism.dashboard.pages.differential.choices import chosen_job, drafted
from exprism.dashboard.pages.differential.design import design_panel, first_settings, kept_chips
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown

TABS = {
    "genes": ("Genes", genes.tab),
    "heatmap": ("Heatmap", genes.heatmap),
    "pathways": ("Pathways", pathways.tab),
    "contrasts": ("Contrasts", contrasts.tab),
}


@section
def page(view: View) -> list[Any]:
    DIFFERENTIAL.admit(view.cohort)
    if not (job := chosen_job(view)) and not drafted(view) and (usual := first_settings(view)).case:
        job = view.ensure(Fit.of(DIFFERENTIAL, view.record, usual))
        view.pin(DIFFERENTIAL.name, job.key)
    top = [design_panel(view, job), kept_chips(view, job)]
    if not job:
        return top
    tab = view.choice("tab", TABS)
    return [
        *top,
        tabs({name: title for name, (title, _) in TABS.items()}, tab, contrasts.workbook_button(view)),
        outdated(view, job),
        TABS[tab][1](view),
    ]


GLOSSARY = {
    "Contrast": "One comparison, tested in every gene, such as drug vs vehicle in the knockout.",
    "Fold change": "One group’s expression over the other’s. In log2, 1 is double and −1 is half.",
    "Interaction": "A difference between two effects: does the drug do more in the knockout?",
    "Adjusted for": "Included in the model as a covariate, so that its effect is removed from the test.",
    "Moderated test": "A t or F test that shrinks each gene’s variance towards that of all, as in limma.",
    **pathways.GLOSSARY,
    **COMMON_WORDS,
}
PAGE = Page(
    path="differential",
    title="Differential expression",
    question="Which genes and pathways change, and by how much?",
    draw=page,
    tabs=TABS,
    icon="differential",
    group="Compare",
    order=55,
    glossary=GLOSSARY,
    shows=(
        Shown(DIFFERENTIAL, gene=lookup.of_gene, headline=lookup.headline),
        Shown(ENRICHMENT, lambda settings: {"tab": "pathways", **settings}),
    ),
    report_figures={
        "compare": ("ranking-comparison-volcano",),
        "enrichment": ("differential-pathways-dots",),
    },
)
