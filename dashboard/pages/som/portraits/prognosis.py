"""The Prognosis tab: where on the map expression goes with survival."""

from typing import Any

from exprism.analysis.survival import screen
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.outcome import chosen_patients, outcome_selects
from exprism.dashboard.components.text import hint
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.portraits import choices

_screen = remembered(screen)


def _with_accounting(view: View, figure: Figure) -> list[Any]:
    return [graph(figure), hint(chosen_patients(view).accounting)]


@card("portraits-prognosis-tab", outcome_selects, _with_accounting)
def tab(view: View) -> Figure:
    patients = chosen_patients(view)
    return figures.prognosis(
        _screen(choices.trained_map(view).metagenes, patients), patients, choices.spots(view)
    )
