"""The address holds the view. Whatever is drawn is a function of the address and the owner's store."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from exprism.analysis.core import Cohort, variables
from exprism.analysis.errors import NotFound
from exprism.analysis.method import Method, R, Result
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.snapshot import snapshot
from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import AnyRequest, Job
from exprism.dashboard.figures.figure import NO_GROUP
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.framework import arrangement
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.naming import opaque as opaque

T = TypeVar("T")
PATIENCE_SECONDS = 1.5
"""A job that ends this soon is shown as its result, with no progress bar in between."""
_grouping = remembered(Grouping.of)


class Pending(Exception):
    """The view needs a job that has no result yet. The section shows that job in its place."""

    def __init__(self, job: Job) -> None:
        self.job = job


@remembered
def _edited(
    grouping: Grouping, toggled: Sequence[str], order: Sequence[str], colours: dict[str, str]
) -> Grouping:
    by_id = {opaque(group): group for group in grouping.groups.categories}
    hidden = {group for id_, group in (by_id | {opaque(NO_GROUP): NO_GROUP}).items() if id_ in toggled}
    return Grouping(
        grouping.name,
        grouping.groups.reorder_categories(
            [by_id[id_] for id_ in dict.fromkeys([*order, *by_id]) if id_ in by_id]
        ),
        grouping.colours | {by_id[id_]: colour for id_, colour in colours.items() if id_ in by_id},
        frozenset(hidden ^ {NO_GROUP}),
    )


class View:
    """Reads the address and notes what it read, so that the browser redraws only what a change touches.

    While a section is drawn, `records` keeps what the view has read of the store, so that each file is read
    once. A drawing therefore starts jobs by `ensure`, and changes nothing through `store`.
    """

    def __init__(self, store: Store, address: str, records: dict[Hashable, Any] | None = None) -> None:
        self.store, self._records = store, records
        self.reads: dict[str, str] = {}
        self.pins: dict[str, str] = {}
        self.used: dict[str, type[Result] | None] = {}
        """The finished jobs that were asked for, by key, with the kind of result if that was loaded."""
        self.flagged: set[str] = set()
        """The outdated jobs that what is drawn already warns of."""
        self.subject = ""
        """The new samples that were asked for, with their verdict. A figure of them carries it."""
        self.edits = Edits()
        """Those of the figure that is being drawn."""
        self.grouped: list[str] = []
        """The variables whose groups it has asked for."""
        parts = urlsplit(address)
        self._params = {**dict(parse_qsl(parts.query)), "page": parts.path.rpartition("/")[2]}

    def nested(self) -> "View":
        """For a section within this one: the same address, with notes of its own."""
        inner = View(self.store, "", self._records)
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
        return self.address_with()

    def address_with(self, **changes: str) -> str:
        """A blank takes a part out."""
        params = self._params | changes
        return f"{params.pop('page')}?{urlencode({name: value for name, value in params.items() if value})}"

    def elsewhere(self, address: str, width_mm: float | None = None) -> "View":
        """Of another address, within the same drawing. With a width, it is for an export."""
        other = View(self.store, address, self._records)
        other._params |= {"export_width": str(int(width_mm))} if width_mm else {}
        return other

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
        millimetres = self.position("export_width", 1000) or self.edits.width
        return max(int(millimetres) // 28, 1) if millimetres else on_screen

    @property
    def record(self) -> CohortRecord:
        """The cohort in the address; otherwise the user's newest, or the first example."""
        if cohort_id := self.get("cohort"):
            return self.read(self.store.cohorts.record, cohort_id)
        records = self.read(self.store.cohorts.all)
        if not records:
            raise NotFound("There is no cohort yet. Add one on the Cohorts page.")
        record = next((record for record in reversed(records) if not record.example), records[0])
        self.pin("cohort", record.id)
        return record

    @property
    def cohort(self) -> Cohort:
        cohort = self.read(self.store.cohorts.load, self.record.id)
        return arrangement.arranged(cohort, text) if (text := self.get(arrangement.PARAM)) else cohort

    def grouping(self) -> Grouping | None:
        """By the variable that groups the samples on every page."""
        names = self.cohort.groupings
        return self.groups(self.label("by", names, names[0])) if names else None

    def groups(self, name: str) -> Grouping:
        """By any of the cohort's variables. The figure's editor then keeps their colours with the cohort."""
        self.grouped.append(name)
        return _edited(_grouping(self.cohort, name), self.edits.toggled, (), {})

    def editable(self, grouping: Grouping) -> Grouping:
        """Groups that are no variable of the cohort, with the edits of the figure that is being drawn."""
        return _edited(grouping, self.edits.toggled, self.edits.order, self.edits.colours)

    def colouring(self, name: str) -> Colouring:
        values = self.cohort.samples[name]
        return values if variables.is_measurement(values) else self.groups(name)

    def colour(self) -> Colouring | None:
        """The variable, of any kind, that colours the samples."""
        samples = self.cohort.samples
        name = self.label("by", samples.columns, next(iter([*self.cohort.groupings, *samples.columns]), None))
        return None if name is None else self.colouring(name)

    def read(self, reader: Callable[..., T], *args: object) -> T:
        """`reader(*args)`, from the records that this drawing has seen. It must change nothing."""
        with snapshot(self._records):
            return reader(*args)

    def _forget_records(self) -> None:
        if self._records:
            self._records.clear()

    def job(self, key: str) -> Job:
        return self.read(self.store.jobs.get, key)

    def find_job(self, key: str) -> Job | None:
        return self.read(self.store.jobs.find, key)

    def job_for(self, request: AnyRequest) -> Job | None:
        """None unless it has been asked for."""
        return self.find_job(self.read(self.store.key, request))

    def fits(self, method: Method[Any, Any]) -> list[Job]:
        """Every fit of a method to the cohort, newest first."""
        return self.read(self.store.fits, self.record.id, method)

    def is_current(self, fit: Job) -> bool:
        return self.read(self.store.is_current, fit)

    def is_superseded(self, fit: Job) -> bool:
        return self.read(self.store.is_superseded, fit)

    def causes(self, keys: Iterable[str] | None = None) -> list[staleness.Cause]:
        """What makes these results outdated, or by default those that have been used."""
        jobs = filter(None, map(self.find_job, self.used if keys is None else keys))
        found = (cause for job in jobs for cause in self.read(staleness.causes, self.store.context, job))
        return list({cause.job.key: cause for cause in found}.values())

    def caution(self) -> str:
        """Blank unless a result that has been used is outdated."""
        return staleness.caution(self.causes())

    def ensure(self, request: AnyRequest) -> Job:
        """The job for this request, queued if it is new."""
        if job := self.job_for(request):
            return job
        self._forget_records()
        return self.store.ensure(request)

    def finished(self, job: Job) -> Job:
        """The job once it is done. Until then this raises `Pending`."""
        job = self.job(job.key)
        if job.state.unfinished and job.request.quick:
            self._forget_records()
            job = self.store.jobs.wait(job.key, PATIENCE_SECONDS)
        if job.state is not State.DONE:
            raise Pending(job)
        self.used.setdefault(job.key, None)
        return job

    def result(self, job: Job, kind: type[R]) -> R:
        self.used[self.finished(job).key] = kind
        return self.read(self.store.jobs.result, job.key, kind)

    def link(self, page: str, **params: object) -> str:
        """The address of a page for this cohort, relative so that it holds under any prefix."""
        if "cohort" not in params:
            params["cohort"] = self.record.id
        if params["cohort"] == self._params.get("cohort"):
            params[arrangement.PARAM] = self.get(arrangement.PARAM)
        return f"{page}?{urlencode({name: value for name, value in params.items() if value})}".rstrip("?")
