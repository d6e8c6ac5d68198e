"""Choosing the endpoint and follow-up limit, and asking for whatever the sample table leaves unclear."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.core.variables import groups
from exprism.analysis.errors import Inapplicable
from exprism.analysis.survival import (
    SPLITS,
    Comparison,
    Endpoint,
    OutcomeSettings,
    Patients,
    compare_score,
    endpoints,
    select_patients,
)
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.controls import chips, chosen_chips, label_select, select
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View

OTHER_COLUMNS = "Other columns…"
HORIZONS = {"0": "All follow-up", "1": "1 year"} | {str(years): f"{years} years" for years in (2, 3, 5, 10)}
UNITS = {"-": "Choose…", "days": "days", "months": "months", "years": "years"}
_RERUN = "signature"
"""A change of outcome leaves behind any signature that the address names."""
_select_patients = remembered(select_patients)

SURVIVAL_WORDS = {
    "Event, censored": "The outcome, such as death. A patient last seen without it is censored.",
    "Hazard ratio": "How many times as fast events come in one group as in another. 1 is no difference.",
    "Log-rank p": "The probability of curves this far apart, if the groups truly survived alike.",
    "Stratified": "Patients are compared only with others of their own cancer type or batch.",
    "Concordance": "How often, of two patients, the one with the higher score has the event first.",
    "Signature": "A risk score made from several genes by a Cox model.",
}


def known_endpoints(view: View) -> list[Endpoint]:
    return endpoints(view.cohort.samples)


def _endpoint(view: View) -> Endpoint | None:
    """None where the user names the columns."""
    known = {endpoint.title: endpoint for endpoint in known_endpoints(view)}
    return known.get(view.label("endpoint", [*known, OTHER_COLUMNS], next(iter(known), OTHER_COLUMNS)))


def _columns(view: View) -> tuple[str, str]:
    if endpoint := _endpoint(view):
        return endpoint.time, endpoint.event
    names = view.cohort.samples.columns
    return view.label("time", names, ""), view.label("event", names, "")


def _event_values(view: View) -> list[str]:
    event = _columns(view)[1]
    return list(groups(view.cohort.samples, event).categories[:12]) if event else []


def outcome(view: View) -> OutcomeSettings:
    time, event = _columns(view)
    if not (time and event):
        raise Inapplicable(
            "Survival needs two sample variables: a time, and whether the event happened. Choose them "
            "above, or upload a sample table that has them, such as os_days and os_event, on the Samples "
            "page."
        )
    values = {
        "time": time,
        "event": event,
        "event_value": ",".join(chosen_chips(view, "event_is", _event_values(view))),
    }
    return OutcomeSettings.parse(
        values
        | {"unit": view.choice("timed_in", UNITS).strip("-"), "horizon": view.choice("horizon", HORIZONS)}
    )


def chosen_patients(view: View) -> Patients:
    return _select_patients(view.cohort.samples, outcome(view))


def outcome_selects(view: View) -> list[Any]:
    samples, endpoint, (time, event) = view.cohort.samples, _endpoint(view), _columns(view)
    titles = [*(each.title for each in known_endpoints(view)), OTHER_COLUMNS]
    current = endpoint.title if endpoint else OTHER_COLUMNS
    selects: list[Any] = [
        label_select("Endpoint", "endpoint", titles, current, clears=f"event_is timed_in {_RERUN}")
    ]
    if endpoint is None:
        selects.append(
            label_select("Time", "time", samples.columns, time or None, "Choose…", f"timed_in {_RERUN}")
        )
        selects.append(
            label_select("Event", "event", samples.columns, event or None, "Choose…", f"event_is {_RERUN}")
        )
    if event and not (endpoint and endpoint.event_values):
        selects.append(chips(view, "Values that mean the event", "event_is", _event_values(view), _RERUN))
    if time and not (endpoint and endpoint.unit):
        selects.append(select("Its times are in", "timed_in", UNITS, view.choice("timed_in", UNITS), _RERUN))
    limit = select("Follow-up limit", "horizon", HORIZONS, view.choice("horizon", HORIZONS), _RERUN)
    return [*selects, limit]


@dataclass(frozen=True)
class Subject:
    """What patients are compared by."""

    title: str
    comparison: Comparison
    remark: str = ""
    grouping: Grouping | None = None
    """Of the cohort's samples, unless the groups come from a split."""
    methods: str = ""
    """Where the comparison's own paragraph is not the whole of it. That paragraph must be a part of it."""
    measure: str = ""
    """The unit of a score."""
    tried: int = 1
    """The variables of which it was picked as the most prognostic."""

    @property
    def paragraph(self) -> str:
        return self.methods or self.comparison.methods_paragraph()

    def as_chosen(self, view: View, shown: Sequence[str] = ()) -> "Subject":
        """Against the reference group in the address, and of the `shown` groups or of all."""
        names = tuple(shown or self.comparison.groups["group"])
        comparison = _compared(self.comparison, names, view.label("versus", names, ""), self.tried)
        methods = self.paragraph.replace(self.comparison.methods_paragraph(), comparison.methods_paragraph())
        return replace(self, comparison=comparison, methods=methods, tried=1)


@remembered
def _compared(whole: Comparison, shown: tuple[str, ...], reference: str, tried: int) -> Comparison:
    comparison = whole.among(shown)
    return comparison.relative_to(reference or comparison.reference).picked_from(tried)


def chosen_split(view: View) -> str:
    return view.choice("split", SPLITS)


@remembered
def _compare_in_family(
    cohort: Cohort, patients: Patients, family: pd.DataFrame, name: str, split: str
) -> Comparison:
    return compare_score(cohort.samples, patients, family[name].to_numpy(), split, family.to_numpy())


def score_subject(view: View, family: pd.DataFrame, name: str) -> Subject:
    """One column of samples x scores, with its p corrected for them all."""
    comparison = _compare_in_family(view.cohort, chosen_patients(view), family, name, chosen_split(view))
    return Subject(
        name, comparison, f"The p is corrected for the {family.shape[1]} scores of this kind on offer."
    )


def split_select(view: View) -> Any:
    return select("Split", "split", SPLITS, chosen_split(view))


class SubjectKind(NamedTuple):
    """A tab of the Survival page."""

    title: str
    controls: Callable[[View], list[Any]]
    subject: Callable[[View], Subject]
    frame: Callable[[View, Callable[[], list[Any]]], list[Any]] | None = None
    """Puts something around the tab's content, or in its place."""
    way_back: Callable[[View], Any] | None = None
    """With this link, it is reached only from another page, which has fixed its endpoint."""
