"""Labelling a sweep's features with the chosen gene sets."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import COVERAGE, SWEEP, Coverage
from exprism.dashboard.components.collections import chosen_sets
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import follow_up_offer, follow_up_result
from exprism.dashboard.components.text import duration, notice
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.sweep.latent import has_weights, sweep, sweep_job

NULLS = {
    "rotations": "Top genes vs rotations",
    "closed_form": "All weights vs all permuted networks",
    "published": "BioBombe: ten permuted networks",
}
_CAUTIONS = {
    "closed_form": "This test uses every gene’s weight, so a label need not describe the top genes. It "
    "labels most random rotations of the principal components too.",
    "published": "This is the test of Way et al. (2020), shown for comparison. Ten permuted networks and no "
    "correction for the number of sets give nearly every feature a label, even in permuted data.",
}


def chosen_null(view: View) -> str:
    return view.choice("null", NULLS)


def null_select(view: View) -> html.Label:
    return select("Test", "null", NULLS, chosen_null(view))


def null_caution(view: View) -> Any:
    return notice(caution, "doubt") if (caution := _CAUTIONS.get(chosen_null(view))) else None


def _settings(view: View) -> dict[str, Any]:
    return {"sets": chosen_sets(view), "null": chosen_null(view)}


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
        raise Refusal(
            "The features are not yet labelled with these sets. Do so on the Gene-set coverage page."
        )
    return follow_up_result(view, COVERAGE, sweep_job(view), **_settings(view))
