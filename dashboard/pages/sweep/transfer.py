"""The Transfer tab: another cohort on this one's features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.sweep.transfer import LEAST_OVERLAP, Transfer, transfer
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.boxes import box_card, comparison_select, tested
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import label_select, select, toolbar
from exprism.dashboard.components.gene_sets import MOST_LISTED
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import notice, side_by_side
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep import features
from exprism.dashboard.pages.sweep.figures import features as figures
from exprism.dashboard.pages.sweep.latent import (
    chosen_feature,
    feature_select,
    fitted_model,
    model_selects,
    sweep,
)

_SCALINGS = {"auto": "Automatic", "training": "As the training samples", "standard": "Standardise each gene"}
_transfer = remembered(transfer, most=4)


def _others(view: View) -> dict[str, str]:
    """By id, the user's newest first."""
    others = {
        record.id: record.name
        for record in reversed(view.read(view.store.cohorts.all))
        if record.id != view.record.id
    }
    if not others:
        raise Refusal("There is no other cohort to score. Add one on the Cohorts page.")
    return others


def _other(view: View) -> tuple[str, Cohort]:
    others = _others(view)
    if not view.get("other"):
        view.pin("other", next(iter(others)))
    if (other := view.get("other")) not in others:
        raise NotFound(
            "The other cohort in this address was deleted, or is no longer shared with you. Choose one."
        )
    return others[other], view.read(view.store.cohorts.load, other).uncorrected


def _transferred(view: View) -> Transfer:
    result = sweep(view)
    model = fitted_model(view, result.spec_of(chosen_feature(view)))
    standardise = {"training": False, "standard": True}.get(view.get("scaling"))
    return _transfer(model, result.design, view.cohort.units, _other(view)[1], standardise)


@section
def tab(view: View) -> list[Any]:
    others = _others(view)
    if (other := view.get("other") or next(iter(others))) not in others:
        others = {other: "Choose…", **others}
    controls = toolbar(
        select("Other cohort", "other", others, other, "theirs"),
        *model_selects(view),
        feature_select(view),
        select("Scaling", "scaling", _SCALINGS, view.choice("scaling", _SCALINGS)),
    )
    return [controls, results(view)]


@section
def results(view: View) -> list[Any]:
    scored, genes = _transferred(view), len(sweep(view).design.genes)
    overlap = (
        f"{_other(view)[0]} has {scored.shared_genes:,} of the model’s {genes:,} genes "
        f"({scored.shared_genes / genes:.0%}), which carry {scored.shared_weight[_unit(view)]:.0%} of this "
        "feature’s weight. "
    )
    scaling = (
        "Each gene was standardised within that cohort, so compare its groups with one another, not with "
        "this cohort’s. This also inflates a feature that hardly varies there."
        if scored.standardised
        else "Its samples were scaled as the training samples were, so any batch effect is in the scores."
    )
    return [notice(overlap + scaling), side_by_side(features.scores(view), scores(view)), every_score(view)]


def _unit(view: View) -> int:
    return int(sweep(view).features["unit"].iat[chosen_feature(view)]) - 1


def _grouping(view: View) -> Grouping | None:
    other = _other(view)[1]
    if not other.groupings:
        return None
    name = view.label("theirs", other.groupings, other.groupings[0])
    return view.editable(Grouping.of(other, name))


def _grouping_select(view: View) -> list[Any]:
    grouping = _grouping(view)
    return (
        [
            label_select("Group by", "theirs", _other(view)[1].groupings, grouping.name),
            comparison_select(view, grouping),
        ]
        if grouping
        else []
    )


@box_card("sweep-transfer-scores", _grouping_select)
def scores(view: View) -> BoxFigure:
    (name, other), values = _other(view), _transferred(view).scores[_unit(view)]
    if np.isnan(values).any():
        raise Refusal(
            f"With under {LEAST_OVERLAP:.0%} of its weight measured, this feature cannot be scored there."
        )
    title, caption = (
        sweep(view).feature_name(chosen_feature(view)),
        "The feature is not refitted.",
    )
    figure = figures.scores(title, values, list(other.samples.index), _grouping(view), caption)
    caveat = "The p is for this feature alone, not corrected for looking at others."
    return tested(view, replace(figure, title=f"Scores in {name}"), values, caveat, other.samples)


def _score_rows(view: View, figure: Figure) -> Any:
    return data_table(
        figure.table.head(MOST_LISTED), {name: name.capitalize() for name in figure.table.columns[:8]}
    )


@card("sweep-transfer-every_score", body=_score_rows)
def every_score(view: View) -> Figure:
    scored = _transferred(view)
    table = pd.DataFrame(scored.scores.T).rename(columns=lambda unit: f"feature {unit + 1}")
    table.insert(0, "sample", _other(view)[1].samples.index)
    caption = (
        "Export gives every sample and feature. A feature is blank where most of its weight is on absent "
        "genes."
    )
    n = f"{scored.shared_genes:,} shared genes"
    return Figure(f"All scores on {sweep(view).spec_of(chosen_feature(view)).title}", n, caption, table)
