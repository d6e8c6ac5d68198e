"""The Stability tab."""

from typing import Any

from exprism.dashboard.components.card import card
from exprism.dashboard.components.text import empty_state, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.figures import models as figures
from exprism.dashboard.pages.sweep.latent import chosen_model, model_selects, sweep
from exprism.dashboard.pages.sweep.reconstruction import full_sweep_offer


@section
def tab(view: View) -> list[Any]:
    agreement = side_by_side(algorithms(view), sizes(view))
    if sweep(view).seeds == 1:
        explanation = (
            "The preview has one seed. To see which features recur, they must be found several times."
        )
        return [agreement, empty_state("Stability across seeds", explanation, *full_sweep_offer(view))]
    return [side_by_side(seeds(view), recurrence(view)), agreement]


@card("sweep-stability-seeds")
def seeds(view: View) -> Figure:
    return figures.seed_svcca(sweep(view))


@card("sweep-stability-recurrence")
def recurrence(view: View) -> Figure:
    return figures.recurrence(sweep(view))


@card("sweep-stability-algorithms", lambda view: model_selects(view, parts=("k",)))
def algorithms(view: View) -> Figure:
    return figures.between_algorithms(sweep(view), chosen_model(view).k)


@card("sweep-stability-sizes", lambda view: model_selects(view, parts=("algorithm",)))
def sizes(view: View) -> Figure:
    return figures.across_sizes(sweep(view), chosen_model(view).algorithm)
