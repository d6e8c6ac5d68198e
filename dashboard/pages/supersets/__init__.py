"""The Supersets page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.supersets import SUPERSETS
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.components.runs import current_run, first_run, outdated, run_settings
from exprism.dashboard.components.text import notice
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown
from exprism.dashboard.pages.supersets import (
    anatomy,
    choices,
    groups,
    lookup,
    model,
    new,
    prognosis,
    subtypes,
    trials,
)

TABS = {
    "model": ("All supersets", model.tab),
    "one": ("One superset", anatomy.tab),
    "groups": ("Between groups", groups.tab),
    "map": ("Clusters", subtypes.tab),
    "survival": ("Survival", prognosis.tab),
    "new": ("Score a sample", new.tab),
    "fit": ("Model fit", model.fit_tab),
    "splits": ("Reproducibility", trials.splits_tab),
    "classifier": ("Classifier", trials.classifier_tab),
}


@section
def page(view: View) -> list[Any]:
    if not (job := current_run(view, SUPERSETS)):
        explanation = (
            "An autoencoder scores thousands of known gene sets in each sample, and combines them into a "
            "few supersets that reconstruct its expression. It uses neither groups nor survival."
        )
        title = f"{view.record.name} has no supersets yet"
        return [first_run(view, SUPERSETS, title, explanation, "Learn the supersets")]
    tab = view.choice("tab", TABS)
    return [
        outdated(view, job),
        doubts(view),
        tabs(
            {name: title for name, (title, _) in TABS.items()},
            tab,
            diagnostics=["fit", "splits", "classifier"],
        ),
        TABS[tab][1](view),
        run_settings(view, SUPERSETS, "Train with these settings", clears="node pick"),
    ]


@section
def doubts(view: View) -> list[Any] | None:
    """On every tab, since all of them rest on the fit."""
    if not (trained := choices.finished_model(view)):
        return None
    lines = []
    if trained.settings.preset == "paper":
        lines.append("This model was trained with Chen et al.’s optimiser, for comparison.")
    if trained.error("supersets") >= trained.error("gene_means"):
        lines.append(
            "It reconstructs held-out samples no better than gene means do, so its supersets mean little."
        )
    return [notice(" ".join(lines), "doubt")] if lines else None


GLOSSARY = {
    "Gene set": "A curated list of genes, such as a pathway. The network scores each in each sample.",
    "Superset": "A weighted sum of correlated gene sets, learnt without using groups or survival.",
    "gsScore": "How much one set adds to a superset’s difference between two groups.",
    "SD": "A difference between means, in standard deviations.",
    "t-SNE, UMAP": "2D embeddings that put similar samples close together. Their axes mean nothing.",
    "Jaccard index": "The overlap of two lists: 0 for none, 1 for the same list.",
    **COMMON_WORDS,
}
PAGE = Page(
    path="supersets",
    title="Supersets",
    question="Which combinations of gene sets distinguish the samples, and do they predict subtype or "
    "survival?",
    draw=page,
    tabs=TABS,
    icon="supersets",
    group="Models",
    order=70,
    glossary=GLOSSARY,
    shows=(
        Shown(
            SUPERSETS,
            lead=lookup.lead,
            component="Superset",
            gene=lookup.gene,
            sample=lookup.sample,
        ),
    ),
    report_figures={"supersets": ("supersets-model-error",)},
)
