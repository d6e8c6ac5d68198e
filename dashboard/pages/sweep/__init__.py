"""The Latent sweep page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.sweep import SWEEP
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page, Shown
from exprism.dashboard.pages.sweep import features, lookup, reconstruction, samples, stability, transfer
from exprism.dashboard.pages.sweep.glossary import GLOSSARY
from exprism.dashboard.pages.sweep.latent import on_sweep

TABS = {
    "reconstruction": ("Reconstruction", reconstruction.tab),
    "stability": ("Stability", stability.tab),
    "features": ("Features", features.tab),
    "samples": ("Samples", samples.tab),
    "transfer": ("Transfer", transfer.tab),
}


@section
def page(view: View) -> list[Any]:
    tab = view.choice("tab", TABS)
    titles = {name: title for name, (title, _) in TABS.items()}
    return on_sweep(view, lambda: [tabs(titles, tab), TABS[tab][1](view)])


PAGE = Page(
    path="sweep",
    title="Latent sweep",
    question="How few numbers describe a sample, and what does each of them stand for?",
    draw=page,
    tabs=TABS,
    icon="sweep",
    order=60,
    glossary=GLOSSARY,
    shows=(
        Shown(SWEEP, lead=lookup.lead, component="Latent feature", gene=lookup.gene, sample=lookup.sample),
    ),
    report_figures={"sweep": ("sweep-reconstruction-curves",)},
    survival_subjects={"feature": lookup.BY_FEATURE},
)
