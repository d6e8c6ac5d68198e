"""The address holds the view. Whatever is drawn is a function of the address and the owner's store."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl, urlencode, urlsplit

import pandas as pd
from pydantic import BaseModel

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import Method, R, Result
from exprism.analysis.methods import METHODS
from exprism.analysis.util.snapshot import snapshot
from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks.registry import AnyRequest, Job
from exprism.dashboard.framework.cache import Answer, Memories, Memory

T = TypeVar("T")
PATIENCE_SECONDS = 1.5
"""A job that ends this soon is shown as its result, with no progress bar in between."""
_WORKINGS = Memories(most_bytes=48e6)


class Pending(Exception):
    """The view needs a job that has no result yet. The section shows that job in its place."""

    def __init__(self, job: Job) -> None:
        self.job = job


def opaque(label: str) -> str:
    """Stands for a group or variable in an address, where its name might identify a patient."""
    return hashlib.sha256(label.encode()).hexdigest()[:8]


class View:
    """Reads the address and notes what it read, so that the browser redraws only what a change touches."""

    def __init__(self, store: Store, address: str, told: dict[Hashable, Any] | None = None) -> None:
        """`told` keeps the store's answers, for the views of one drawing to share."""
        self._store, self._told = store, told
        self._answers: dict[Hashable, Answer] = {}
        self._traced = True
        """Whether `reads` and the answers are all that it has given out."""
        self.reads: dict[str, str] = {}
        self.pins: dict[str, str] = {}
        self.used: dict[str, type[Result] | None] = {}
        """The finished jobs that were asked for, by key, with the kind of result if that was loaded."""
        self.flagged: set[str] = set()
        """The outdated jobs that what is drawn already warns of."""
        parts = urlsplit(address)
        self._params = {**dict(parse_qsl(parts.query)), "page": parts.path.rpartition("/")[2]}

    @property
    def store(self) -> Store:
        """What is made with this is not remembered, as it may read or change anything. `ask` is."""
        self._traced = False
        if self._told:
            self._told.clear()
        return self._store

    def nested(self, apart: bool = False) -> "View":
        """The same address with notes of its own. Those kept `apart` are never added to this view's."""
        self._traced &= not apart
        inner = View(self._store, "", self._told)
        inner._params = dict(self._params)
        return inner

    def get(self, name: str) -> str:
        self.reads[name] = self._params.get(name, "")
        return self.reads[name]

    def pin(self, name: str, value: str) -> None:
        """Write a default such as "the newest" into the address, so that the view cannot change under it."""
        self._params[name] = self.reads[name] = self.pins[name] = value

    @property
    def address(self) -> str:
        params, self._traced = dict(self._params), False
        return f"{params.pop('page')}?{urlencode(params)}"

    def choice(self, name: str, options: Iterable[str], default: str | None = None) -> str:
        """The option that the address names; otherwise the default, or the first."""
        allowed, value = list(options), self.get(name)
        return value if value in allowed else allowed[0] if default is None else default

    def label(self, name: str, labels: Iterable[str], default: T) -> str | T:
        """The label whose `opaque` id the address gives."""
        value = self.get(name)
        return next((label for label in labels if opaque(label) == value), default)

    def position(self, name: str, count: int) -> int | None:
        value = self.get(name)
        return int(value) if value.isdecimal() and len(value) < 10 and int(value) < count else None

    def columns(self, on_screen: int) -> int:
        """How many portraits fit side by side: in an export, one for each 28 mm."""
        millimetres = self.position("export_width", 1000)
        return max(millimetres // 28, 1) if millimetres else on_screen

    @property
    def record(self) -> CohortRecord:
        """The cohort in the address; otherwise the user's newest, or the first example."""
        if cohort_id := self.get("cohort"):
            return self.ask(_record, cohort_id)
        records = self.ask(all_records)
        if not records:
            raise NotFound("There is no cohort yet. Add one on the Cohorts page.")
        record = next((record for record in reversed(records) if not record.example), records[0])
        self.pin("cohort", record.id)
        return record

    @property
    def cohort(self) -> Cohort:
        return self.ask(load_cohort, self.record.id)

    def grouping(self) -> tuple[str, pd.Categorical] | None:
        """The variable that groups the samples on every page, and each sample's group."""
        cohort = self.cohort
        if not cohort.groupings:
            return None
        name = self.label("by", cohort.groupings, cohort.groupings[0])
        return name, variables.groups(cohort.samples, name)

    def colour(self) -> pd.Series | None:
        """The variable, of any kind, that colours the samples."""
        samples = self.cohort.samples
        name = self.label("by", samples.columns, next(iter([*self.cohort.groupings, *samples.columns]), None))
        return None if name is None else samples[name]

    def ask(self, question: Callable[..., T], *args: Any) -> T:
        """`question(store, *args)`, noted so that it can be asked again of another visitor's store."""
        key = question, *(each.model_dump_json() if isinstance(each, BaseModel) else each for each in args)
        told = {} if self._told is None else self._told
        try:
            value = told[key] if key in told else told.setdefault(key, self._answer(told, question, args))
        except Exception:
            self._traced = False
            raise
        if key not in self._answers:
            self._answers[key] = Answer.of(question, args, value)
        return cast(T, value)

    def _answer(self, told: dict[Hashable, Any], question: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        """The questions that only read share one snapshot. Any other may change the store, and so ends it."""
        if question in _READING:
            with snapshot(told.setdefault(snapshot, {})):
                return question(self._store, *args)
        if question not in (_result, load_cohort):
            told.pop(snapshot, None)
        return question(self._store, *args)

    def job(self, key: str) -> Job:
        return self.find_job(key) or self.store.jobs.get(key)

    def find_job(self, key: str) -> Job | None:
        return self.ask(_find_job, key)

    def fits(self, method: Method[Any, Any]) -> list[Job]:
        """Every fit of a method to the cohort, newest first."""
        return self.ask(_fits, self.record.id, method.name)

    def is_current(self, fit: Job) -> bool:
        return self.ask(_is_current, fit)

    def is_superseded(self, fit: Job) -> bool:
        return self.ask(_is_superseded, fit)

    def causes(self, keys: Iterable[str] | None = None) -> list[staleness.Cause]:
        """What makes these results outdated, or by default those that have been used."""
        found = (
            cause for key in list(self.used if keys is None else keys) for cause in self.ask(_causes, key)
        )
        return list({cause.job.key: cause for cause in found}.values())

    def caution(self) -> str:
        """Blank unless a result that has been used is outdated."""
        return staleness.caution(self.causes())

    def ensure(self, request: AnyRequest) -> Job:
        return self.ask(_ensure, request)

    def finished(self, job: Job) -> Job:
        """The job once it is done. Until then this raises `Pending`."""
        if job.state.unfinished and job.request.quick:
            job = self.store.jobs.wait(job.key, PATIENCE_SECONDS)
        if job.state is not State.DONE:
            raise Pending(job)
        self.used.setdefault(job.key, None)
        return job

    def result(self, job: Job, kind: type[R]) -> R:
        self.used[self.finished(job).key] = kind
        return cast(R, self.ask(_result, job.key, kind))

    def remembered(self, compute: Callable[..., T], *args: Hashable, among: Memories = _WORKINGS) -> T:
        """`compute(view, *args)`, which must not be changed, as others may get it too.

        It is given again only where the address has the same in each part that was read, and the visitor's
        own store gives the same answer to each question that was asked. So it is neither stale nor another's.
        """
        key = compute, *args
        with among.turn((key, *self._params.items())):
            if memory := among.recall(key, self._holds):
                self._take_over(memory.reads, memory.pins, memory.used)
                return cast(T, memory.value)
            inner = self.nested()
            try:
                value = compute(inner, *args)
            finally:
                self._take_over(inner.reads, inner.pins, inner.used)
                self._answers |= inner._answers
                self._traced &= inner._traced
            if inner._traced:
                answers = tuple(inner._answers.values())
                among.keep(key, Memory(value, inner.reads, inner.pins, inner.used, answers))
        return value

    def _holds(self, memory: Memory) -> bool:
        """In the order asked, and no further than the first difference, as a question may start a job."""
        if not memory.fits(self._params):
            return False
        trial = self.nested()
        with suppress(Refusal):
            if all(old.equals(trial.ask(old.question, *old.args)) for old in memory.answers):
                self._answers |= trial._answers
                return True
        return False

    def _take_over(
        self, reads: Mapping[str, str], pins: Mapping[str, str], used: Mapping[str, type[Result] | None]
    ) -> None:
        self.reads |= reads
        self.used |= {key: kind or self.used.get(key) for key, kind in used.items()}
        for name, value in pins.items():
            if self._params.get(name) != value:
                self.pin(name, value)

    def link(self, page: str, **params: object) -> str:
        """The address of a page for this cohort, relative so that it holds under any prefix."""
        if "cohort" not in params:
            params["cohort"] = self.record.id
        return f"{page}?{urlencode({name: value for name, value in params.items() if value})}".rstrip("?")


def _record(store: Store, cohort_id: str) -> CohortRecord:
    return store.cohorts.record(cohort_id)


def all_records(store: Store) -> list[CohortRecord]:
    return store.cohorts.all()


def load_cohort(store: Store, cohort_id: str) -> Cohort:
    return store.cohorts.load(cohort_id)


def _find_job(store: Store, key: str) -> Job | None:
    return store.jobs.find(key)


def _fits(store: Store, cohort_id: str, method: str) -> list[Job]:
    return store.fits(cohort_id, METHODS[method])


def _is_current(store: Store, fit: Job) -> bool:
    return store.is_current(fit)


def _is_superseded(store: Store, fit: Job) -> bool:
    return store.is_superseded(fit)


def _causes(store: Store, key: str) -> list[staleness.Cause]:
    return staleness.causes(store.context, job) if (job := store.jobs.find(key)) else []


def _ensure(store: Store, request: AnyRequest) -> Job:
    return store.ensure(request)


def _result(store: Store, key: str, kind: type[Result]) -> Result:
    return store.jobs.result(key, kind)


_READING = {_record, all_records, _find_job, _fits, _is_current, _is_superseded, _causes}
