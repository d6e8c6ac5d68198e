"""Each sample's subtype: the Samples tab, saving it as a variable, and the card on a sample's page."""

from typing import Any

import numpy as np
from dash import html

from exprism.analysis.core import variables
from exprism.analysis.core.editing import add_groups
from exprism.analysis.errors import Refusal
from exprism.analysis.subtypes import SUBTYPES
from exprism.analysis.subtypes.result import CONFIDENT
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import link, select_field, submit, text_field
from exprism.dashboard.components.editing import editor
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import facts, hint, panel
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.subtypes.choices import divided

_WHO = {"all": "All", "confident": f"Those with confidence ≥ {CONFIDENT}"}
_CONFIDENCE = (
    "Confidence is the share of the clusterings made without a sample that put it in its subtype, and is "
    "no evidence that the subtypes are real. With a silhouette below 0, a sample is on average nearer "
    "another subtype."
)


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table.sort_values(["confidence", "silhouette"], kind="stable")
    leads_to: list[dict[str, object]] = [{"page": "sample", "sample": int(i)} for i in table.index]
    return data_table(table, {name: name.capitalize() for name in table}, leads_to, filters=True)


@card("subtypes-samples", body=_rows)
def tab(view: View) -> Figure:
    table = divided(view).assignments
    return Figure(
        "Each sample’s subtype",
        counted(len(table), "sample"),
        f"The least confident come first. {_CONFIDENCE}",
        table,
    )


@Action
def save(view: View, fields: Fields) -> Outcome:
    found, name = divided(view), variables.derived_name(fields["name"])
    groups = found.groups.copy()
    unsure = (found.assignments["confidence"] < CONFIDENT).to_numpy() & (fields["who"] == "confident")
    groups[unsure] = np.nan
    if len(groups.remove_unused_categories().categories) < found.k:
        raise Refusal("A subtype has no confident sample. Save all the samples, or choose fewer subtypes.")
    done = f"Saved {counted(found.k, 'subtype')} from consensus clustering as “{name}”"
    done += f", with {counted(int(unsure.sum()), 'sample')} left unlabelled." if unsure.any() else "."
    editor(view).edit(lambda old: add_groups(old, name, groups), lambda *_: done)
    return Outcome(done, params={"by": opaque(name), "case": "", "control": ""})


@section
def saving(view: View) -> html.Section:
    divided(view)
    explanation = (
        f"Every page can then group by it. Its name will end in “{variables.FROM_EXPRESSION.strip()}”, so "
        "they give effect sizes between the subtypes and no p. Survival can still be tested."
    )
    fields = [
        text_field("Name", "name", "Consensus cluster"),
        select_field("Samples to label", "who", _WHO, "all"),
    ]
    form = save.form([*fields, submit("Save the subtypes")])
    return panel("Keep the subtypes as a sample variable", form, hint(explanation))


def _facts(view: View, figure: Figure) -> html.Dl:
    own = figure.table.iloc[0]
    run = parts.step(view, SUBTYPES).shown
    address = view.link("subtypes", subtypes=run and run.key, **kept_runs(view))
    shown = {name.capitalize(): f"{own[name]:.2f}" for name in ("confidence", "silhouette")}
    return facts({"Assigned to": link(own["subtype"], address), **shown, "Role": own["role"]})


@parts.method_card("lookup-sample-subtypes", SUBTYPES, "Its subtype", _facts)
def of_sample(view: View) -> Figure:
    found = parts.result(view, SUBTYPES)
    if (table := parts.about_sample(view, SUBTYPES)).empty:
        raise Refusal(found.statement)
    return Figure("Its subtype", f"of {found.k}", _CONFIDENCE, table)
