"""The Latent sweep page, a module for each of its tabs."""

from typing import Any

from exprism.dashboard.components.controls import tabs
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep import features, reconstruction, samples, stability, transfer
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
