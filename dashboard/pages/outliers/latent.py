"""The Latent space tab: what ABEILLE's network learnt of the cohort."""

from typing import Any

import pandas as pd

from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.errors import Refusal
from exprism.analysis.outliers import OUTLIERS, OutlierResult
from exprism.analysis.stats.association import association_table
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, label_select, select
from exprism.dashboard.components.runs import first_run
from exprism.dashboard.components.text import side_by_side
from exprism.dashboard.figures.embeddings import associations
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers import choices
from exprism.dashboard.pages.outliers.figures import cohort as figures


def _codes(view: View) -> pd.DataFrame:
    if not (job := choices.run_of(view, "abeille")):
        raise Refusal("ABEILLE has not been run on this cohort.")
    return view.result(job, OutlierResult).latent()


def _variables(view: View) -> dict[str, pd.Series]:
    cohort = view.cohort
    known = {name: cohort.samples[name] for name in [*cohort.groupings, *cohort.measurements]}
    known.setdefault("reads", pd.Series(cohort.totals, cohort.samples.index, name="reads"))
    return known


@section
def tab(view: View) -> Any:
    if not choices.run_of(view, "abeille"):
        explanation = (
            "Only ABEILLE has a latent space. It shows which patterns the expected counts account for."
        )
        return first_run(
            view, OUTLIERS, "Latent space", explanation, "Run ABEILLE", **choices.FIXED["abeille"]
        )
    _codes(view)
    return [side_by_side(heatmap(view), scatter(view)), links(view)]


@card("outliers-latent-heatmap", lambda view: [grouping_select(view)])
def heatmap(view: View) -> Figure:
    return figures.latent_heatmap(_codes(view), view.grouping())


def _axes(view: View) -> tuple[str, str, str]:
    names, known = list(_codes(view)), _variables(view)
    return (
        view.choice("x", names),
        view.choice("y", names, names[1]),
        view.label("colour", known, next(iter(known))),
    )


def _scatter_controls(view: View) -> list[Any]:
    (x, y, colour), names = _axes(view), {name: name for name in _codes(view)}
    across, up = select("X axis", "x", names, x), select("Y axis", "y", names, y)
    return [across, up, label_select("Colour by", "colour", _variables(view), colour)]


@card("outliers-latent-scatter", _scatter_controls)
def scatter(view: View) -> Figure:
    x, y, colour = _axes(view)
    colouring = view.colouring(colour) if colour in view.cohort.samples else _variables(view)[colour]
    return figures.latent_scatter(_codes(view), x, y, colouring)


@card("outliers-latent-links")
def links(view: View) -> Figure:
    codes = _codes(view).set_axis(view.cohort.samples.index).astype(float)
    table = association_table(
        [(values, codes[name]) for values in _variables(view).values() for name in codes],
        patient_codes(view.cohort.samples),
    )
    advice = (
        "A variable that the network has learnt, such as sex or batch, is accounted for in the expected "
        "counts."
    )
    return associations("Latent dimensions vs sample variables", table, len(codes), advice)
