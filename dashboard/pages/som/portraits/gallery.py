"""The Gallery tab: every sample's portrait, sorted, filtered and grouped."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array, variables
from exprism.analysis.core.group_names import natural_order
from exprism.analysis.som import SomResult
from exprism.analysis.stats.clustering import cluster_order
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, grouping_select, label_select, select, toolbar
from exprism.dashboard.components.table import paged
from exprism.dashboard.components.text import facts, panel, side_by_side
from exprism.dashboard.figures.figure import NO_GROUP, Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.portraits import choices
from exprism.dashboard.pages.som.thumbnails import PER_PAGE, gallery

MOST_CLUSTERED_SAMPLES = 1500
LAYOUTS = {"grouped": "In groups", "mixed": "All together"}


class Sheet(NamedTuple):
    """One page of the gallery."""

    samples: Array
    groups: list[str]
    pager: html.Div | None
    total: int


@section
def tab(view: View) -> list[Any]:
    return [chosen_sample(view), portraits(view)]


def _sorts(view: View) -> dict[str, str]:
    alike = {"alike": "Similar portraits together"} if view.record.samples <= MOST_CLUSTERED_SAMPLES else {}
    own = choices.spots(view)
    spots = {f"spot-{name}": f"Spot {own.title(name)}, highest first" for name in own.names}
    measured = {opaque(name): f"{name}, lowest first" for name in view.cohort.measurements}
    return {"name": "Name"} | alike | measured | spots


@remembered
def _by_similarity(result: SomResult) -> Array:
    return cluster_order(result.metagenes[::3].T)


def _sorted(view: View) -> Array:
    result, samples, sort = choices.trained_map(view), view.cohort.samples, view.choice("sort", _sorts(view))
    if sort == "alike":
        return _by_similarity(result)
    if sort.startswith("spot-"):
        spots = choices.spots(view)
        return np.argsort(
            -choices.spot_expression(view)[spots.names.index(sort.removeprefix("spot-"))], kind="stable"
        )
    if name := view.label("sort", samples.columns, None):
        return np.argsort(samples[name].to_numpy(), kind="stable")
    return np.array(sorted(range(len(samples)), key=lambda i: natural_order(result.samples[i])))


def _sheet(view: View) -> Sheet:
    order, names = _sorted(view), None
    if grouping := view.grouping():
        groups = grouping.groups
        names = np.array([*groups.categories, NO_GROUP])[groups.codes]
        if (only := view.label("show", groups.categories, None)) is not None:
            order = order[(groups == only)[order]]
        if view.choice("layout", LAYOUTS) == "grouped":
            order = order[
                np.argsort(groups.codes[order].astype(int) % (len(groups.categories) + 1), kind="stable")
            ]
    page, pager = paged(view, "sheet", len(order), PER_PAGE, "Samples")
    shown = order[page]
    return Sheet(shown, [] if names is None else list(names[shown]), pager, len(order))


def _controls(view: View) -> list[Any]:
    controls, sorts = [grouping_select(view, clears="sheet show")], _sorts(view)
    if grouping := view.grouping():
        names = grouping.groups.categories
        controls.append(
            label_select("Show", "show", names, view.label("show", names, None), "All groups", "sheet")
        )
        controls.append(select("Arrange", "layout", LAYOUTS, view.choice("layout", LAYOUTS), "sheet"))
    return [
        *controls,
        select("Sort by", "sort", sorts, view.choice("sort", sorts), "sheet"),
        choices.scale_select(view),
    ]


def _tiles(view: View, figure: Figure) -> list[Any]:
    result, sheet = choices.trained_map(view), _sheet(view)
    headings = sheet.groups if view.choice("layout", LAYOUTS) == "grouped" else []
    return [
        sheet.pager,
        *gallery(result.metagenes, result.samples, sheet.samples, headings, choices.colour_limit(view)),
    ]


@card("portraits-gallery-portraits", _controls, _tiles)
def portraits(view: View) -> Figure:
    result, sheet = choices.trained_map(view), _sheet(view)
    names = [result.samples[i] for i in sheet.samples]
    shown = result.metagenes[:, sheet.samples]
    return figures.sample_portraits(
        shown, names, sheet.groups, choices.colour_limit(view), view.columns(8), sheet.total
    )


def _active_spots(view: View, position: int) -> list[str]:
    active = choices.spot_expression(view)[:, position] > choices.activity_threshold(view)
    return list(compress(choices.spots(view).names, active))


@section
def chosen_sample(view: View) -> html.Div | None:
    samples = view.cohort.samples
    if (position := view.position("sample", len(samples))) is None:
        return None
    active = _active_spots(view, position)
    known = {name: variables.as_text(samples[name]).iloc[position] for name in samples.columns[:20]}
    about = panel(
        samples.index[position],
        facts({name: value for name, value in known.items() if pd.notna(value)}),
        html.Small("Active spots" if active else "No spot is active in this sample."),
        html.Div(
            [go_button(choices.spots(view).title(name), tab="spots", at=name, only="") for name in active],
            className="chips",
        ),
        toolbar(go_button("Close", sample="")),
    )
    reveal: dict[str, Any] = {"data-reveal": str(position)}
    return html.Div(side_by_side(portrait(view), about), **reveal)


@card("portraits-gallery-portrait")
def portrait(view: View) -> Figure:
    result = choices.trained_map(view)
    position = view.position("sample", len(result.samples)) or 0
    shown = result.metagenes[:, position]
    return figures.sample_portrait(
        result.samples[position],
        shown,
        choices.colour_limit(view),
        choices.spots(view),
        _active_spots(view, position),
    )
