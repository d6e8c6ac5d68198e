"""The Survival page."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.survival import adjust
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import chips, chosen_chips, go_button, select, tabs, toolbar
from exprism.dashboard.components.curves import curve_controls, curves_of, patient_rows, patients_of
from exprism.dashboard.components.editing import substages_offer
from exprism.dashboard.components.outcome import SURVIVAL_WORDS, Subject, outcome_selects
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import (
    bullets,
    facts,
    hint,
    methods_fold,
    notice,
    side_by_side,
    small_table,
)
from exprism.dashboard.figures import survival as figures
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.survival import PER_YEAR, number
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages.registry import COMMON_WORDS, Page, Shown
from exprism.dashboard.pages.survival import subjects
from exprism.dashboard.pages.survival.subjects import kinds

_adjust = remembered(adjust)


def _subject(view: View) -> Subject:
    return kinds()[view.choice("tab", kinds())].subject(view)


def _unit(view: View) -> str:
    return view.choice("unit", PER_YEAR)


@section
def page(view: View) -> list[Any]:
    tab = view.choice("tab", kinds())
    unit = select("Show time in", "unit", {name: name for name in PER_YEAR}, _unit(view))
    if way_back := kinds()[tab].way_back:
        return [toolbar(way_back(view), unit), results(view)]
    titles = {name: kind.title for name, kind in kinds().items() if not kind.way_back}
    # A signature that the address names has its own endpoint, whatever the controls would say.
    endpoint = [] if tab == "signature" and view.get("signature") else outcome_selects(view)
    parts = [framed(view)] if kinds()[tab].frame else [chooser(view), results(view)]
    return [toolbar(*endpoint, unit), tabs(titles, tab), *parts]


@section
def framed(view: View) -> list[Any]:
    frame = kinds()[view.choice("tab", kinds())].frame
    assert frame
    return frame(view, lambda: [chooser(view), results(view)])


@section
def chooser(view: View) -> list[Any] | None:
    tab = view.choice("tab", kinds())
    try:
        return [toolbar(*kinds()[tab].controls(view))]
    except (Refusal, Pending):
        return None  # The results say why.


@section
def results(view: View) -> list[Any]:
    subject, tab = _subject(view), view.choice("tab", kinds())
    return [
        _picked_notice(subject) if subject.tried > 1 else None,
        substages_offer(view, subjects.variable_name(view)) if tab == "variable" else None,
        side_by_side(curves(view), numbers(view)),
        side_by_side(among_random(view), weights(view))
        if tab == "signature" and subjects.is_fitted(view)
        else None,
        None if kinds()[tab].way_back else later(adjusted),
        later(patients),
        methods_fold(subject.as_chosen(view).paragraph),
    ]


def _picked_notice(subject: Subject) -> html.Div:
    said = (
        f"Of {subject.tried} variables, {subject.title} is the most strongly associated with survival. "
        "It was picked for that, so its p and intervals are corrected for them all."
    )
    button = go_button(f"I chose {subject.title} beforehand", by=opaque(subject.title))
    return notice([said, button])


@card("survival-curves", curve_controls(_subject))
def curves(view: View) -> Figure:
    return curves_of(view, _subject(view), _unit(view))


@card("survival-patients", body=patient_rows)
def patients(view: View) -> Figure:
    return patients_of(_subject(view), _unit(view))


def _with_interval(middle: float, lower: float, upper: float, absent: str) -> list[Any]:
    span = html.Small(f"{number(lower, absent)} to {number(upper, absent)}") if np.isfinite(lower) else None
    return [number(middle, absent), span]


def numbers_body(view: View, subject: Subject, unit: str, figure: Figure) -> list[Any]:
    comparison = subject.as_chosen(view).comparison
    rows = [
        [
            row["group"],
            f"{row['patients']:,}",
            f"{row['events']:,}",
            _with_interval(row["median"], row["median_lower"], row["median_upper"], "not reached"),
            _with_interval(row["hazard_ratio"], row["lower"], row["upper"], "cannot tell")
            if i
            else "reference",
        ]
        for i, row in enumerate(figure.table.to_dict("records"))
    ]
    concordance = comparison.concordance
    shown = {
        **{label: "cannot tell" if np.isnan(p) else f"{p:.2g}" for label, p in comparison.p_values.items()},
        "Concordance (0.5 is chance)": "cannot tell" if np.isnan(concordance) else f"{concordance:.2f}",
    }
    header = ["Group", "Patients", "Events", f"Median, {unit}", "Hazard ratio"]
    remarks = notice(bullets(comparison.remarks), "doubt") if comparison.remarks else None
    return [facts(shown), hint(f"{comparison.test}."), small_table(header, rows), remarks]


def numbers_of(view: View, subject: Subject, unit: str) -> Figure:
    subject = subject.as_chosen(view)
    comparison = subject.comparison
    table = comparison.groups.copy()
    table[["median", "median_lower", "median_upper"]] *= PER_YEAR[unit]
    table = table.assign(unit=unit, p_value=comparison.p_value, test=comparison.test)
    table = table.assign(
        **{name: p for name in ("uncorrected_p", "fdr") if np.isfinite(p := getattr(comparison, name))}
    )
    caption = f"{comparison.patients.accounting} {comparison.patients.stratification}".strip()
    return Figure("The numbers", "with 95% intervals", caption, table, methods=subject.paragraph)


@card("survival-numbers", body=lambda view, figure: numbers_body(view, _subject(view), _unit(view), figure))
def numbers(view: View) -> Figure:
    return numbers_of(view, _subject(view), _unit(view))


@card("survival-among_random")
def among_random(view: View) -> Figure:
    return figures.among_random(subjects.signature_result(view))


def _weight_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=labels(figure.table))
    leads_to: list[dict[str, object]] = [{"tab": "gene", "gene": label} for label in table["label"]]
    return data_table(table, {"label": "Gene", "coefficient": "Coefficient"}, leads_to)


@card("survival-weights", body=_weight_rows)
def weights(view: View) -> Figure:
    genes = subjects.signature_result(view).genes
    caption = (
        "Each gene’s weight in the model of all patients. With a positive one, more expression means more "
        "risk."
    )
    return Figure("The signature", counted(len(genes), "gene"), caption, genes)


def _covariates(view: View) -> list[str]:
    itself = subjects.variable_name(view) if view.choice("tab", kinds()) == "variable" else None
    return [name for name in subjects.clinical_variables(view) if name != itself]


def _forest_with_checks(view: View, figure: Figure) -> html.Div:
    def steady(p_value: float) -> list[Any]:
        return ["doubtful" if p_value < LEVEL else "not rejected", html.Small(f"p = {p_value:.2g}")]

    rows: list[list[Any]] = [
        [
            row["term"],
            _with_interval(row["hazard_ratio"], row["lower"], row["upper"], "cannot tell"),
            "" if np.isnan(row["p_value"]) else html.Data(f"{row['p_value']:.2g}"),
            steady(row["proportional_p"]),
        ]
        for row in figure.table.to_dict("records")
    ]
    header = ["Term", "Hazard ratio", "p", "Proportional hazards"]
    if figure.table["p_value"].isna().all():
        for cells in (header, *rows):
            del cells[2]
    return side_by_side(graph(figure), small_table(header, rows))


@card(
    "survival-adjusted",
    lambda view: [chips(view, "Adjust for", "adjust", _covariates(view))],
    _forest_with_checks,
)
def adjusted(view: View) -> Figure:
    chosen = chosen_chips(view, "adjust", _covariates(view))
    subject = _subject(view).as_chosen(view)
    model = _adjust(view.cohort.samples, subject.comparison, chosen)
    return replace(figures.forest(model), methods=f"{subject.paragraph} {model.description}")


PAGE = Page(
    path="survival",
    title="Survival",
    question="Is a variable, a gene or a score associated with survival?",
    draw=page,
    tabs=subjects.KINDS,
    icon="pulse",
    group="Compare",
    order=100,
    glossary=SURVIVAL_WORDS | COMMON_WORDS,
    shows=(Shown(SIGNATURE),),
)
