"""Labelling a sweep's features with the chosen gene sets."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import COVERAGE, SWEEP, Coverage
from exprism.dashboard.components.collections import chosen_sets
from exprism.dashboard.components.runs import follow_up_offer, follow_up_result
from exprism.dashboard.components.text import duration
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.latent import has_weights, sweep, sweep_job

NULLS = {"closed_form": "All rewirings, corrected", "published": "Published: ten rewirings"}


def _settings(view: View) -> dict[str, Any]:
    return {"sets": chosen_sets(view), "null": view.choice("null", NULLS)}


def labelling_offer(view: View) -> html.Section | None:
    """Labelling starts unasked, unless the sweep came without its weights."""
    if has_weights(view):
        return None
    seconds = SWEEP.seconds(view.cohort, sweep(view).settings)
    explanation = (
        "This sweep came without its weights. To label it with these sets, its models are first fitted "
        f"again, which takes about {duration(seconds)}, once."
    )
    return follow_up_offer(view, COVERAGE, sweep_job(view), explanation, "Fit and label", **_settings(view))


def coverage(view: View) -> Coverage:
    if labelling_offer(view):
        raise Refusal("The features are not yet labelled with these sets. The Coverage page offers to do it.")
    return follow_up_result(view, COVERAGE, sweep_job(view), **_settings(view))
