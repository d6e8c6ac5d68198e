"""The Batch tab: the samples before and after correction, and deriving the corrected cohort."""

from dataclasses import replace
from typing import Any

from dash import html

from exprism.analysis.core.roles import role
from exprism.analysis.core.variables import LONGEST_NAME, from_expression
from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.overview.batches import CORRECTION, CorrectedComponents
from exprism.analysis.preprocess.batch_design import BatchDesign, keepable, usual_keep
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import (
    colour_select,
    go_button,
    label_select,
    submit,
    text_field,
    toolbar,
)
from exprism.dashboard.components.runs import follow_up_result, required_run
from exprism.dashboard.components.text import hint, methods_fold, panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.overview import choices
from exprism.dashboard.pages.overview.figures import structure
from exprism.dashboard.pages.registry import Params

_MOST_OFFERED = 12
_USE = (
    "Use the corrected cohort for maps, programmes and subtypes. Its differential expression is tested on "
    "the uncorrected values, with the batch in the model."
)


def params(settings: dict[str, Any]) -> Params:
    keep = " ".join(map(opaque, settings["keep"])) or "-"
    return {"tab": "batch", "batch": opaque(settings["batch"]), "keep": keep}


def _batches(view: View) -> list[str]:
    declared = filter(None, [role(view.cohort.samples, "batch")])
    return [name for name in dict.fromkeys([*declared, *view.cohort.groupings]) if not from_expression(name)]


def _batch(view: View) -> str | None:
    if correction := view.cohort.correction:
        return correction.batch
    return view.label("batch", _batches(view), role(view.cohort.samples, "batch"))


def _keep(view: View, batch: str) -> list[str]:
    if not (given := view.get("keep").split()):
        return list(usual_keep(view.cohort.samples, batch))
    return [name for name in keepable(view.cohort.samples, batch) if opaque(name) in given]


def _keep_chips(view: View, batch: str) -> html.Div | None:
    kept = _keep(view, batch)
    names = dict.fromkeys([*keepable(view.cohort.samples, batch)[:_MOST_OFFERED], *kept])
    buttons = [
        go_button(name, pressed=name in kept, keep=" ".join(sorted(map(opaque, {*kept} ^ {name}))) or "-")
        for name in names
    ]
    return html.Div([html.Small("Keep the effect of"), *buttons], className="chips") if buttons else None


@section
def tab(view: View) -> list[Any]:
    if not (names := _batches(view)):
        raise Inapplicable("Correction needs a variable that names the batches. Add one on the Samples page.")
    batch = _batch(view)
    choice = label_select("Batch", "batch", names, batch, "" if batch else "Choose", "keep shape")
    if not batch:
        return [toolbar(choice), hint("Choose the variable that says which samples were processed together.")]
    marks = [colour_select(view), *choices.mark_selects(view, batch), *choices.axis_selects(view)]
    if view.cohort.correction:
        return [toolbar(*marks), pictures(view)]
    return [toolbar(choice, *marks), _keep_chips(view, batch), pictures(view)]


def _other_side(view: View) -> CorrectedComponents:
    if not (batch := _batch(view)):
        raise Refusal("Choose the batch.")
    settings: dict[str, Any] = {}
    if not view.cohort.correction:
        settings = {"batch": batch, "keep": _keep(view, batch)}
        BatchDesign.of(view.cohort.samples, **settings)  # Refuses here, rather than in a job.
    return follow_up_result(view, CORRECTION, required_run(view, OVERVIEW), **settings)


@section
def pictures(view: View) -> list[Any]:
    done = view.cohort.correction
    methods = _other_side(view).preprocessing
    about = (
        panel("How it was corrected", html.P(done.methods), hint(_USE)) if done else _deriving(view, methods)
    )
    return [side_by_side(before(view), after(view)), about]


def _components(view: View, corrected: bool, title: str, caption: str) -> Figure:
    own, other = choices.overview(view), _other_side(view)
    shown = own if corrected == bool(view.cohort.correction) else other
    marks = view.colour(), choices.shape(view, _batch(view)), choices.labelled(view)
    if not set(axes := choices.axes(view)) <= set(shown.scores):
        raise Refusal(f"After correction these samples have only {len(shown.variance_shares)} components.")
    figure = structure.components(own.samples["sample"], shown.scores, shown.variance_shares, axes, *marks)
    return replace(figure, title=title, caption=caption)


@card("overview-before_correction")
def before(view: View) -> Figure:
    found, caption = _other_side(view), "The principal components of the uncorrected values."
    if not view.cohort.correction:
        caption = (
            f"“{_batch(view)}” explains {found.batch_share:.1%} of the total variance beyond the kept "
            f"variables, vs {found.chance_share:.1%} for random batches."
        )
    return _components(view, False, "Before correction", caption)


@card("overview-after_correction")
def after(view: View) -> Figure:
    caption = (
        f"PCA after removing each gene’s shift between the batches of “{_batch(view)}”. Batches now overlap "
        "by construction, so check that the groups stay apart."
    )
    return _components(view, True, "After correction", caption)


@Action
def correct(view: View, fields: Fields) -> Outcome:
    record = view.store.cohorts.correct(view.record.id, fields["name"], fields["batch"], fields["keep"])
    return Outcome(f"{record.name} is ready.", view.link("summary", cohort=record.id))


def _deriving(view: View, methods: str) -> html.Section:
    record, batch, title = view.record, _batch(view), "Derive the corrected cohort"
    assert batch
    if not view.store.cohorts.may_copy(record):
        return panel(title, hint(f"Only the owner of {record.name} can."))
    name = text_field("Name of the new cohort", "name", f"{record.name[: LONGEST_NAME - 10]} corrected")
    form = correct.form([name, submit("Derive it")], batch=batch, keep=_keep(view, batch))
    return panel(title, form, hint(f"This cohort stays as it is. {_USE}"), methods_fold(methods))
