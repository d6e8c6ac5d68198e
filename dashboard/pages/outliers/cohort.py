"""The Cohort tab."""

from typing import Any

from dash import html

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.method import FollowUp
from exprism.analysis.outliers import CALLERS, HELD_OUT, OUTLIERS, PLANTED, OutlierResult, checks
from exprism.analysis.outliers.abeille.deciding import rules
from exprism.analysis.outliers.callers import fit_seconds
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import grouping_select, toolbar
from exprism.dashboard.components.runs import first_run, follow_up_offer, follow_up_result
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import bullets, duration, hint, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers import choices
from exprism.dashboard.pages.outliers.figures import checks as outlier_checks
from exprism.dashboard.pages.outliers.figures import cohort as outlier_cohort

UNASKED_SECONDS = 15
"""A control that is quicker than this starts when it is looked at."""


@section
def tab(view: View) -> list[Any]:
    result = choices.result(view)
    tree = rules(result.abeille.tree) if result.abeille else []
    return [
        calls_per_sample(view),
        panel("The decision tree", hint("A count is called if it meets any of these."), bullets(tree))
        if tree
        else None,
        later(planted),
        later(held_out),
        later(both_callers),
        later(correlations),
    ]


@card("outliers-cohort-calls_per_sample")
def calls_per_sample(view: View) -> Figure:
    return outlier_cohort.calls_per_sample(choices.result(view))


def _offer(view: View, control: FollowUp[Any, Any, Any], refits: int, explanation: str, button: str) -> Any:
    result = choices.result(view)
    seconds = refits * fit_seconds(len(result.tested), len(result.samples), result.settings)
    if seconds < UNASKED_SECONDS:
        return None
    return follow_up_offer(
        view, control, choices.fit_job(view), f"{explanation} About {duration(seconds)}.", button
    )


@section
def planted(view: View) -> Any:
    explanation = (
        "Injects artificial outliers into this cohort’s counts and refits, to measure recall and precision."
    )
    if offer := _offer(view, PLANTED, checks.draws(choices.result(view)), explanation, "Inject outliers"):
        return offer
    follow_up_result(view, PLANTED, choices.fit_job(view))
    return side_by_side(recall(view), precision(view))


@card("outliers-cohort-recall")
def recall(view: View) -> Figure:
    return outlier_checks.recall(follow_up_result(view, PLANTED, choices.fit_job(view)))


@card("outliers-cohort-precision")
def precision(view: View) -> Figure:
    return outlier_checks.precision(follow_up_result(view, PLANTED, choices.fit_job(view)))


@section
def held_out(view: View) -> Any:
    explanation = (
        "Scores held-out samples as new ones, to check that they get the same calls as within the cohort."
    )
    refits = checks.held_out_folds(choices.result(view))
    return _offer(view, HELD_OUT, refits, explanation, "Hold samples out") or calibration(view)


def _with_totals(view: View, figure: Figure) -> html.Div:
    check = follow_up_result(view, HELD_OUT, choices.fit_job(view))
    totals = check.summary()
    rows = [
        ["Samples withheld as not comparable", "", f"{totals['withheld']:,}"],
        ["Calls in the other samples", f"{totals['calls_in_cohort']:,}", f"{totals['calls_held_out']:,}"],
        ["Of those, called in both", *[f"{totals['calls_in_both']:,}"] * 2],
    ]
    if check.excess:
        rows.append(["p below 0.001, per 1,000 counts", *(f"{rate:.1f}" for rate in check.excess)])
    return side_by_side(graph(figure), small_table(["", "In the cohort", "Held out"], rows))


@card("outliers-cohort-calibration", body=_with_totals)
def calibration(view: View) -> Figure:
    check = follow_up_result(view, HELD_OUT, choices.fit_job(view))
    if check.quantiles.empty:
        raise Refusal("Held out, no sample was comparable to the rest. This fit cannot score new samples.")
    return outlier_checks.held_out(check)


@section
def both_callers(view: View) -> Any:
    for method in ("ridge", "abeille"):
        if not choices.run_of(view, method):
            explanation = f"Run {CALLERS[method]} as well, to see which calls the two share."
            title, button = "Agreement of the two callers", f"Run {CALLERS[method]}"
            return first_run(view, OUTLIERS, title, explanation, button, **choices.FIXED[method])
    return agreement(view)


def _with_disagreements(view: View, figure: Figure) -> html.Div:
    table = figure.table[figure.table["called_by"] != "both"]
    table = table.assign(name=labels(table), top=table[["ridge_score", "abeille_score"]].max(axis=1))
    table = table.sort_values("top", ascending=False).head(outlier_cohort.MOST_DISAGREEMENTS)
    leads_to: list[dict[str, object]] = [
        {"tab": "gene", "row": int(row), "sample": int(column), "reading": ""} for row, column in table.index
    ]
    headers = {"name": "Gene", "sample": "Sample", "called_by": "Called by"}
    return side_by_side(graph(figure), data_table(table, headers, leads_to))


@card("outliers-cohort-agreement", body=_with_disagreements)
def agreement(view: View) -> Figure:
    ridge, abeille = choices.run_of(view, "ridge"), choices.run_of(view, "abeille")
    if not (ridge and abeille):
        raise Refusal("Both callers must have been run.")
    return outlier_cohort.agreement(view.result(ridge, OutlierResult), view.result(abeille, OutlierResult))


@remembered
def _correlations(result: OutlierResult) -> tuple[Array, Array]:
    return checks.correlations(result, outlier_cohort.correlated_samples(result))


@section
def correlations(view: View) -> list[Any]:
    return [toolbar(grouping_select(view)), side_by_side(later(before), later(after))]


@card("outliers-cohort-before")
def before(view: View) -> Figure:
    return outlier_cohort.correlation(
        choices.result(view), _correlations(choices.result(view)), view.grouping(), False
    )


@card("outliers-cohort-after")
def after(view: View) -> Figure:
    return outlier_cohort.correlation(
        choices.result(view), _correlations(choices.result(view)), view.grouping(), True
    )
