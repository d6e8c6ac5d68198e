"""The workspace, and one owner's share of it. A `Store` reaches only what its owner has or is lent."""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from exprism.analysis.config import Config
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import SUPERSEDED, Method
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.readers import Reading
from exprism.analysis.reference import Reference
from exprism.analysis.util import files
from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.admission import admit
from exprism.analysis.workspace.jobs.folder import Job, Jobs, State
from exprism.analysis.workspace.jobs.queue import Queue
from exprism.analysis.workspace.storage import damage, space
from exprism.analysis.workspace.storage.cohorts import CohortRecord, Cohorts
from exprism.analysis.workspace.storage.collections import Collections
from exprism.analysis.workspace.storage.upgrades import WORKSPACE_FORMAT
from exprism.analysis.workspace.storage.uploads import Uploads
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.registry import AnyRequest
from exprism.analysis.workspace.tasks.reports import NewReference
from exprism.analysis.workspace.tasks.request import Request
from exprism.analysis.workspace.users.accounts import Accounts
from exprism.analysis.workspace.users.shares import Grant, Shares

FORMAT_VERSION = WORKSPACE_FORMAT.version
ABANDONED_AFTER_SECONDS = 24 * 3600


def check_format(marker: bytes, source: Path) -> None:
    try:
        found = json.loads(marker)["format"]
    except files.UNREADABLE:
        raise Refusal(f"The workspace.json of {source} is damaged. Take that file from a backup.") from None
    if found > FORMAT_VERSION:
        raise Refusal(
            f"{source} was written by a newer Exprism (format {found}; this one reads up to "
            f"{FORMAT_VERSION}). Nothing was changed. Upgrade Exprism, or set EXPRISM_HOME to another folder."
        )


class Workspace:
    def __init__(self, home: Path | None = None) -> None:
        self.config = Config.read()
        self.home = (home or self.config.home).expanduser().resolve()
        marker = self.home / "workspace.json"
        if not marker.exists():
            self._create(marker)
        check_format(marker.read_bytes(), self.home)
        WORKSPACE_FORMAT.migrate(self.home)
        self.cache, self.owners = self.home / "cache", self.home / "owners"
        for folder in (self.cache, self.owners, self.home / "queue"):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.queue = Queue(self.home / "queue")
        self.accounts = Accounts(self.home / "accounts.json")
        self.shares = Shares(self.home / "shares.json")
        self.ledgers = self.accounts.ledger, self.shares.ledger
        self._stores: dict[str, Store] = {}
        files.clear_abandoned(self.cache)

    def _create(self, marker: Path) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        # A folder that has other uses keeps its permissions. What is put in it is private either way.
        if not any(self.home.iterdir()):
            self.home.chmod(0o700)
        with FileLock(self.home / ".lock"):
            if not marker.exists():
                (self.home / "secret").touch(0o600)
                (self.home / "secret").write_text(secrets.token_hex(32), encoding="ascii")
                files.write_atomically(marker, json.dumps({"format": FORMAT_VERSION}))

    @property
    def secret(self) -> str:
        """Signs cookies. It lasts, so an open tab stays signed in when the server restarts."""
        return (self.home / "secret").read_text(encoding="ascii")

    @cached_property
    def tag(self) -> str:
        """Tells workspaces apart where they meet: in a browser's cookies, or on one broker."""
        return hashlib.sha256(self.secret.encode()).hexdigest()[:8]

    @property
    def local_owner(self) -> str:
        """The laptop's user, or the admin in a shell. Never an account."""
        return self.accounts.local_owner(path.name for path in self.owners.iterdir())

    def store(self, owner: str | None = None) -> "Store":
        """By default that of the user whom EXPRISM_USER names, or else the local one."""
        owner = owner or (self.accounts.named(self.config.user).id if self.config.user else self.local_owner)
        if owner not in self._stores:
            self._stores[owner] = Store(self, owner)
        return self._stores[owner]

    def stores(self) -> list["Store"]:
        return [self.store(path.name) for path in self.owners.glob("[!.]*/")]

    def unfinished(self, quick: bool) -> list[Job]:
        """Of all owners, oldest first."""
        jobs = (self.store(owner).jobs.find(key) for owner, key in self.queue.waiting(quick))
        return [job for job in jobs if job and job.state.unfinished]

    def remove_user(self, owner: str) -> None:
        """With all that they stored, and all that others fitted to it."""
        self.accounts.change(owner, disabled=True)
        self.shares.forget(owner)
        store = self.store(owner)
        for job in store.jobs.own():
            store.jobs.remove(job.key)
        files.remove(self._stores.pop(owner).folder)
        self.accounts.remove(owner)
        self.drop_orphans()

    def drop_orphans(self) -> None:
        for store in self.stores():
            store.drop_orphans()

    def mend_records(self) -> None:
        """This also gives a copy to those that were stored without one."""
        for ledger in self.ledgers:
            ledger.mend()
        for store in self.stores():
            damage.mend_records(store)


class Store:
    def __init__(self, workspace: Workspace, owner: str) -> None:
        if not re.fullmatch(r"[a-z0-9_-]{1,64}", owner):
            raise ValueError("an owner is 1 to 64 lower-case letters, digits, hyphens or underscores")
        self.workspace = workspace
        self.owner = owner
        self.folder = workspace.owners / owner
        for name in ("uploads", "cohorts", "jobs", "collections", "shelves"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        make_room = partial(space.make_room, self)
        self.uploads = Uploads(self.folder / "uploads", lambda: workspace.config, make_room)
        self.cohorts = Cohorts(self.folder / "cohorts", owner, partial(self._lenders, "cohorts"), make_room)
        self.jobs = Jobs(
            self.folder / "jobs",
            owner,
            workspace.queue,
            partial(self._lenders, "jobs"),
            self._lendable,
            partial(staleness.with_todays_names, self),
        )
        self.collections = Collections(self.folder / "collections")
        self.checkpoints = self.folder / "shelves"

    def _lenders(self, part: str) -> dict[str, Path]:
        lent = self.workspace.shares.lent_to(self.owner, "cohort")
        return {cohort: self.workspace.owners / owner / part for cohort, owner in lent.items()}

    def _lendable(self, job: Job) -> bool:
        """A result of an earlier sample table may hold what its owner has since taken out of it."""
        return staleness.fits_todays_table(self.workspace.store(job.owner), job)

    def reaches_reference(self, key: str) -> bool:
        return bool(self.jobs.find(key)) or key in self.workspace.shares.lent_to(self.owner, "reference")

    def for_scoring(self, key: str) -> tuple[str, Reference]:
        """A reference with its owner. It may be another's, so nothing of its samples may be passed on."""
        owner = self.workspace.shares.lent_to(self.owner, "reference").get(key, self.owner)
        jobs = self.workspace.store(owner).jobs
        jobs.get(key).request_as(NewReference)  # type: ignore[type-abstract]
        return owner, jobs.result(key, Reference)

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

    def publish(self, key: str, published: bool = True) -> None:
        job = self.jobs.get(key)
        if not isinstance(job.request, NewReference) or job.request.cohort or job.state is not State.DONE:
            raise Refusal("Only a frozen reference can be published.")
        self.workspace.shares.set(Grant(owner=self.owner, kind="reference", id=key, lab=published))

    def key(self, request: Request) -> str:
        """All who read a cohort ask for its results by the same keys."""
        owner = self.cohorts.record(request.cohort).owner if request.cohort and request.shared else self.owner
        return files.digest([owner, request.cohort, request.identity(self)])

    def ensure(self, request: AnyRequest) -> Job:
        """The job for this request, queued if it is new. A failed or cancelled one stays so."""
        if job := self.jobs.find(key := self.key(request)):
            return job
        with self.jobs.lock:
            return self.jobs.add(key, request, request.title(self), memory=admit(self, request))

    def submit(self, request: AnyRequest) -> Job:
        """As `ensure`, but a failed or cancelled job is queued again."""
        return self.retry(self.ensure(request).key)

    def retry(self, key: str) -> Job:
        """With whatever it needs that has failed or was cancelled."""
        with self.jobs.lock:
            if (job := self.jobs.get(key)).state in (State.FAILED, State.CANCELLED):
                for need in filter(self.jobs.find, job.request.needs()):
                    self.retry(need)
                admit(self, job.request)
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
        return not staleness.causes(self, job)

    def is_superseded(self, fit: Job) -> bool:
        """Whether it is finished, and only its method has changed since."""
        return fit.state is State.DONE and staleness.own_reason(self, fit) == SUPERSEDED

    def readings(self, cohort_id: str | None) -> list[Job]:
        """The latest reading of each set of files, newest first: new samples, or with None cohorts to be."""
        latest: dict[tuple[str, ...], Job] = {}
        for job in self.jobs.own():
            if (
                isinstance(job.request, Read)
                and job.request.cohort == cohort_id
                and not job.request.reference
            ):
                latest.setdefault(job.request.expression, job)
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
        self._delete([job for job in self.jobs.own() if name in job.request.model_dump_json()])

    def prepare_overview(self, cohort_id: str) -> Job:
        OVERVIEW.check(self.cohorts.load(cohort_id))
        return self.ensure(Fit.of(OVERVIEW, self.cohorts.record(cohort_id)))

    def discard_readings(self, request: Read) -> None:
        """Delete each reading of these expression files, whatever its answers, and all made from them."""
        same = (request.cohort, request.reference, request.expression)
        jobs = self.jobs.own()
        self._delete(
            [
                j
                for j in jobs
                if isinstance(r := j.request, Read) and (r.cohort, r.reference, r.expression) == same
            ]
        )

    def delete_job(self, key: str) -> None:
        if (job := self.jobs.get(key)).owner != self.owner:
            raise Refusal("That result came with a shared cohort, so only its owner can delete it.")
        self.workspace.shares.withdraw(self.owner, key)
        self._delete([job])
        if job.request.shared:
            self.workspace.drop_orphans()

    def delete_cohort(self, cohort_id: str) -> None:
        """With everyone's results of it, the owner's samples projected on it, and their files."""
        record = self.cohorts.owned(cohort_id)
        self.share(cohort_id)
        self._delete([job for job in self.jobs.own() if job.request.cohort == cohort_id])
        self.cohorts.remove(cohort_id)
        self.remove_unused(set(record.uploads))
        for store in self.workspace.stores():  # A killed export, by any reader, may hold its values.
            files.clear_abandoned(store.folder, depth=3)

    def drop_orphans(self) -> None:
        """Delete what was made from a cohort or result that is gone. Uploads and finished reports stay."""
        if self.workspace.shares.ledger.damaged:
            return

        def is_orphan(request: Request) -> bool:
            if not request.cohort or isinstance(request, Read) or damage.is_aside(self, request.cohort):
                return False
            return not (self.cohorts.exists(request.cohort) and all(map(self.jobs.exists, request.needs())))

        jobs = self.jobs.own()
        if orphans := [job for job in jobs if is_orphan(job.request)]:
            self._delete(
                orphans, {j.key for j in jobs if j.request.outlasts_models and j.state is State.DONE}
            )

    def tidy(self) -> None:
        """Clear what crashes left behind, and the uploads of forms that were abandoned a day ago."""
        files.clear_abandoned(self.folder, depth=3)
        self.jobs.restore_tickets()
        self.drop_orphans()
        self._expire_new_samples()
        self._remove_unused_checkpoints()
        limit = time.time() - ABANDONED_AFTER_SECONDS
        if not damage.count(self):  # Or the files that a damaged job was made from would count as unused.
            self.remove_unused(
                {id_ for id_ in self.uploads.ids() if (self.uploads.folder / id_).stat().st_mtime < limit}
            )

    def _expire_new_samples(self) -> None:
        if days := self.workspace.config.keep_days:
            oldest = time.time() - days * 24 * 3600
            self._delete(
                [j for j in self.jobs.own() if j.request.expires and j.submitted.timestamp() < oldest]
            )

    def _delete(self, jobs: list[Job], keeping: Container[str] = ()) -> None:
        keys = {job.key for job in jobs}
        if dependants := [j for j in self.jobs.own() if j.request.needs() & keys and j.key not in keeping]:
            self._delete(dependants, keeping)
        for job in jobs:
            with suppress(NotFound):
                self.jobs.remove(job.key)
        self.remove_unused({upload for job in jobs for upload in job.request.uploads()})
        self._remove_unused_checkpoints()

    def checkpoints_in_use(self) -> dict[Path, str]:
        """Each with its cohort."""
        fits = [r for job in self.jobs.own() if isinstance(r := job.request, Fit) and r.work.checkpoints_span]
        return {fit.checkpoints(self).folder: fit.cohort for fit in fits if self.cohorts.find(fit.cohort)}

    def _remove_unused_checkpoints(self) -> None:
        if kept := {self.checkpoints / name for name in files.entry_ids(self.checkpoints)}:
            for folder in kept - set(self.checkpoints_in_use()):
                files.remove(folder)

    def remove_unused(self, uploads: set[str]) -> None:
        used = {upload for job in self.jobs.own() for upload in job.request.uploads()}
        used.update(upload for record in self.cohorts.own() for upload in record.uploads)
        for upload in (uploads - used).intersection(self.uploads.ids()):
            self.uploads.remove(upload)
