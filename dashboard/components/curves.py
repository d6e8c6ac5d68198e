"""The Kaplan-Meier card of any page: its controls, its figure, and who is in which group."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.controls import go_button, label_select
from exprism.dashboard.components.outcome import Subject
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures import kaplan_meier
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.kaplan_meier import LOW_AND_HIGH, MOST_BANDS, Looks
from exprism.dashboard.figures.survival import PER_YEAR, tally
from exprism.dashboard.framework.view import View

_SWITCHES = {"bands": "95% bands", "at_risk": "Number at risk"}


def _is_on(view: View, switch: str, groups: int) -> bool:
    usual = switch != "bands" or groups <= MOST_BANDS
    return view.choice(switch, ("on", "off"), "on" if usual else "off") == "on"


def curve_controls(subject_of: Callable[[View], Subject]) -> Callable[[View], list[Any]]:
    def controls(view: View) -> list[Any]:
        try:
            subject = subject_of(view)
        except Refusal:
            return []  # The card says why.
        names = list(_grouping(view, subject).groups.categories)
        reference = view.label("versus", names, subject.comparison.reference)
        switches = []
        for switch, label in _SWITCHES.items():
            on = _is_on(view, switch, len(names))
            switches.append(go_button(label, "button quiet", on, **{switch: "off" if on else "on"}))
        return [
            label_select("Reference group", "versus", names, reference),
            html.Div(switches, className="chips"),
        ]

    return controls


def _grouping(view: View, subject: Subject) -> Grouping:
    """Of the patients."""
    comparison = subject.comparison
    if subject.grouping:
        grouping = subject.grouping.among(comparison.patients.positions)
        present = grouping.groups.remove_unused_categories()
        return view.editable(replace(grouping, groups=present, chosen=grouping.colours))
    halves = comparison.groups["group"]
    groups = pd.Categorical(comparison.assignments["group"], halves)
    return view.editable(Grouping(subject.title, groups, dict(zip(halves, LOW_AND_HIGH, strict=True))))


def curves_of(view: View, subject: Subject, unit: str = "years") -> Figure:
    grouping = _grouping(view, subject)
    colours, everyone = grouping.shown()[1].colours, list(grouping.groups.categories)
    chosen = subject.as_chosen(view, list(colours))
    bands, risk_table = (_is_on(view, switch, len(everyone)) for switch in _SWITCHES)
    looks = Looks(colours, unit, bands, risk_table, _with_cut_offs(subject))
    remarks = [subject.remark, _split_sentence(subject)]
    if len(colours) < len(everyone):
        remarks.insert(0, _hidden_sentence(subject.as_chosen(view), len(colours)))
    legend = f"{subject.title}, {subject.measure}" if subject.measure else subject.title
    remark = " ".join(filter(None, remarks))
    title = f"{subject.comparison.patients.title} by {subject.title}"
    figure = kaplan_meier.curves(chosen.comparison, title, legend, looks, remark)
    assert figure.plot
    figure.plot.entries = grouping.entries()
    return replace(figure, methods=chosen.paragraph)


def _with_cut_offs(subject: Subject) -> dict[str, str] | None:
    if not (cut_offs := subject.comparison.cut_offs):
        return None
    sides = zip(subject.comparison.groups["group"], "≤>", cut_offs, strict=True)
    return {name: f"{name} ({sign} {value:.15g})".replace(" -", " −") for name, sign, value in sides}


def _split_sentence(subject: Subject) -> str:
    comparison = subject.comparison
    if not comparison.split:
        return ""
    where = {"median": "the median", "tertile": "the tertiles", "quartile": "the outer quartiles"}
    within = " of their own stratum" if comparison.patients.strata.any() else ""
    return f"Patients are split at {where[comparison.split]}{within}."


def _hidden_sentence(whole: Subject, shown: int) -> str:
    if np.isnan(p_value := whole.comparison.p_value):
        return ""
    covers = f"The p drawn is for the {shown} groups shown; all" if shown > 1 else "All"
    return f"{covers} {len(whole.comparison.groups)} groups give p = {p_value:.2g}."


def patients_of(subject: Subject, unit: str = "years") -> Figure:
    comparison = subject.comparison
    table = comparison.assignments.assign(
        time=comparison.assignments["time"] * PER_YEAR[unit],
        event=comparison.assignments["event"].astype(int),
    ).rename(columns={"time": unit})
    caption = (
        f"Each patient’s sample, group of {subject.title} and follow-up, in "
        f"{counted(len(comparison.groups), 'group')}. An event of 0 is a censored patient."
    )
    return Figure("Patients by group", tally(comparison.patients), caption, table, methods=subject.paragraph)


def patient_rows(view: View, figure: Figure) -> Any:
    return data_table(figure.table, {name: name.capitalize() for name in figure.table})
