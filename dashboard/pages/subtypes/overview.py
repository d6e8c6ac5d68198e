"""The first tab: what each subtype is, in genes, known labels, portraits and programmes."""

import math
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.som import SOM
from exprism.analysis.subtypes import Subtypes
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import colour_select, go_button, label_select, select
from exprism.dashboard.components.text import side_by_side, small_table
from exprism.dashboard.figures.figure import Figure, group_colour
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.som.figures.portraits import group_portraits
from exprism.dashboard.pages.subtypes import figures
from exprism.dashboard.pages.subtypes.choices import divided, subtypes

MOST_AXES, MOST_PROGRAMMES, MOST_SIDE_BY_SIDE = 10, 18, 5
_matches = remembered(Subtypes.matches)


@section
def tab(view: View) -> list[Any]:
    return [
        profiles(view),
        side_by_side(components(view), cross_table(view)),
        programmes(view),
        portraits(view),
    ]


def _profile_rows(view: View, figure: Figure) -> html.Div:
    rows = [
        [
            [
                html.Span("● ", style={"color": group_colour(i)}),
                go_button(row.subtype, "cell-link", tab="markers", of=str(i)),
            ],
            f"{row.samples:,}",
            f"{row.confident:,}",
            f"{row.mean_silhouette:.2f}",
            row.markers or "none",
        ]
        for i, row in enumerate(figure.table.itertuples())
    ]
    return small_table(["", "Samples", "Confident", "Silhouette", "Leading marker genes"], rows)


@card("subtypes-profiles", body=_profile_rows)
def profiles(view: View) -> Figure:
    return figures.profiles(divided(view))


def _axis_names(view: View) -> list[str]:
    return [f"PC{i + 1}" for i in range(min(subtypes(view).components.shape[1], MOST_AXES))]


def _axes(view: View) -> tuple[str, str]:
    names = _axis_names(view)
    return view.choice("x", names), view.choice("y", names, names[:2][-1])


def _axis_selects(view: View) -> list[Any]:
    names, (x, y) = {name: name for name in _axis_names(view)}, _axes(view)
    colour = colour_select(view) if subtypes(view).k == 1 else None
    return [select("X axis", "x", names, x), select("Y axis", "y", names, y), colour]


@card("subtypes-components", _axis_selects)
def components(view: View) -> Figure:
    found, (x, y) = subtypes(view), map(_axis_names(view).index, _axes(view))
    return figures.components(found, (x, y), view.colour() if found.k == 1 else None)


def _variables(view: View) -> pd.DataFrame:
    """By name, the closest to the subtypes first."""
    return _matches(divided(view), view.cohort).set_index("second")


def _variable(view: View) -> str:
    if not (names := list(_variables(view).index)):
        raise Inapplicable(
            "A cross-table needs a variable that divides the samples. Add one on the Samples page."
        )
    return str(view.label("with", names, names[0]))


def _variable_select(view: View) -> list[Any]:
    names = list(_variables(view).index)
    return [label_select("Known labels, the closest first", "with", names, _variable(view))] if names else []


@card("subtypes-cross_table", _variable_select)
def cross_table(view: View) -> Figure:
    name = _variable(view)
    return figures.cross_table(divided(view), view.groups(name), _variables(view).loc[name])


@parts.method_card("subtypes-portraits", SOM, "Portraits by subtype")
def portraits(view: View) -> Figure:
    som, grouping = parts.result(view, SOM), view.editable(figures.grouping(divided(view)))
    rows = math.ceil((k := divided(view).k) / MOST_SIDE_BY_SIDE)
    return group_portraits(
        som.metagenes, grouping, True, view.columns(math.ceil(k / rows)), "Mean", som.spots()
    )


@parts.method_card("subtypes-programmes", PROGRAMMES, "Programmes by subtype")
def programmes(view: View) -> Figure:
    if (scores := parts.result(view, PROGRAMMES).sample_scores()).empty:
        raise Refusal("No programme was found in this cohort.")
    return figures.programmes(divided(view), scores, MOST_PROGRAMMES)
