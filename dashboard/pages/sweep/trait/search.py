"""The Best feature tab."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.sweep import TRAIT, Trait
from exprism.analysis.sweep.trait import trait_groups
from exprism.dashboard.components.boxes import box_card
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.components.runs import follow_up_result
from exprism.dashboard.components.text import Tone, facts, hint, methods_fold, panel, side_by_side
from exprism.dashboard.components.verdict import verdict_notice
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.figures.figure import NEUTRAL, Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.features import heading
from exprism.dashboard.pages.sweep.figures import features as feature_figures
from exprism.dashboard.pages.sweep.figures import traits as figures
from exprism.dashboard.pages.sweep.latent import sweep, sweep_job
from exprism.dashboard.pages.sweep.trait import choices


def _found(view: View) -> Trait:
    return follow_up_result(view, TRAIT, sweep_job(view), **choices.trait(view))


def _feature(view: View) -> int:
    chosen = view.position("feature", len(sweep(view).features))
    best = _found(view).best["feature"]
    return chosen if chosen is not None and chosen in best.to_numpy() else int(best.iloc[0])


@section
def tab(view: View) -> list[Any]:
    found, feature = _found(view), _feature(view)
    more = go_button("Its gene sets", page="sweep", tab="features", feature=feature, model="", find="")
    return [
        html.Div([by_size(view), _verdict(view, found)], className="with-aside"),
        heading(view, feature, more),
        side_by_side(genes(view), scores(view)),
        methods_fold(found.methods_paragraph(), "Methods"),
    ]


def _verdict(view: View, found: Trait) -> html.Section:
    best, held_out = found.best.iloc[0], figures.sides(found, held_out=True)
    shown = {"t": f"{best['t']:.1f}"}
    tone: Tone | None = None
    if found.verdict is Verdict.CIRCULAR:
        reason = CIRCULAR
    elif found.verdict is Verdict.NOT_SIGNIFICANT:
        reason = "No feature separates these groups after correcting for the search."
    elif found.held_out_p is None:
        reason = f"Too few were held out to confirm it: {held_out}."
    elif found.held_out_p > LEVEL:
        reason, tone = (
            f"That is in the training patients. It was not confirmed in the {held_out} held out.",
            "doubt",
        )
    else:
        reason = f"It was confirmed in the {held_out} held out."
    verdict = verdict_notice(found.verdict, " ".join([reason, *found.adjustment.doubts]), tone)
    if found.threshold is not None:
        shown["p, corrected for the search"] = f"{best['p_value']:.2g}"
    if np.isfinite(best["held_out_auroc"]):
        shown["Held-out AUROC"] = f"{best['held_out_auroc']:.2f}"
    if found.held_out_p is not None:
        shown["Held-out p"] = f"{found.held_out_p:.2g}"
    genes = sweep(view).leading_genes(np.array([best["feature"]]), 5)[0]
    title = html.P([html.Strong(sweep(view).feature_title(best["feature"])), f", led by {genes}."])
    direction = hint(
        f"It is {'higher' if best['t'] > 0 else 'lower'} in {found.names[0]} than in {found.names[1]}."
    )
    return panel("Best feature", title, direction, facts(shown), verdict)


@card("trait-search-by_size")
def by_size(view: View) -> Figure:
    return figures.search(_found(view), sweep(view))


@card("trait-search-genes")
def genes(view: View) -> Figure:
    return feature_figures.top_genes(sweep(view), _feature(view))


@box_card("trait-search-scores", None)
def scores(view: View) -> BoxFigure:
    result, found, samples = sweep(view), _found(view), view.cohort.samples
    sides = trait_groups(samples, found.settings)
    names = [f"{name}{part}" for part in ("", ", held out") for name in sides.categories]
    known = sides.codes >= 0
    groups = pd.Categorical.from_codes((sides.codes + 2 * result.design.held_out)[known], names)
    values = result.scores(np.array([_feature(view)]))[0]
    caption = (
        "The feature was selected on the training samples, which inflates their difference, so there is "
        "no p. Rely on the held-out groups."
    )
    names_known, own = list(samples.index[known]), choices.groups(view)[1]
    # A group keeps the colour that it has on every page, held out or not.
    usual = (own or Grouping("", sides)).colours
    colours = dict(zip(names, 2 * [usual.get(name, NEUTRAL) for name in sides.categories], strict=True))
    grouping = view.editable(Grouping(found.settings.by, groups, colours))
    title = result.feature_name(_feature(view))
    return feature_figures.scores(title, values[known], names_known, grouping, caption)
