"""The Groups and Similarity tabs."""

from typing import Any

from dash import html

from exprism.analysis.som import Classifier
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.boxes import box_card
from exprism.dashboard.components.card import card
from exprism.dashboard.components.compared_groups import case_selects, case_vs_rest
from exprism.dashboard.components.controls import go_button, grouping_select, required_grouping, toolbar
from exprism.dashboard.components.text import side_by_side, small_table
from exprism.dashboard.components.verdict import verdict_badge
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.portraits.choices import (
    classifier_job,
    scale_select,
    shares_scale,
    trained_map,
)

_difference = remembered(figures.difference)
_silhouettes = remembered(figures.silhouettes)


@section
def tab(view: View) -> list[Any]:
    required_grouping(view)
    cards = [group_portraits(view), side_by_side(later(difference), later(silhouettes))]
    if view.cohort.correction:
        return cards
    if view.get("predict"):
        return [prediction(view), *cards]
    return [*cards, toolbar(go_button("How well do the genes predict these groups?", predict="1"))]


def _confusion_rows(view: View, figure: Figure) -> list[Any]:
    counts = figure.table.pivot_table("samples", "group", "predicted", "sum", sort=False)
    rows = [
        [
            group,
            *(html.Strong(f"{n:,}") if name == group else f"{n:,}" for name, n in row.items()),
            f"{row[group] / row.sum():.0%}",
        ]
        for group, row in counts.iterrows()
    ]
    table = small_table(["True group", *(f"Predicted {name}" for name in counts), "Sensitivity"], rows)
    return [html.P(verdict_badge(_classifier(view).verdict)), table]


def _classifier(view: View) -> Classifier:
    required_grouping(view)
    job = classifier_job(view)
    assert job
    return view.result(job, Classifier)


@card("portraits-groups-prediction", lambda view: [grouping_select(view)], _confusion_rows)
def prediction(view: View) -> Figure:
    found = _classifier(view)
    n = f"{found.accuracy:.0%} of {found.n_samples:,} held-out samples"
    return Figure(f"Predicting {found.variable}", n, found.methods_paragraph(), found.tables()["confusion"])


@card("portraits-groups-group_portraits", lambda view: [grouping_select(view), scale_select(view)])
def group_portraits(view: View) -> Figure:
    som, grouping = trained_map(view), required_grouping(view)
    return figures.group_portraits(
        som.metagenes, grouping, shares_scale(view), view.columns(5), spots=som.spots()
    )


@card("portraits-groups-difference", lambda view: case_selects(view, required_grouping(view)))
def difference(view: View) -> Figure:
    grouping, samples = required_grouping(view), view.cohort.samples
    return _difference(trained_map(view).metagenes, grouping, *case_vs_rest(view, grouping), samples)


@box_card("portraits-groups-silhouettes", None)
def silhouettes(view: View) -> BoxFigure:
    return _silhouettes(trained_map(view), required_grouping(view), view.cohort.samples)


@card("portraits-groups-similarity", lambda view: [grouping_select(view)])
def similarity(view: View) -> Figure:
    return figures.similarity(trained_map(view), view.grouping())
