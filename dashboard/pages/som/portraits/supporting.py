"""The Supporting maps tab."""

from collections.abc import Callable
from typing import Any

from exprism.analysis.som import SUPPORTING_MAPS
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card
from exprism.dashboard.components.text import facts, panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.portraits.choices import trained_map

_supporting_map = remembered(figures.supporting_map)


def _map_card(name: str) -> Callable[[View], Any]:
    def draw(view: View) -> Figure:
        return _supporting_map(trained_map(view), name)

    draw.__name__ = name
    return card(f"portraits-supporting-{name}")(draw)


_CARDS = [_map_card(name) for name in SUPPORTING_MAPS]


@section
def tab(view: View) -> list[Any]:
    result = trained_map(view)
    quality = {
        "Genes on the map": f"{len(result.genes):,} of {view.record.genes:,}",
        "Nodes": f"{result.grid} × {result.grid}",
        "Quantisation error (distance of a gene from its node)": f"{result.quantisation_error:.3g}",
        "Topographic error (genes whose two best nodes lie apart)": f"{result.topographic_error:.1%}",
    }
    cards = [draw(view) for draw in _CARDS]
    return [
        panel("The map", facts(quality)),
        *(side_by_side(*cards[i : i + 2]) for i in range(0, len(cards), 2)),
    ]
