"""The Groups and Similarity tabs."""

from typing import Any

from exprism.dashboard.components.card import card
from exprism.dashboard.components.contrast import contrast, contrast_selects
from exprism.dashboard.components.controls import grouping_select
from exprism.dashboard.components.text import side_by_side
from exprism.dashboard.figures import portraits as figures
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.pages.portraits.choices import (
    required_grouping,
    scale_select,
    shares_scale,
    trained_map,
)
from exprism.dashboard.sections import later, section
from exprism.dashboard.view import View


@section
def tab(view: View) -> list[Any]:
    required_grouping(view)
    return [group_portraits(view), side_by_side(later(difference), later(silhouettes))]


@card("portraits-groups-group_portraits", lambda view: [grouping_select(view), scale_select(view)])
def group_portraits(view: View) -> Figure:
    metagenes = trained_map(view).metagenes
    return figures.group_portraits(metagenes, required_grouping(view), shares_scale(view), view.columns(5))


@card("portraits-groups-difference", lambda view: contrast_selects(view, required_grouping(view)[1]))
def difference(view: View) -> Figure:
    grouping, samples = required_grouping(view), view.cohort.samples
    return figures.difference(trained_map(view).metagenes, grouping, *contrast(view, grouping[1]), samples)


@card("portraits-groups-silhouettes")
def silhouettes(view: View) -> Figure:
    return figures.silhouettes(trained_map(view), required_grouping(view), view.cohort.samples)


@card("portraits-groups-similarity", lambda view: [grouping_select(view)])
def similarity(view: View) -> Figure:
    return figures.similarity(trained_map(view), view.grouping())
