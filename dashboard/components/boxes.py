"""The card of a box plot: which groups are compared, their tests, and the table of p-values."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from itertools import combinations
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Array, variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.group_tests import compare_groups
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import download_button, grouping_select, select, toolbar
from exprism.dashboard.components.room import room
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import fold
from exprism.dashboard.figures.boxes import BoxFigure, box_figure, joined, laid_out, with_tests
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View

USUALLY_ALL_PAIRS, MOST_FOR_ALL_PAIRS = 5, 20
"""Groups."""
_PARAM = "pairs"


def _choices(view: View, grouping: Grouping) -> tuple[dict[str, str], str]:
    count = len(grouping.groups.categories)
    options = {"all": "All pairs"} if count <= MOST_FOR_ALL_PAIRS else {}
    if count > 2:
        options |= {"reference": "Each vs the reference", "overall": "Overall test only"}
    options["none"] = "None"
    return options, view.choice(_PARAM, options, "all" if count <= USUALLY_ALL_PAIRS else "reference")


def comparison_select(view: View, grouping: Grouping | None) -> html.Label | None:
    if not grouping or variables.from_expression(grouping.name):
        return None
    return select("Tests", _PARAM, *_choices(view, grouping))


def _usual_controls(view: View) -> list[Any]:
    return [grouping_select(view), comparison_select(view, view.grouping())]


def box_card(
    name: str,
    controls: Callable[[View], list[Any]] | None = _usual_controls,
    more: Callable[[View], Any] | None = None,
) -> Callable[[Callable[[View], BoxFigure]], Callable[[View], html.Div]]:
    """As `card`, with the p-values folded under the plot, and then `more`."""

    def body(view: View, figure: Figure) -> list[Any]:
        tests = figure.tests if isinstance(figure, BoxFigure) else None
        return [
            graph(figure),
            None if tests is None else _p_values(name, tests),
            more(view) if more else None,
        ]

    def decorate(bare: Callable[[View], BoxFigure]) -> Callable[[View], html.Div]:
        return card(name, controls, body)(wraps(bare)(lambda view: laid_out(bare(view), room(view))))

    return decorate


def _p_values(name: str, tests: pd.DataFrame) -> html.Details:
    rows = tests.assign(pair=(tests["group_1"] + " vs " + tests["group_2"]).str.removesuffix(" vs "))
    files = [
        download_button(label, "tests", f"p-values.{kind}", name=name, kind=kind)
        for kind, label in {"tsv": "Save as TSV", "xlsx": "Save as xlsx"}.items()
    ]
    headers = {"pair": "Groups", "n": "n", "p_value": "p", "adjusted_p": "Holm p"}
    return fold("P-values", data_table(rows, headers, wide=("pair",)), toolbar(*files))


def group_boxes(
    view: View, title: str, values: Array, y_title: str, caption: str, column: str = "expression"
) -> BoxFigure:
    """Of a value for each of the cohort's samples, by the view's grouping."""
    named = pd.Series(values, view.cohort.samples.index, name=column)
    return box_figure(title, named, view.grouping(), y_title, caption)


def untested(figure: BoxFigure, reason: str) -> BoxFigure:
    return replace(figure, caption=f"{reason} {figure.caption}")


def tested(
    view: View, figure: BoxFigure, values: Array, caveat: str, samples: pd.DataFrame | None = None
) -> BoxFigure:
    """With the tests that the address asks for, among the groups that are shown, or why there can be none.

    `values` are of all the `samples`, which are the cohort's unless given. `caveat` says what the p is
    not corrected for.
    """
    samples = view.cohort.samples if samples is None else samples
    if not figure.grouping or len(names := list(figure.places)) < 2:
        return figure
    grouping = figure.grouping
    groups, about = grouping.groups.set_categories(names), grouping.name
    places = pd.Series(groups).astype(object).map(figure.places).to_numpy(float)
    figure = joined(figure, places, values, patient_codes(samples))
    if (choice := _choices(view, grouping)[1]) == "none":
        return figure
    reference = variables.reference(samples, about, groups) if choice == "reference" else None
    pairs = [pair for pair in combinations(names, 2) if choice == "all" or reference in pair]
    try:
        tests = compare_groups(values, samples, groups, about, pairs)
    except Refusal as refusal:
        return untested(figure, str(refusal))
    return with_tests(figure, tests, reference, caveat)
