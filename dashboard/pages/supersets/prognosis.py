"""The Survival screen tab."""

from typing import Any

import pandas as pd

from exprism.analysis.supersets import Prognosis, screen_nodes
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import go_button, toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of, patient_rows, patients_of
from exprism.dashboard.components.outcome import Subject, chosen_patients, outcome_selects
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import trials as superset_trials

MOST_LISTED = 200
_node_curves = remembered(Prognosis.curves)
_screen_nodes = remembered(screen_nodes, most=3)


def _found(view: View) -> Prognosis:
    patients = chosen_patients(view)
    return _screen_nodes(choices.model(view), choices.layers(view)[1], patients)


def _picked(view: View) -> pd.Series:
    """The node in the address; otherwise the strongest superset."""
    table = _found(view).table
    row = view.position("pick", table.index.max() + 1)
    return table.loc[row] if row in table.index else table.loc[(table["level"] == "superset").idxmax()]


@section
def tab(view: View) -> list[Any]:
    choices.model(view)
    return [toolbar(*outcome_selects(view)), results(view)]


@section
def results(view: View) -> list[Any]:
    return [
        hint(f"{_found(view).patients.accounting} {_found(view).patients.stratification}"),
        side_by_side(screen(view), curves(view)),
        side_by_side(supersets(view), sets(view)),
        later(patients),
    ]


@card("supersets-prognosis-screen")
def screen(view: View) -> Figure:
    return superset_trials.survival_screen(_found(view))


def _with_way_in(view: View, figure: Figure) -> list[Any]:
    node = _picked(view)
    if node["level"] == "superset":
        onward = go_button("Its gene sets", **choices.opening(node["position"] + 1, "halves"))  # type: ignore[arg-type]
        return [graph(figure), toolbar(onward)]
    return [graph(figure)]


def _subject(view: View) -> Subject:
    found, node = _found(view), _picked(view)
    remark = (
        f"The p is corrected for all {len(found.table):,} supersets and sets. Selecting the best of many "
        "exaggerates the effect."
    )
    is_superset = node["level"] == "superset"
    name = choices.model(view).title(node["position"], 1) if is_superset else node["title"]
    return Subject(name, _node_curves(found, node.name), remark)


@card("supersets-prognosis-curves", curve_controls(_subject), _with_way_in)
def curves(view: View) -> Figure:
    return curves_of(view, _subject(view))


@card("supersets-prognosis-patients", body=patient_rows)
def patients(view: View) -> Figure:
    return patients_of(_subject(view))


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table.head(MOST_LISTED)
    leads_to: list[dict[str, object]] = [{"pick": int(row)} for row in table.index]
    headers = {"title": "Name", "z": "z", "corrected_p_value": "p"}
    return data_table(table, headers, leads_to, wide=("title",))


def _listing(view: View, level: str) -> Figure:
    table = _found(view).table
    table = table[table["level"] == level][["name", "z", "p_value", "title"]].rename(
        columns={"p_value": "corrected_p_value"}
    )
    caption = "The p is corrected for all supersets and sets. Click a name for its curves, above."
    return Figure(
        f"{superset_trials.TITLES[level]}, strongest first", counted(len(table), level), caption, table
    )


@card("supersets-prognosis-supersets", body=_rows)
def supersets(view: View) -> Figure:
    return _listing(view, "superset")


@card("supersets-prognosis-sets", body=_rows)
def sets(view: View) -> Figure:
    return _listing(view, "set")
