"""The Portraits page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.som import CLASSIFIER, SOM
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.components.runs import current_run, outdated, run_settings
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown
from exprism.dashboard.pages.som import lookup
from exprism.dashboard.pages.som.portraits import gallery, groups, locate, prognosis, spots, supporting
from exprism.dashboard.pages.som.portraits.choices import offer_training, trained_map

TABS = {
    "groups": ("Groups", groups.tab),
    "spots": ("Spots", spots.tab),
    "gallery": ("Gallery", gallery.tab),
    "similarity": ("Similarity", groups.similarity),
    "locate": ("Locate genes", locate.tab),
    "prognosis": ("Prognosis", prognosis.tab),
    "supporting": ("Supporting maps", supporting.tab),
}


@section
def page(view: View) -> list[Any]:
    if (job := current_run(view, SOM)) is None:
        return [offer_training(view)]
    return [
        outdated(view, job),
        explorer(view),
        run_settings(view, SOM, "Train with these settings", clears="at only"),
    ]


@section
def explorer(view: View) -> list[Any]:
    trained_map(view)
    about_spots = any(map(view.get, ("at", "spots", "sets"))) or not view.cohort.groupings
    tab = view.choice("tab", TABS, "spots" if about_spots else "groups")
    return [
        tabs({name: title for name, (title, _) in TABS.items()}, tab, diagnostics=["supporting"]),
        TABS[tab][1](view),
    ]


_MAP = Shown(
    SOM,
    lead=lambda spot: {"tab": "spots", "at": spot},
    component="Spot",
    headline=lookup.named_map,
    gene=lookup.gene,
    gene_set=lookup.gene_set,
    sample=lookup.sample,
)
_CLASSIFIER = Shown(
    CLASSIFIER, lambda settings: {"tab": "groups", "by": opaque(settings["by"]), "predict": 1}
)


GLOSSARY = {
    "Map (SOM)": "A self-organising map: a grid on which co-expressed genes are neighbours.",
    "Node": "One cell of the map. It holds a few genes.",
    "Metagene": "The expression profile that represents a node’s genes.",
    "Portrait": "The map coloured for one sample: red where genes are above their cohort mean, blue below.",
    "Spot": "A region of nodes that are over- or underexpressed together. It is named by its genes, as a "
    "programme is.",
    "Projection": "The portrait of a new sample, drawn without changing the map.",
    **COMMON_WORDS,
}
PAGE = Page(
    path="portraits",
    title="SOM portraits",
    question="Which genes are co-expressed, and in which samples are they high?",
    draw=page,
    tabs=TABS,
    icon="grid",
    group="Discover",
    order=50,
    glossary=GLOSSARY,
    shows=(_MAP, _CLASSIFIER),
    report_figures={"som": ("portraits-spots-spot_map", "portraits-groups-group_portraits")},
)
