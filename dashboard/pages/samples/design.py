"""The study's design: the variables' roles, the outcomes, and how samples are normalised."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import Normalisation, variables
from exprism.analysis.core.declaring import design_of
from exprism.analysis.core.design import ROLES, Endpoint
from exprism.analysis.core.outcomes import MOST_CODES, PER_YEAR, event_codes, named_values
from exprism.analysis.core.specimens import specimens
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.controls import select_field, submit, text_field, tick_list
from exprism.dashboard.components.editing import editor
from exprism.dashboard.components.text import fold, hint, panel
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

_NONE = "(none)"


@Action
def set_role(view: View, fields: Fields) -> Outcome:
    name = fields["variable"]
    return Outcome(editor(view).set_role(fields["role"], "" if name == _NONE else name))


@Action
def set_outcome(view: View, fields: Fields) -> Outcome:
    unit = fields["unit"] if fields["unit"] in PER_YEAR else ""
    return Outcome(editor(view).set_outcome(fields["time"], fields["event"], fields["values"], unit))


@Action
def add_outcome(view: View, fields: Fields) -> Outcome:
    typed = fields["values"].strip()
    known = variables.groups(view.cohort.samples, fields["event"]).categories
    return set_outcome.run(
        view, fields | {"values": (named_values(typed, known) or [typed]) if typed else []}
    )


@Action
def remove_outcome(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).remove_outcome(fields["event"]))


@Action
def normalise(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).normalise(Normalisation(fields["normalisation"])))


def roles(view: View) -> html.Section:
    samples = view.cohort.samples
    chosen, options = design_of(samples).roles, {_NONE: "None"} | {name: name for name in samples}
    forms = []
    for role, meaning in ROLES.items():
        name = chosen.get(role)
        known = specimens(samples)["patient"] if role == "patient" else samples[name] if name else pd.Series()
        tally = f" ({known.nunique():,} here{'' if name else ', by barcode'})" if known.nunique() else ""
        field = select_field(
            role.capitalize(), "variable", options, name or _NONE, help_text=f"{meaning}{tally}."
        )
        forms.append(set_role.form(field, "at-once", role=role))
    about = hint("Guessed from the variables’ names and values. Correct any that is wrong.")
    return panel("Study design", about, html.Div(forms, className="roles"))


def outcomes(view: View) -> html.Section | None:
    samples = view.cohort.samples
    design = design_of(samples)
    free = [name for name in samples if name not in design.copies]
    times = {name: name for name in free if pd.api.types.is_numeric_dtype(samples[name])}
    events = {name: name for name in free if 0 < samples[name].nunique() <= MOST_CODES}
    if not (times and events):
        return None
    fields = [
        select_field("Time", "time", times, next(iter(times))),
        _unit_field(""),
        select_field("Event", "event", events, next(iter(events))),
        text_field("Values that mean it happened", "values", placeholder="Dead, Deceased"),
        submit("Add the outcome", "quiet"),
    ]
    declared = [_outcome(samples, each, times) for each in design.outcomes]
    return panel("Outcomes", *declared, fold("Add an outcome", add_outcome.form(fields)))


def _unit_field(unit: str) -> html.Label:
    options = {each: each for each in PER_YEAR}
    return select_field("Its unit", "unit", options if unit else {_NONE: "Choose…"} | options, unit or _NONE)


def _outcome(samples: pd.DataFrame, outcome: Endpoint, times: dict[str, str]) -> html.Form:
    sizes = event_codes(samples[outcome.event]).value_counts().sort_index()
    values = {value: f"{value} ({counted(size, 'sample')})" for value, size in sizes.items()}
    fields: list[Any] = [
        html.Strong(outcome.title),
        select_field("Time", "time", times | {outcome.time: outcome.time}, outcome.time),
        _unit_field(outcome.unit),
        tick_list(
            f"Values of {outcome.event} that are the event",
            "values",
            values,
            outcome.event_values,
            key=outcome.event,
        ),
        submit("Save", "quiet"),
        remove_outcome.button("Not an outcome", event=outcome.event),
    ]
    return set_outcome.form(fields, "inline outcome", event=outcome.event)


def normalisation(view: View) -> html.Section:
    cohort = view.cohort
    options = {str(each): each.label for each in Normalisation.possible(cohort.units)}
    field = select_field("Samples are normalised", "normalisation", options, cohort.normalisation)
    return panel("Normalisation", normalise.form(field, "at-once"), hint(view.record.receipt.preprocessing))
