"""The Latent sweep page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.sweep import SWEEP
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page, Shown
from exprism.dashboard.pages.sweep import features, lookup, reconstruction, samples, stability, transfer
from exprism.dashboard.pages.sweep.glossary import GLOSSARY
from exprism.dashboard.pages.sweep.latent import on_sweep
from exprism.dashboard.pages.sweep.tab_bar import sweep_tabs

TABS = {
    "reconstruction": reconstruction.tab,
    "stability": stability.tab,
    "features": features.tab,
    "samples": samples.tab,
    "transfer": transfer.tab,
}


@section
def page(view: View) -> list[Any]:
    tab = view.choice("tab", TABS)
    return on_sweep(view, lambda: [sweep_tabs(tab), TABS[tab](view)])


PAGE = Page(
    path="sweep",
    title="Latent sweep",
    question="How many latent features describe the samples, and what does each represent?",
    draw=page,
    tabs=TABS,
    icon="sweep",
    group="Models",
    order=60,
    glossary=GLOSSARY,
    shows=(
        Shown(SWEEP, lead=lookup.lead, component="Latent feature", gene=lookup.gene, sample=lookup.sample),
    ),
    report_figures={"sweep": ("sweep-reconstruction-curves",)},
    survival_subjects={"feature": lookup.BY_FEATURE},
)
