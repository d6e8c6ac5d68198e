"""What the address says of the map: which run, which kind of spots, which colour scale."""

import pandas as pd
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.som import CLASSIFIER, DEFAULT_SPOTS, SOM, SPOT_KINDS, SomResult, Spots
from exprism.analysis.som.images import shared_limit
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import first_run, follow_up_job, required_run, run_result
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures.mosaic import SCALES

_spots = remembered(SomResult.spots)
_spot_expression = remembered(SomResult.spot_expression)
_activity_threshold = remembered(SomResult.activity_threshold)
_shared_limit = remembered(shared_limit)


def trained_map(view: View) -> SomResult:
    return run_result(view, SOM)


def offer_training(view: View) -> html.Section:
    explanation = (
        "A self-organising map (SOM) places co-expressed genes side by side. Each sample then has a "
        "portrait, and new samples can be projected onto the same map."
    )
    return first_run(view, SOM, f"{view.record.name} has no map yet", explanation, "Train the map")


def classifier_job(view: View) -> Job | None:
    if not (grouping := view.grouping()):
        return None
    return follow_up_job(view, CLASSIFIER, required_run(view, SOM), by=grouping.name)


def spot_kind(view: View) -> str:
    return view.choice("spots", SPOT_KINDS, DEFAULT_SPOTS)


def spot_groups(view: View) -> pd.Categorical | None:
    grouping = view.grouping() if spot_kind(view) == "group" else None
    return grouping.groups if grouping else None


def spots(view: View) -> Spots:
    return _spots(trained_map(view), spot_kind(view), spot_groups(view))


def spot_expression(view: View) -> Array:
    return _spot_expression(trained_map(view), spots(view))


def activity_threshold(view: View) -> float:
    return _activity_threshold(trained_map(view), spots(view))


def shares_scale(view: View) -> bool:
    return view.choice("scale", SCALES) == "shared"


def colour_limit(view: View) -> float | None:
    return _shared_limit(trained_map(view).metagenes) if shares_scale(view) else None


def scale_select(view: View) -> html.Label:
    return select("Colour scale", "scale", SCALES, view.choice("scale", SCALES))
