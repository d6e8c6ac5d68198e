"""The Reconstruction tab."""

from typing import Any

from dash import html

from exprism.analysis.sweep import SWEEP, SweepResult
from exprism.analysis.sweep.design import SAMPLES_PER_FEATURE
from exprism.analysis.sweep.settings import REAL
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, grouping_select, select, toolbar
from exprism.dashboard.components.runs import start
from exprism.dashboard.components.text import duration, facts, hint, panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.figures import models as figures
from exprism.dashboard.pages.sweep.figures.sizes import model_id
from exprism.dashboard.pages.sweep.latent import chosen_model, model_selects, sweep

_SAMPLES = {"held_out": "Held out", "training": "Training"}


@section
def tab(view: View) -> list[Any]:
    return [
        html.Div([curves(view), _advice(view)], className="with-aside"),
        group_controls(view),
        side_by_side(later(by_group), later(gain)),
    ]


def _advice(view: View) -> html.Section:
    result = sweep(view)
    real, k = result.models[result.models["data"] == REAL], result.suggested_k
    left_out = (
        f"Left out: k = {listed(map(str, result.left_out), 28)}. A feature needs {SAMPLES_PER_FEATURE} "
        f"training samples, and there are {result.design.training.sum():,}."
    )
    shown = {"Features": f"{len(result.features):,}", "Inactive units dropped": f"{real['dead'].sum():,}"}
    return panel(
        f"Suggested size: k = {k}" if k else "No size stands out",
        html.P(_reason(result)),
        go_button("See its features", tab="features", model=model_id("ica", k), feature="", scope="")
        if k
        else None,
        facts(shown),
        hint(left_out) if result.left_out else None,
        *(full_sweep_offer(view) if result.settings.preset == "preview" else []),
    )


def _reason(result: SweepResult) -> str:
    strong = counted(result.strong_components, "principal component")
    reason = f"The data have {strong} with more variance than in permuted data."
    if not (k := result.suggested_k):
        return reason
    r2 = result.models[(result.models["data"] == REAL) & (result.models["algorithm"] == "pca")].set_index(
        "k"
    )["r2"]
    larger = f", vs {r2.iloc[-1]:.2f} at k = {r2.index[-1]}" if k < r2.index[-1] else ""
    return (
        f"{reason} At k = {k} the held-out R² is {r2[k]:.2f}{larger}. It is a place to start: a programme "
        "of a few genes may appear only in larger models."
    )


def full_sweep_offer(view: View) -> list[Any]:
    full = sweep(view).settings.model_copy(update={"preset": "full"})
    return [
        start.button("Run the full sweep", "primary", method=SWEEP.name, fixed=full.model_dump()),
        hint(f"28 sizes and five seeds, in about {duration(SWEEP.seconds(view.cohort, full))}."),
    ]


@card(
    "sweep-reconstruction-curves",
    lambda view: [select("Measure", "measure", figures.MEASURES, view.choice("measure", figures.MEASURES))],
)
def curves(view: View) -> Figure:
    result = sweep(view)
    n = f"{result.design.held_out.sum():,} held out, {result.design.training.sum():,} in training"
    return figures.reconstruction(result.models, view.choice("measure", figures.MEASURES), n)


@section
def group_controls(view: View) -> html.Div:
    samples = select("Samples", "among", _SAMPLES, view.choice("among", _SAMPLES))
    return toolbar(*model_selects(view, parts=("algorithm",)), grouping_select(view), samples)


def _correlation(view: View, gain: bool) -> Figure:
    held_out = view.choice("among", _SAMPLES) == "held_out"
    return figures.group_correlation(
        sweep(view), chosen_model(view).algorithm, view.grouping(), held_out, gain
    )


@card("sweep-reconstruction-by_group")
def by_group(view: View) -> Figure:
    return _correlation(view, gain=False)


@card("sweep-reconstruction-gain")
def gain(view: View) -> Figure:
    return _correlation(view, gain=True)
