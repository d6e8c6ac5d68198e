"""The Groups tab: portraits side by side, and the classifier in the new cohorts."""

from typing import Any

from exprism.analysis.som import group_portraits
from exprism.analysis.util.wording import counted
from exprism.analysis.validation import prediction
from exprism.analysis.validation.links import Trait
from exprism.analysis.validation.outcome import accuracy_table
from exprism.analysis.validation.study import GroupPortraits
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, toolbar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import bullets, notice, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.validation import choices
from exprism.dashboard.pages.validation.figures import groups as figures


@card("validate-portraits")
def portraits(view: View) -> Figure:
    validation = choices.validation(view)
    discovery, groups = validation.discovery, validation.discovery.groups
    own = GroupPortraits(group_portraits(discovery.som.metagenes, groups), groups.value_counts(), False)
    cohorts = [(discovery.name, own), *validation.portraits.required().items()]
    return choices.with_methods(view, figures.portraits(discovery.classifier.variable, cohorts))


def _accuracy_rows(view: View, figure: Figure) -> Any:
    rows = [
        [
            row.cohort,
            f"{row.correct:,} of {row.n:,}",
            f"{row.accuracy:.0%} ({row.lower:.0%} to {row.upper:.0%})",
            f"{row.chance:.0%}",
            row.verdict,
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Cohort", "Correct", "Accuracy", "Baseline", ""], rows)


@card("validate-accuracy", body=_accuracy_rows)
def accuracy(view: View) -> Figure:
    validation = choices.validation(view)
    found, classifier = validation.accuracies.required(), validation.discovery.classifier
    caption = (
        "Accuracy with 95% CI; the baseline is always predicting the largest group. Cross-validation in "
        f"the discovery gave {classifier.accuracy:.0%}. A sample with no prediction counts as misclassified."
    )
    n = counted(sum(each.n for each in found.values()), "sample")
    figure = Figure(
        f"Predicting {classifier.variable}", n, caption, accuracy_table(found), methods=prediction.METHODS
    )
    return choices.with_methods(view, figure)


@card("validate-confusion", lambda view: [choices.cohort_select(view, choices.validation(view).accuracies)])
def confusion(view: View) -> Figure:
    return choices.with_methods(
        view, figures.confusion(*choices.shown(view, choices.validation(view).accuracies))
    )


def _sample_rows(view: View, figure: Figure) -> Any:
    headers = {name: name.capitalize() for name in figure.table} | {"group": "True group"}
    return data_table(figure.table, headers, filters=True)


@card("validate-samples", body=_sample_rows)
def samples(view: View) -> Figure:
    table = choices.validation(view).samples(None).drop(columns=["risk", "risk_score"])
    caption = (
        "The verdict says whether a sample fits the discovery’s map. One that is not comparable gets no "
        "prediction."
    )
    return choices.with_methods(
        view, Figure("Each sample’s prediction", counted(len(table), "sample"), caption, table)
    )


@section
def tab(view: View) -> list[Any]:
    return [None if choices.frozen(view) else toolbar(grouping_select(view)), results(view)]


@section
def results(view: View) -> list[Any]:
    validation = choices.validation(view)
    trait = Trait(validation.discovery.classifier.variable, validation.discovery.classes)
    remarks = [*validation.accuracies.reasons, *validation.stand_ins(trait)]
    return [
        notice(bullets(remarks)) if remarks else None,
        side_by_side(accuracy(view), confusion(view)) if validation.accuracies.found else None,
        *([portraits(view), samples(view)] if validation.portraits.found else []),
    ]
