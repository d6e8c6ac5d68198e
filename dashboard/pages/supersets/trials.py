"""The Reproducibility and Classifier tabs. Both train many networks, so they wait to be asked."""

from typing import Any

from exprism.analysis.errors import NotFound
from exprism.analysis.method import FollowUp, R
from exprism.analysis.stats.cross_validation import learnable_groups
from exprism.analysis.supersets import CLASSIFIER, REPRODUCIBILITY, Classification, Reproducibility
from exprism.analysis.supersets.classifier import MODELS, SMALLEST_CLASS
from exprism.analysis.supersets.reproducibility import check_patients
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, required_grouping, select, toolbar
from exprism.dashboard.components.outcome import chosen_patients, outcome, outcome_selects
from exprism.dashboard.components.runs import follow_up_offer, follow_up_result
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import methods_fold, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.survival import tally
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import trials as figures


def _asked_for(view: View, follow_up: FollowUp[Any, Any, R], **settings: Any) -> R:
    """A card is drawn again as the address changes, and must not start the work of its own accord."""
    if follow_up_offer(view, follow_up, choices.run(view), "", "", **settings):
        raise NotFound(f"{follow_up.title} has not been run with these choices.")
    return follow_up_result(view, follow_up, choices.run(view), **settings)


def _reproducibility(view: View) -> Reproducibility:
    return _asked_for(view, REPRODUCIBILITY, **outcome(view).model_dump())


@section
def splits_tab(view: View) -> list[Any]:
    choices.run(view)
    return [toolbar(*outcome_selects(view)), splits(view)]


@section
def splits(view: View) -> list[Any]:
    check_patients(chosen_patients(view))
    explanation = (
        "Do the supersets associated with survival in 60% of the patients replicate in the other 40%, and "
        "more often than single gene sets? This trains five more models, in half a minute for 500 samples."
    )
    settings = outcome(view).model_dump()
    if offer := follow_up_offer(
        view, REPRODUCIBILITY, choices.run(view), explanation, "Split and compare", **settings
    ):
        return [offer]
    return [
        side_by_side(agreement(view), each_split(view)),
        methods_fold(_reproducibility(view).methods_paragraph(), "Methods"),
    ]


@card("supersets-trials-agreement")
def agreement(view: View) -> Figure:
    return figures.reproducibility(_reproducibility(view))


def _split_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(
        name=figure.table["level"].map(figures.TITLES) + ", " + figure.table["split"].astype(str)
    )
    headers = {"name": "Split", "training_hits": "60%", "test_hits": "40%", "shared": "Both", "p_value": "p"}
    return data_table(table, headers)


@card("supersets-trials-each_split", body=_split_rows)
def each_split(view: View) -> Figure:
    found = _reproducibility(view)
    caption = (
        "How many supersets or sets pass in each part, and in both with the same direction; the p is from "
        "permuting survival in the 40%. The export adds the z-test of Chen et al. (2018) as published_p, "
        "which wrongly assumes independence."
    )
    return Figure("Each split", tally(found.patients), caption, found.table)


def _classification(view: View) -> Classification:
    return _asked_for(view, CLASSIFIER, by=required_grouping(view).name)


@section
def classifier_tab(view: View) -> list[Any]:
    choices.run(view)
    return [toolbar(grouping_select(view, "case control")), classifiers(view)]


@section
def classifiers(view: View) -> list[Any]:
    name = required_grouping(view).name
    learnable_groups(view.cohort.samples, name, SMALLEST_CLASS)
    explanation = (
        f"How well do supersets predict {name} in held-out patients? Four simpler classifiers are compared "
        "on the same ten folds. 500 samples take about a minute."
    )
    if offer := follow_up_offer(view, CLASSIFIER, choices.run(view), explanation, "Cross-validate", by=name):
        return [offer]
    return [
        side_by_side(accuracy(view), confusion(view)),
        methods_fold(_classification(view).methods_paragraph(), "Methods"),
    ]


@card("supersets-trials-accuracy")
def accuracy(view: View) -> Figure:
    return figures.accuracy(_classification(view))


@card(
    "supersets-trials-confusion",
    lambda view: [select("Classifier", "model", MODELS, view.choice("model", MODELS))],
)
def confusion(view: View) -> Figure:
    return figures.confusion(_classification(view), view.choice("model", MODELS))
