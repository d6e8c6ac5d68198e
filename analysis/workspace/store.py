"""The workspace, and one owner's share of it. A `Store` reaches only what its owner has or is lent."""

import math
import re
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from exprism.analysis.config import GB
from exprism.analysis.core import Units
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import SUPERSEDED, Method
from exprism.analysis.readers import Reading
from exprism.analysis.reference import Reference
from exprism.analysis.reference.frozen import units_in
from exprism.analysis.util import files
from exprism.analysis.util.snapshot import once_per_snapshot
from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.damage import Damage
from exprism.analysis.workspace.home import Home
from exprism.analysis.workspace.jobs.folder import Jobs
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.storage.cohorts import CohortRecord, Cohorts
from exprism.analysis.workspace.storage.collections import Collections
from exprism.analysis.workspace.storage.figures import PanelFigures
from exprism.analysis.workspace.storage.gene_lists import SavedLists
from exprism.analysis.workspace.storage.uploads import Uploads
from exprism.analysis.workspace.tasks import AnyRequest, Download, Fit, Job, NewReference, Read, Request
from exprism.analysis.workspace.tasks.admission import admit
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER
from exprism.analysis.workspace.users.shares import Grant

USUAL_QUOTA_GB = 50


class Workspace(Home):
    @cached_property
    def _stores(self) -> dict[str, "Store"]:
        return {}

    def store(self, owner: str | None = None) -> "Store":
        owner = owner or self.usual_owner
        if owner not in self._stores:
            self._stores[owner] = Store(self, owner)
        return self._stores[owner]

    def stores(self) -> list["Store"]:
        return [self.store(path.name) for path in self.owners.glob("[!.]*/")]

    def unfinished(self, quick: bool) -> list[Job]:
        """Of all owners, oldest first."""
        jobs = (self.store(owner).jobs.find(key) for owner, key in self.queue.waiting(quick))
        return [job for job in jobs if job and job.state.unfinished]

    def forget(self, owner: str) -> None:
        files.remove(self._stores.pop(owner).folder)

    def drop_orphans(self) -> None:
        for store in self.stores():
            store.drop_orphans()

    def idle_checkpoints(self, stores: Iterable["Store"]) -> list[Path]:
        unfinished = [*self.unfinished(quick=True), *self.unfinished(quick=False)]
        busy = {getattr(job.request, "source", job.request.cohort) for job in unfinished}
        held = [each for store in stores for each in store.checkpoints_in_use().items()]
        return [folder for folder, cohort in held if cohort not in busy and folder.exists()]

    def clear_disk(self, needed: int = 0) -> bool:
        """Whether there is room, after evicting what can be computed or fetched again."""

        def evictable() -> list[Path]:
            downloading = any(isinstance(job.request, Download) for job in self.unfinished(quick=False))
            downloads = [] if downloading else list(self.downloads.glob("[!.]*"))
            return self.idle_checkpoints(self.stores()) + downloads

        return space.evict(lambda: needed - space.free(self.home), evictable) <= 0


class Store:
    def __init__(self, workspace: Workspace, owner: str) -> None:
        if not re.fullmatch(r"[a-z0-9_-]{1,64}", owner):
            raise ValueError("an owner is 1 to 64 lower-case letters, digits, hyphens or underscores")
        self.workspace = workspace
        self.owner = owner
        self.folder = workspace.owners / owner
        self.checkpoints = workspace.checkpoints_of(owner)
        for name in (
            "uploads",
            "cohorts",
            "jobs",
            "collections",
            "gene-lists",
            "figures",
            self.checkpoints.name,
        ):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        self.uploads = Uploads(self.folder / "uploads", lambda: workspace.config, self.make_room)
        self.cohorts = Cohorts(
            self.folder / "cohorts", owner, partial(self._lenders, "cohorts"), self.make_room
        )
        self.jobs: Jobs[Job] = Jobs(
            Job,
            self.folder / "jobs",
            owner,
            workspace.queue,
            lambda: set(self._lenders("jobs").values()),
            self._is_lent,
            lambda job: staleness.with_todays_names(self.context, job),
        )
        self.collections = Collections(self.folder / "collections")
        self.gene_lists = SavedLists(self.folder / "gene-lists")
        self.figures = PanelFigures(self.folder / "figures")
        self.damage = Damage(self.cohorts, self.jobs)
        self.context: Context = Context(
            workspace,
            self.cohorts,
            self.jobs,
            self.uploads,
            self.collections,
            self.for_scoring,
            self.reference_units,
        )

    @once_per_snapshot
    def _lenders(self, part: str) -> dict[str, Path]:
        return self.workspace.lenders(self.owner, part)

    def _is_lent(self, job: Job, folder: Path) -> bool:
        """A result of an earlier sample table may hold what its owner has since taken out of it.

        The examples' first results are also lent while they are made, so that a page shows their progress.
        """
        return (
            (job.state is State.DONE or (job.state.unfinished and job.owner == EXAMPLES_OWNER))
            and job.request.shared
            and self._lenders("jobs").get(job.request.cohort or "") == folder
            and staleness.fits_todays_table(self.workspace.store(job.owner).context, job)
        )

    @property
    def quota(self) -> float:
        usual = math.inf if self.owner == self.workspace.local_owner else USUAL_QUOTA_GB
        return math.inf if self.owner == EXAMPLES_OWNER else GB * (self.workspace.config.quota_gb or usual)

    def make_room(self, needed: int = 0) -> None:
        """Refuses if the owner may not, or the disk cannot, take this many more bytes."""
        space.keep_to_quota(self.folder, self.quota, needed, lambda: self.workspace.idle_checkpoints([self]))
        if not self.workspace.clear_disk(needed):
            raise Refusal(space.DISK_FULL)

    def reaches_reference(self, key: str) -> bool:
        return bool(self.jobs.find(key)) or key in self.workspace.shares.lent_to(self.owner, "reference")

    def for_scoring(self, key: str) -> tuple[str, Reference]:
        """A reference with its owner. It may be another's, so nothing of its samples may be passed on."""
        jobs = self._holding_reference(key)
        return jobs.owner, jobs.result(key, Reference)

    def reference_units(self, key: str) -> Units:
        with suppress(*files.UNREADABLE):
            return units_in(self._holding_reference(key).path(key) / "result")
        return self.for_scoring(key)[1].gate.units  # This says what is wrong with it.

    def _holding_reference(self, key: str) -> Jobs[Job]:
        owner = self.workspace.shares.lent_to(self.owner, "reference").get(key, self.owner)
        jobs = self.workspace.store(owner).jobs
        jobs.get(key).request_as(NewReference)  # type: ignore[type-abstract]
        return jobs

    def share(
        self, cohort_id: str, users: Iterable[str] = (), lab: bool = False, seen: str | None = None
    ) -> None:
        """With these accounts and no others, unless the grant's stamp is no longer the one `seen`.

        The models that the rest have fitted to the cohort are deleted.
        """
        cohort_id = self.cohorts.owned(cohort_id).id
        known = sorted({account.id for account in self.workspace.accounts.all()}.intersection(users))
        grant = Grant(owner=self.owner, kind="cohort", id=cohort_id, lab=lab, users=known)
        self.workspace.shares.set(grant, seen)
        self.workspace.drop_orphans()

    def key(self, request: Request) -> str:
        return request.key(self.context)

    def _admit(self, request: Request) -> int:
        memory = admit(self.workspace, self.context, request)
        self.make_room()
        return memory

    def ensure(self, request: AnyRequest) -> Job:
        """The job for this request, queued if it is new. A failed or cancelled one stays so."""
        if job := self.jobs.find(key := self.key(request)):
            return job
        with self.jobs.lock:
            return self.jobs.add(key, request, request.title(self.context), memory=self._admit(request))

    def submit(self, request: AnyRequest) -> Job:
        """As `ensure`, but a failed or cancelled job is queued again."""
        return self.retry(self.ensure(request).key)

    def retry(self, key: str) -> Job:
        """With whatever it needs that has failed or was cancelled."""
        with self.jobs.lock:
            if (job := self.jobs.get(key)).state in (State.FAILED, State.CANCELLED):
                for need in filter(self.jobs.find, job.request.awaits()):
                    self.retry(need)
                self._admit(job.request)
            return self.jobs.retry(key)

    def fits(self, cohort_id: str, method: Method[Any, Any]) -> list[Job]:
        """Every fit of a method to a cohort, newest first."""
        return [
            job
            for job in self.jobs.all()
            if isinstance(job.request, Fit)
            and (job.request.cohort, job.request.method) == (cohort_id, method.name)
        ]

    def is_current(self, job: Job) -> bool:
        """Whether asking again today would give this job: neither what it read nor its method has changed."""
        return not staleness.causes(self.context, job)

    def is_superseded(self, fit: Job) -> bool:
        """Whether it is finished, and only its method has changed since."""
        return fit.state is State.DONE and staleness.own_reason(self.context, fit) == SUPERSEDED

    def readings(self, cohort_id: str | None) -> list[Job]:
        """The latest reading of each set of files, newest first: new samples, or with None cohorts to be.

        New samples that came with no cohort are every cohort's, and the only ones of "".
        """
        latest: dict[tuple[str, ...], Job] = {}
        for job in self.jobs.own():
            if isinstance(request := job.request, Read) and request.serves(cohort_id):
                latest.setdefault(request.expression, job)
        return list(latest.values())

    def accept(self, reading_key: str, name: str) -> CohortRecord:
        """Keep a reading as a cohort. The cohort takes over its uploads."""
        request = self.jobs.get(reading_key).request_as(Read)
        reading = self.jobs.result(reading_key, Reading)
        uploads = [
            each for each in (*request.expression, *request.sample_tables) if each in request.uploads()
        ]
        record = self.cohorts.add(
            name, reading.cohort, reading.receipt, uploads=uploads, sample_tables=request.sample_tables
        )
        if not request.expires:  # New samples stay, with their reports.
            self.discard_readings(request)
        return record

    def add_collection(self, upload: str) -> str:
        try:
            return self.collections.add(self.uploads.source(upload))
        finally:
            self.remove_unused({upload})

    def delete_collection(self, name: str) -> None:
        """With the results that were made from it."""
        self.collections.remove(name)
        self.delete_jobs([job for job in self.jobs.own() if name in job.request.model_dump_json()])

    def discard_readings(self, request: Read) -> None:
        """Delete each reading of these expression files, whatever its answers, and all made from them."""
        same = attrgetter("kind", "cohort", "reference", "expression")
        jobs = self.jobs.own()
        self.delete_jobs(
            [j for j in jobs if isinstance(j.request, Read) and same(j.request) == same(request)]
        )

    def delete_job(self, key: str) -> None:
        if (job := self.jobs.get(key)).owner != self.owner:
            raise Refusal("That result came with a shared cohort, so only its owner can delete it.")
        self.workspace.shares.withdraw(self.owner, key)
        self.delete_jobs([job])
        if job.request.shared:
            self.workspace.drop_orphans()

    def delete_cohort(self, cohort_id: str) -> None:
        """With everyone's results of it, the owner's samples projected on it, and their files."""
        record = self.cohorts.owned(cohort_id)
        self.share(cohort_id)
        self.delete_jobs([j for j in self.jobs.own() if cohort_id in (j.request.cohort, j.request.copies)])
        self.cohorts.remove(cohort_id)
        self.remove_unused(set(record.uploads))
        for store in self.workspace.stores():  # A killed export, by any reader, may hold its values.
            files.clear_abandoned(store.folder, depth=3)

    def drop_orphans(self) -> None:
        """Delete what was made from a cohort or result that is gone. Uploads and finished reports stay."""
        if self.workspace.shares.ledger.damaged:
            return

        def is_orphan(request: Request) -> bool:
            if not request.cohort or isinstance(request, Read) or self.damage.is_aside(request.cohort):
                return False
            return not (self.cohorts.exists(request.cohort) and all(map(self.jobs.exists, request.needs())))

        jobs = self.jobs.own()
        if orphans := [job for job in jobs if is_orphan(job.request)]:
            self.delete_jobs(
                orphans, {j.key for j in jobs if j.request.outlasts_models and j.state is State.DONE}
            )

    def delete_jobs(self, jobs: list[Job], keeping: Container[str] = ()) -> None:
        keys = {job.key for job in jobs}
        if dependants := [j for j in self.jobs.own() if j.request.needs() & keys and j.key not in keeping]:
            self.delete_jobs(dependants, keeping)
        for job in jobs:
            with suppress(NotFound):
                self.jobs.remove(job.key)
        self.remove_unused({upload for job in jobs for upload in job.request.uploads()})
        self.remove_unused_checkpoints()

    def checkpoints_in_use(self) -> dict[Path, str]:
        """Each with its cohort."""
        fits = [r for job in self.jobs.own() if isinstance(r := job.request, Fit) and r.work.checkpoints_span]
        return {
            fit.checkpoints(self.context).folder: fit.cohort for fit in fits if self.cohorts.find(fit.cohort)
        }

    def remove_unused_checkpoints(self) -> None:
        if kept := {self.checkpoints / name for name in files.entry_ids(self.checkpoints)}:
            for folder in kept - set(self.checkpoints_in_use()):
                files.remove(folder)

    def remove_unused(self, uploads: set[str]) -> None:
        used = {upload for job in self.jobs.own() for upload in job.request.uploads()}
        used.update(upload for record in self.cohorts.own() for upload in record.uploads)
        for upload in (uploads - used).intersection(self.uploads.ids()):
            self.uploads.remove(upload)
