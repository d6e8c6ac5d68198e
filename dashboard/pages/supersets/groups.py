"""The Between groups tab: up- and down-supersets."""

from typing import Any

from exprism.analysis.supersets.contrast import USUAL_SHIFT
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import select, toolbar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import groups as figures

SHIFTS = {"0": "None"} | {f"{shift:g}": f"{shift:g} SD" for shift in (0.25, USUAL_SHIFT, 1)}
_figure = remembered(figures.differences)


def _shift(view: View) -> str:
    return view.choice("shift", SHIFTS, f"{USUAL_SHIFT:g}")


def _differences(view: View) -> Figure:
    return _figure(choices.living_model(view), choices.sides(view), float(_shift(view)))


@section
def tab(view: View) -> list[Any]:
    choices.living_model(view)
    return [
        toolbar(*choices.side_selects(view), select("Minimum shift", "shift", SHIFTS, _shift(view))),
        differences(view),
        ranked(view),
    ]


@card("supersets-groups-differences")
def differences(view: View) -> Figure:
    return _differences(view)


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table
    headers = {"title": "Superset", "direction": "Call", "effect": "SD", "auc": "AUC"}
    headers |= {"fdr": "FDR"} if "fdr" in table else {}
    leads_to = [choices.opening(number, "groups") for number in table["superset"]]
    return data_table(table, headers, leads_to, wide=("title",))


@card("supersets-groups-ranked", body=_rows)
def ranked(view: View) -> Figure:
    drawn = _differences(view)
    caption = (
        "SD is the difference between the groups’ means, in standard deviations. An AUC above 0.5 means "
        f"higher in {choices.sides(view).names[0]}."
    )
    return Figure(
        "Supersets ranked by difference",
        drawn.n,
        caption,
        drawn.table.sort_values("effect", key=abs, ascending=False),
    )
