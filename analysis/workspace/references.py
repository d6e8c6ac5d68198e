"""An owner's references, and the reports made against them. Each is a job whose result lasts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from exprism.analysis.core import Units
from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import species_of
from exprism.analysis.genes.species import Species
from exprism.analysis.method.scorer import Gate
from exprism.analysis.methods import STEPS
from exprism.analysis.reference import Label, Reference, SampleReport, changes, read_label, write_reference
from exprism.analysis.reference.frozen import NEEDS_GATE
from exprism.analysis.util import files
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import (
    Apply,
    Fit,
    Freeze,
    ImportReference,
    Job,
    NewReference,
    Read,
    Report,
)
from exprism.analysis.workspace.tasks.reports import fingerprint
from exprism.analysis.workspace.users.shares import Grant

FROZEN = [step for step, work in STEPS.items() if work.in_references]
_GATES = {step for step, work in STEPS.items() if work.scorer and issubclass(work.scorer, Gate)}
_NEEDS_ALL_METHODS = (
    "A reference needs the cohort’s map, which a small experiment’s analysis leaves out. Press "
    "“Run them too” on Summary, or give exprism analyse --all-methods."
)


def label_of(job: Job) -> Label:
    return job.request_as(NewReference).label  # type: ignore[type-abstract]


def references(store: Store, name: str | None = None) -> list[Job]:
    """By name, the latest version first."""
    jobs = [
        job for job in store.jobs.own() if isinstance(job.request, NewReference) and not job.request.cohort
    ]
    jobs = [job for job in jobs if name is None or label_of(job).name.casefold() == name.casefold()]
    return sorted(jobs, key=lambda job: (label_of(job).name.casefold(), -label_of(job).version))


@dataclass(frozen=True)
class Card:
    """All that is shown of a finished reference to those who may only score on it."""

    key: str
    owner: str
    label: Label
    samples: int
    units: Units
    contents: list[str]
    takes_candidates: bool
    species: Species


def card(store: Store, key: str) -> Card:
    owner, held = store.for_scoring(key)
    candidates = any(scorer.takes_candidates for scorer in held.scorers.values())
    samples, species = len(held.gate.samples), species_of(held.levels.genes)
    return Card(key, owner, held.label, samples, held.gate.units, held.contents, candidates, species)


def _cards(store: Store, keys: Iterable[str]) -> Iterator[Card]:
    for key in keys:
        with suppress(Refusal):  # It is damaged, or was deleted just now.
            yield card(store, key)


def published(store: Store) -> list[Card]:
    """Those of other owners."""
    cards = _cards(store, store.workspace.shares.lent_to(store.owner, "reference"))
    return sorted(cards, key=lambda each: (each.label.name.casefold(), -each.label.version))


def usable(store: Store) -> list[Card]:
    """The owner's, and then the lab's."""
    return [*_cards(store, (j.key for j in references(store) if j.state is State.DONE)), *published(store)]


def named(store: Store, name: str, version: int | None = None) -> Card:
    cards = usable(store)
    alike = [each for each in cards if each.label.name.casefold() == _tidied(name).casefold()]
    if alike and alike[0].owner != store.owner and len({each.owner for each in alike}) > 1:
        raise Refusal(f"Several users have published a reference named “{name}”. Choose it in the dashboard.")
    for each in alike:
        if each.owner == alike[0].owner and version in (None, each.label.version):
            return each
    known = listed((each.label.title for each in cards), 20)
    raise NotFound(
        f"There is no such reference. {f'There are: {known}.' if known else 'Freeze a cohort first.'}"
    )


def earlier_versions(store: Store, key: str) -> list[Card]:
    own = card(store, key)
    line = [
        each
        for each in usable(store)
        if (each.owner, each.label.name.casefold()) == (own.owner, own.label.name.casefold())
    ]
    return [each for each in line if each.label.version < own.label.version]


def _tidied(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise Refusal(f"Give the reference a name of 1 to {LONGEST_NAME} characters.")
    return name


def _request(analysis: Analysis, name: str, version: int, **chosen: str | None) -> Freeze:
    keys = {step: key for step, key in (analysis.finished | chosen).items() if key and step in FROZEN}
    if _GATES.difference(keys):
        left_out = any(analysis.steps[step].left_out for step in _GATES)
        raise Refusal(_NEEDS_ALL_METHODS if left_out else NEEDS_GATE)
    record = analysis.record
    mark = fingerprint(analysis.store.context, record.id, keys, analysis.other_runs)
    return Freeze(
        cohort=None if version else record.id,
        label=Label(name=name, version=version, fingerprint=mark),
        source=record.id,
        revision=record.revision,
        fits=keys,
        signatures=analysis.other_runs,
    )


def next_version(analysis: Analysis, name: str) -> Freeze:
    """The request that freezes a cohort's finished models under this name."""
    analysis.store.cohorts.check_copyable(analysis.record.id)
    analysis.cohort.require_fit_for_new_samples()
    if running := [
        s.title for s in analysis.steps.values() if s.name in FROZEN and s.job and s.job.state.unfinished
    ]:
        raise Refusal(f"Still running: {listed(running)}. Wait, or cancel what the reference can do without.")
    versions = _versions(analysis.store, name := _tidied(name))
    latest = label_of(versions[0]) if versions else None
    request = _request(analysis, latest.name if latest else name, latest.version + 1 if latest else 1)
    if latest and latest.fingerprint == request.label.fingerprint:
        if versions[0].state is State.DONE:
            raise Refusal(f"{latest.title} already holds these very models.")
        return request.model_copy(update={"label": latest})
    _delete_stopped(analysis.store, request.label)
    return request


def _versions(store: Store, name: str) -> list[Job]:
    """One that failed or was cancelled holds no name and no number."""
    return [job for job in references(store, name) if job.state is State.DONE or job.state.unfinished]


def _delete_stopped(store: Store, label: Label) -> None:
    for job in references(store, label.name):
        if label_of(job).version == label.version and job.state in (State.FAILED, State.CANCELLED):
            store.jobs.remove(job.key)  # Not its upload, which the next attempt may be about to read.


def as_it_stands(analysis: Analysis, applied: Apply) -> Freeze:
    """The cohort's models with the very fit and follow-ups that scored these samples, for their report."""
    method = analysis.store.context.request(applied.fit, Fit).work
    chosen = {method.step_of(each): applied.follow_ups.get(each.name) for each in method.follow_ups}
    return _request(analysis, analysis.record.name, 0, **chosen, **{method.name: applied.fit})


def publish(store: Store, key: str, published: bool = True) -> None:
    job = store.jobs.get(key)
    if not isinstance(job.request, NewReference) or job.request.cohort or job.state is not State.DONE:
        raise Refusal("Only a frozen reference can be published.")
    store.workspace.shares.set(Grant(owner=store.owner, kind="reference", id=key, lab=published))


def importing(store: Store, upload: str, name: str = "", may_retry: bool = False) -> ImportReference:
    """A refused upload is removed, unless its user `may_retry` it under another name."""
    try:
        return _importing(store, upload, name)
    except Refusal:
        store.remove_unused(set() if may_retry else {upload})
        raise


def _importing(store: Store, upload: str, name: str) -> ImportReference:
    label = read_label(store.uploads.source(upload).path)
    label = label.model_copy(update={"name": _tidied(name or label.name), "version": max(label.version, 1)})
    request = ImportReference(label=label, upload=upload)
    for job in references(store, label.name):
        if job.request == request and job.state is not State.DONE:
            return request
    if any(label_of(job).version == label.version for job in _versions(store, label.name)):
        raise Refusal(f"There is already a reference {label.title}. Import this one under another name.")
    _delete_stopped(store, label)
    return request


def export(store: Store, key: str, file: IO[bytes], keep_clinical: bool) -> None:
    if card(store, key).owner != store.owner:
        raise Refusal("Only its owner can export a reference, as it holds its samples’ expression.")
    with files.scratch_folder(store.jobs.path(key) / "export") as scratch:
        write_reference(store.jobs.result(key, Reference), file, keep_clinical, scratch)


def export_file(store: Store, key: str, path: Path, keep_clinical: bool) -> None:
    """It replaces an exported reference, but no other file."""
    if path.exists() and path.stat().st_size:
        try:
            read_label(path)
        except Refusal:
            raise Refusal(f"{path} exists, and is not a reference. Choose another name.") from None
    with files.exporting(path) as file:
        export(store, key, file, keep_clinical)


def _reports(store: Store) -> list[Job]:
    return [job for job in store.jobs.own() if isinstance(job.request, Report) and not job.request.trial]


def reports(store: Store, reference: str) -> list[Job]:
    """Newest first."""
    return [job for job in _reports(store) if job.request_as(Report).reference == reference]


def is_stranded(store: Store, reading: Read) -> bool:
    """Whether the cohort or reference for which it was uploaded is out of reach."""
    if reading.reference:
        return not store.reaches_reference(reading.reference)
    return bool(reading.cohort and not store.cohorts.find(reading.cohort))


def left_behind(store: Store) -> list[Job]:
    """The reports, and the uploads with none, whose cohort or reference another user has taken away."""
    kept = [job for job in _reports(store) if not store.reaches_reference(job.request_as(Report).reference)]
    reported = {job.request_as(Report).reading for job in kept}
    uploads = [j for j in store.jobs.own() if isinstance(j.request, Read) and is_stranded(store, j.request)]
    return kept + [job for job in uploads if job.key not in reported]


def changed_calls(store: Store, reference: str, run: Callable[[Report], str]) -> pd.DataFrame:
    """Repeats each report of an earlier version on this one. `run` gives the key of a finished job."""
    rows = []
    for earlier in earlier_versions(store, reference):
        version = earlier.label.version
        newest = {job.request_as(Report).reading: job for job in reversed(reports(store, earlier.key))}
        for job in newest.values():
            if job.state is State.DONE:
                again = run(job.request_as(Report).model_copy(update={"reference": reference, "trial": True}))
                found = changes(
                    store.jobs.result(job.key, SampleReport), store.jobs.result(again, SampleReport)
                )
                rows += [(version, *row) for row in found.itertuples(index=False)]
    return pd.DataFrame(rows, columns=["version", "sample", "call", "before", "after"])
