"""The one list of methods, in the order of their findings."""

from pkgutil import resolve_name
from typing import Any

from exprism.analysis.method import Application, FollowUp, Method
from exprism.analysis.method.scorer import Gate
from exprism.analysis.method.work import Work

_LISTED = (
    "programmes:PROGRAMMES",
    "overview:OVERVIEW",
    "overview:UMAP",
    "som:SOM",
    "subtypes:SUBTYPES",
    "differential:DIFFERENTIAL",
    "ranking:RANKING",
    "sweep:SWEEP",
    "supersets:SUPERSETS",
    "outliers:OUTLIERS",
    "signature:SIGNATURE",
)
_METHODS = [resolve_name(f"exprism.analysis.{place}") for place in _LISTED]

METHODS: dict[str, Method[Any, Any]] = {method.name: method for method in _METHODS}
FOLLOW_UPS: dict[str, FollowUp[Any, Any, Any]] = {
    follow_up.name: follow_up for method in _METHODS for follow_up in method.follow_ups
}
STEPS: dict[str, Work[Any, Any]] = {
    method.step_of(work): work for method in _METHODS for work in (method, *method.follow_ups) if work.usual
}
"""What Analyse everything runs."""
SCORERS = sorted(
    (work.scorer for work in (METHODS | FOLLOW_UPS).values() if work.scorer), key=lambda kind: kind.order
)


def method_of(work: Work[Any, Any]) -> Method[Any, Any]:
    """Itself, or the one that it follows up."""
    return next(each for each in _METHODS if work.name in (own.name for own in (each, *each.follow_ups)))


def gate_application() -> Application:
    """That of the method whose scorer says whether a sample is comparable."""
    found: Application = next(
        each.application for each in _METHODS if issubclass(each.scorer or object, Gate)
    )
    return found


def anchor_step() -> str:
    """That whose components the other methods' are matched with."""
    return steps_with("as_components")[0]


def steps_with(hook: str) -> list[str]:
    return [name for name, work in STEPS.items() if work.result.has(hook)]
