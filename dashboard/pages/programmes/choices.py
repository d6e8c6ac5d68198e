"""What the address says: which programmes are shown, which one is open, and what they are tested against."""

from contextlib import suppress
from typing import Any

import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import KNOWN, PROGRAMMES, Programmes, traits
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.collections import chosen_sets, collection_select, own_sets
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.outcome import chosen_patients, known_endpoints
from exprism.dashboard.components.runs import follow_up_result, required_run, run_result
from exprism.dashboard.framework.view import View

NONE_FOUND = (
    "No programme is stable when the patients are resampled: this cohort’s genes show little "
    "co-expression. Known gene sets can still be scored."
)
_with_variable = remembered(traits.with_variable, most=256)
_with_survival = remembered(traits.with_survival)


def shows_known(view: View) -> bool:
    """Whether the sets of a collection stand in for the cohort's own programmes."""
    return view.get("source") == "sets"


def source_controls(view: View) -> list[Any]:
    own = run_result(view, PROGRAMMES).known or "Found in this cohort"
    options = {"cohort": own, "sets": "A collection, or your own lists"}
    source = select("Source", "source", options, view.choice("source", options), "programme")
    return [source, collection_select(view, "programme"), own_sets(view)] if shows_known(view) else [source]


def programmes(view: View) -> Programmes:
    if shows_known(view):
        return follow_up_result(view, KNOWN, required_run(view, PROGRAMMES), sets=chosen_sets(view))
    if (found := run_result(view, PROGRAMMES)).programmes.empty:
        raise Refusal(NONE_FOUND)
    return found


def position(view: View) -> int:
    ids = list(programmes(view).programmes["programme"])
    return ids.index(view.choice("programme", ids))


def chosen(view: View) -> pd.Series:
    return programmes(view).programmes.iloc[position(view)]


def opening(programme: str) -> dict[str, Any]:
    return {"tab": "programme", "programme": programme}


def with_variable(view: View, name: str) -> pd.DataFrame:
    return _with_variable(programmes(view).scores, view.cohort.samples, name)


def with_traits(view: View) -> pd.DataFrame:
    return traits.stacked(with_variable(view, name) for name in traits.traits(view.cohort))


def with_survival(view: View) -> pd.DataFrame:
    return _with_survival(programmes(view).scores, chosen_patients(view))


def any_survival(view: View) -> pd.DataFrame:
    """Empty where there is none to test."""
    with suppress(Refusal):
        if known_endpoints(view):
            return with_survival(view)
    return traits.stacked([])


_follows = remembered(Programmes.follows)


def follows(view: View) -> list[str]:
    return _follows(programmes(view), view.cohort)
