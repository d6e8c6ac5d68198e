"""Which signature a validation tests, given what the user asked for and what the discovery has."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from exprism.analysis.core import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.resolver import find
from exprism.analysis.programmes.traits import usual_patients
from exprism.analysis.signature import SignatureResult, SignatureSettings
from exprism.analysis.signature.fit import MOST_GENES
from exprism.analysis.signature.risk import Risk
from exprism.analysis.util.cache import remembered
from exprism.analysis.validation.cohorts import Discovery
from exprism.analysis.validation.overlap import picked_among
from exprism.analysis.validation.signature import Signature

WEIGHTS = {"fitted": "Fitted in the discovery", "mean": "Plain mean of z-scores"}
# So that all the parts of a page get one signature, and share what is worked out from it.
_frozen, _mean, _fitted, _replace = (
    remembered(Signature.frozen, 4),
    remembered(Signature.mean, 4),
    remembered(Signature.fitted, 4),
    remembered(replace, 4),
)


def chosen_signature(
    discovery: Discovery,
    names: Sequence[str],
    weights: str,
    fit: Callable[[SignatureSettings], SignatureResult],
    newest: SignatureSettings | None,
    new: Cohort,
    picked_from: Sequence[str] = (),
    cohorts_with: Callable[[Sequence[str]], list[Cohort]] = lambda hashes: [],
) -> Signature | None:
    """With no `names`: a reference's own, or else the `newest` that was tried on the discovery cohort.

    `fit` fits one to that cohort. Without it, names are looked up in the `new` one.
    `picked_from` is that of the names' saved list, and `cohorts_with` gives those cohorts.
    """
    cohort, frozen = discovery.cohort, discovery.model(Risk)
    if frozen and not names and weights != "mean":
        return _frozen(frozen)
    newest = None if discovery.reference.label.version else newest
    if not (names := names or (list(labels(frozen.genes)) if frozen else newest.genes if newest else ())):
        return None
    settings = newest if newest and tuple(names) == newest.genes else _usual_settings(cohort, names)
    picked_from = tuple(dict.fromkeys([*picked_from, *(settings.picked_from if settings else ())]))
    sources = tuple(cohorts_with(picked_from))
    if weights == "mean" or not (weights or (settings and len(names) <= MOST_GENES)):
        return _replace(_mean(names, (cohort or new).genes, cohort), picked_in=sources)
    if not (cohort and settings):
        raise Refusal(f"{discovery.name} has no survival to fit weights to. Take a plain mean.")
    find(cohort.genes, names)  # Any choice between genes is offered here, and not by a failed job.
    picking = {"picked_from": picked_from, "circular": picked_among(sources, cohort)}
    return _replace(_fitted(fit(settings.model_copy(update=picking)), cohort), picked_in=sources)


def _usual_settings(cohort: Cohort | None, names: Sequence[str]) -> SignatureSettings | None:
    for patients in usual_patients(cohort.samples) if cohort else ():
        return SignatureSettings(
            genes=tuple(names), time=patients.endpoint.time, event=patients.endpoint.event
        )
    return None
