"""The Gene ranking page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.ranking import RANKING
from exprism.analysis.ranking.result import SURVIVAL
from exprism.dashboard.components import compared_groups
from exprism.dashboard.components.controls import tabs, toolbar
from exprism.dashboard.components.outcome import SURVIVAL_WORDS
from exprism.dashboard.components.runs import current_run, first_run, outdated, run_settings
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.ranking import lists, lookup, signatures
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown

TABS = {
    "rank": ("Rankings", lists.tab),
    "signatures": ("Survival signatures", signatures.tab),
    "latent": ("Pseudo-samples", lists.latent_tab),
}
_OFFER = (
    "Ranks the genes in four ways: by a random forest, by extreme pseudo-samples, by a statistical test "
    "and by fold change. Where there is survival, each ranking’s top genes are then tested in other "
    "patients."
)


@section
def page(view: View) -> list[Any]:
    tab, contrast = view.choice("tab", TABS), compared_groups.contrast(view)
    top = [
        toolbar(*compared_groups.contrast_selects(view)),
        tabs({name: title for name, (title, _) in TABS.items()}, tab, diagnostics=["latent"]),
    ]
    if not (job := current_run(view, RANKING, **contrast)):
        title = f"{contrast['case']} vs {contrast['control']}"
        return [*top, first_run(view, RANKING, title, _OFFER, "Rank the genes", **contrast)]
    return [
        *top,
        outdated(view, job),
        TABS[tab][1](view),
        run_settings(view, RANKING, "Run with these settings", **contrast),
    ]


GLOSSARY = {
    "Random forest": "An ensemble of decision trees that classifies the groups. Genes are ranked by "
    "permutation "
    "importance.",
    "Out-of-bag": "Evaluated by the trees that were not trained on that patient.",
    "Extreme pseudo-samples": "Simulated samples that exaggerate each group. Genes rank by how they differ.",
    "Fold change": "One group’s expression over the other’s. In log2, 1 is double and −1 is half.",
    **SURVIVAL_WORDS,
    **COMMON_WORDS,
}
PAGE = Page(
    path="ranking",
    title="Gene ranking",
    question="Which genes best separate two groups, and do they predict survival?",
    draw=page,
    tabs=TABS,
    icon="ranks",
    group="Compare",
    order=102,
    glossary=GLOSSARY,
    shows=(Shown(RANKING, lead=lookup.lead, topics={SURVIVAL: {"tab": "signatures"}}, gene=lookup.gene),),
    report_figures={
        "rank": ("ranking-lists-scores", "ranking-signatures-honest"),
    },
    survival_subjects={"ranked": lookup.BY_RANKING},
)
