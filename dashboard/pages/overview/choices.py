"""How the address asks for the principal components to be drawn."""

from typing import Any

from exprism.analysis.core import Cohort
from exprism.analysis.core.roles import role
from exprism.analysis.overview import OVERVIEW, OverviewResult
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.controls import label_select, select
from exprism.dashboard.components.runs import run_result
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import MOST_LABELLED_SAMPLES, SHAPES
from exprism.dashboard.framework.view import View

_LABELS = {"names": "Names", "none": "None"}


def overview(view: View) -> OverviewResult:
    return run_result(view, OVERVIEW)


def axes(view: View) -> list[str]:
    names = list(overview(view).scores)
    return [view.choice("x", names), view.choice("y", names, names[min(1, len(names) - 1)])]


def axis_selects(view: View) -> list[Any]:
    options, (x, y) = {name: name for name in overview(view).scores}, axes(view)
    return [select("X axis", "x", options, x), select("Y axis", "y", options, y)]


@remembered
def _shapeable(cohort: Cohort) -> list[str]:
    return [name for name in cohort.groupings if cohort.samples[name].nunique() <= len(SHAPES)]


def shape(view: View, usual: str | None = None) -> Grouping | None:
    """By default the declared batch, or among few samples the next grouping after the colour's."""
    samples, colour = view.cohort.samples, view.colour()
    others = [name for name in _shapeable(view.cohort) if colour is None or name != colour.name]
    if (usual := usual or role(samples, "batch")) not in others:
        usual = next(iter(others), None) if len(samples) <= MOST_LABELLED_SAMPLES else None
    name = None if view.get("shape") == "-" else view.label("shape", _shapeable(view.cohort), usual)
    return Grouping.of(view.cohort, name) if name else None


def labelled(view: View) -> bool:
    usual = "names" if view.cohort.n_samples <= MOST_LABELLED_SAMPLES else "none"
    return view.choice("names", _LABELS, usual) == "names"


def mark_selects(view: View, usual_shape: str | None = None) -> list[Any]:
    chosen, names = shape(view, usual_shape), _shapeable(view.cohort)
    return [
        label_select("Shape by", "shape", names, chosen.name if chosen else None, "Nothing")
        if names
        else None,
        select("Labels", "names", _LABELS, "names" if labelled(view) else "none"),
    ]
