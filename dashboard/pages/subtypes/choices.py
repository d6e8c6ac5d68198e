"""What the address says of the subtypes: which run, and how many."""

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.subtypes import SUBTYPES, Subtypes
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import run_result
from exprism.dashboard.framework.view import View

_with_k = remembered(Subtypes.with_k)


def _ks(found: Subtypes) -> dict[str, str]:
    notes = {1: "", **found.by_k["objection"], found.suggested: "suggested"}
    return {str(k): f"{k} ({note})" if note else str(k) for k, note in notes.items()}


def subtypes(view: View) -> Subtypes:
    """At the k that the address names; otherwise the run's own."""
    found = run_result(view, SUBTYPES)
    return _with_k(found, int(view.choice("k", _ks(found), str(found.k))))


def divided(view: View) -> Subtypes:
    if (found := subtypes(view)).k == 1:
        raise Refusal("The samples are in one group. Choose a number of subtypes to divide them.")
    return found


def k_select(view: View) -> html.Label:
    found = subtypes(view)
    return select("Number of subtypes", "k", _ks(found), str(found.k), "of")
