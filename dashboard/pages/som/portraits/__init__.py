"""The Portraits page, a module for each of its tabs."""

from typing import Any

from exprism.analysis.som import SOM
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.components.runs import current_run, outdated, run_settings
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.portraits import gallery, groups, locate, prognosis, spots, supporting
from exprism.dashboard.pages.som.portraits.choices import offer_training, trained_map

TABS = {
    "spots": ("Spots", spots.tab),
    "gallery": ("Gallery", gallery.tab),
    "groups": ("Groups", groups.tab),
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
    tab = view.choice("tab", TABS)
    return [tabs({name: title for name, (title, _) in TABS.items()}, tab), TABS[tab][1](view)]
