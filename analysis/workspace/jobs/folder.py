"""A job is a folder, named by a hash of its inputs. Its result is the cache."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from filelock import FileLock, Timeout

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import R, Result
from exprism.analysis.util import faults, files
from exprism.analysis.util.cache import loaded_once
from exprism.analysis.util.snapshot import once_per_snapshot, snapshot
from exprism.analysis.workspace.jobs.queue import Queue
from exprism.analysis.workspace.jobs.record import JobRecord, State
from exprism.analysis.workspace.storage.space import DISK_FULL

POLL_SECONDS = 0.02
_DEALT_OUT = "dealt-out"
J = TypeVar("J", bound=JobRecord)


class Jobs(Generic[J]):
    """One owner's jobs and, to read only, the finished work on the cohorts that are shared with that owner.

    `lenders` gives the folders of jobs behind those cohorts, and `is_lent` says whether a job there
    may be seen. An unfinished job has a queue ticket.
    A finished job and its result are given with today's names of their groups, which `renamed` knows.
    """

    def __init__(
        self,
        kind: type[J],
        folder: Path,
        owner: str,
        queue: Queue,
        lenders: Callable[[], set[Path]],
        is_lent: Callable[[J, Path], bool],
        renamed: Callable[[J], tuple[J, dict[str, str]]],
    ) -> None:
        self.folder = folder
        self.owner = owner
        self.lock = FileLock(folder / ".lock")
        self._kind = kind
        self._queue = queue
        self._lenders = lenders
        self._is_lent = is_lent
        self._renamed = renamed

    @snapshot()
    def own(self) -> list[J]:
        """Newest first."""
        return _newest_first([self._renamed(job)[0] for job in _read_all(self._kind, self.folder)])

    @snapshot()
    def all(self) -> list[J]:
        """Newest first."""
        theirs = [(job, folder) for folder in self._lenders() for job in _read_all(self._kind, folder)]
        lent = [job for job, folder in theirs if self._is_lent(job, folder)]
        distinct = {job.key: job for job in (*lent, *_read_all(self._kind, self.folder))}
        return _newest_first([self._renamed(job)[0] for job in distinct.values()])

    @snapshot()
    def get(self, key: str) -> J:
        return self._renamed(self._locate(key)[0])[0]

    def find(self, key: str) -> J | None:
        try:
            return self.get(key)
        except NotFound:
            return None

    def path(self, key: str) -> Path:
        """Of one of the owner's own."""
        return files.entry(self.folder, key, "job")

    def _locate(self, key: str) -> tuple[J, Path]:
        if job := _read(self._kind, self.folder, key):
            return job, self.folder / key
        for folder in self._lenders():
            if (job := _read(self._kind, folder, key)) and self._is_lent(job, folder):
                return job, folder / key
        if files.is_id(key) and (self.folder / key).exists():
            raise files.Damaged("That job")
        raise files.missing("job")

    def exists(self, key: str) -> bool:
        """Also one that is damaged, or that its owner's edits hide for now."""
        return any((folder / key).exists() for folder in {self.folder, *self._lenders()})

    def result(self, key: str, kind: type[R]) -> R:
        job, folder = self._locate(key)
        if job.state is not State.DONE:
            raise Refusal(job.error or f"“{job.title}” is {job.state}, so it has no result.")
        try:
            return cast(R, _load(kind, folder / "result", tuple(self._renamed(job)[1].items())))
        except files.UNREADABLE as error:
            faults.note(f"the result of job {key}", faults.where(error))
            raise files.Damaged(f"The result of “{job.title}”") from None

    def add(self, key: str, request: object, title: str, result: Path | None = None, memory: int = 0) -> J:
        """Queue the job unless it exists. Given a ready result as a zip, record it as done instead."""
        with self.lock:
            if existing := self.find(key):
                return existing
            if (self.folder / key).exists():
                files.set_aside(self.folder / key, self.folder.parent)
            state = State.DONE if result else State.QUEUED
            job = self._kind(
                key=key,
                owner=self.owner,
                title=title,
                request=request,
                submitted=_now(),
                state=state,
                memory=memory,
            )
            # The ticket first: one without a job is dropped, but a job without one would wait for ever.
            self._keep_ticket(job)
            with files.scratch_folder(self.folder / key) as scratch:
                if result:
                    shutil.unpack_archive(result, scratch / "result")
                files.write_record(scratch / "job.json", job.model_dump_json())
                files.publish(scratch, self.folder / key)
            return job

    def retry(self, key: str) -> J:
        """Queue a failed or cancelled job again. Any other is left as it is."""
        with self.lock:
            job = self.get(key)
            if job.state not in (State.FAILED, State.CANCELLED):
                return job
            fresh = {"submitted": _now(), "started": None, "finished": None, "interruptions": 0, "error": ""}
            return self._update(job, state=State.QUEUED, **fresh)

    def cancel(self, key: str) -> None:
        """The worker that runs the job sees the new state and ends its process."""
        self.conclude(key, State.CANCELLED)

    def start(self, key: str) -> J | None:
        """Mark an unfinished job as running. Call it holding `running_lock`."""
        with self.lock:
            job = _read(self._kind, self.folder, key)
            if not (job and job.state.unfinished):
                self._queue.remove(self.owner, key)
                return None
            for name in ("progress.json", "error.txt", "traceback.txt", _DEALT_OUT):
                files.delete(self.path(key) / name)
            self._queue.note_served(self.owner, job.quick)
            # It says running and yet its lock was free: its worker died.
            interruptions = job.interruptions + (job.state is State.RUNNING)
            return self._update(job, state=State.RUNNING, started=_now(), interruptions=interruptions)

    def conclude(self, key: str, state: State, error: str = "") -> None:
        """Move an unfinished job to another state."""
        with self.lock:
            job = self.get(key)
            if job.state.unfinished:
                self._update(job, state=state, error=error, finished=None if state.unfinished else _now())

    def set_result_aside(self, key: str) -> None:
        """The job can then be tried again."""
        with self.lock:
            if (result := self.path(key) / "result").exists():
                files.set_aside(result, self.folder.parent)
            _load.cache_clear()
            self._update(
                self.get(key), state=State.FAILED, error="Its result was damaged, and was set aside."
            )

    def was_refused(self, job: J) -> bool:
        """Whether it failed as its input allows no answer, and not by a fault or for want of room."""
        folder = self.path(job.key)
        gave_reason = (folder / "error.txt").exists() and not (folder / "traceback.txt").exists()
        return job.state is State.FAILED and gave_reason and job.error != DISK_FULL

    def running_lock(self, key: str) -> FileLock:
        """Held by whichever worker runs the job. The system frees it when that worker dies."""
        return FileLock(self.folder / f".{key}.lock")

    def has_worker(self, key: str) -> bool:
        with suppress(Timeout), self.running_lock(key).acquire(blocking=False):
            return False
        return True

    @contextmanager
    def assisting(self, key: str) -> Iterator[J | None]:
        """The job is not removed while this lasts, so an assistant cannot write after a deletion."""
        with files.single_use_lock(self.folder / f".{key}.{files.new_id()}.assistant"):
            yield self.find(key)

    def note_dealt_out(self, key: str) -> None:
        """No part is left for an assistant."""
        (self.path(key) / _DEALT_OUT).touch()

    def is_dealt_out(self, key: str) -> bool:
        return (self.folder / key / _DEALT_OUT).exists()

    def report_progress(self, key: str, done: float, step: str) -> None:
        files.write_atomically(self.path(key) / "progress.json", json.dumps([float(done), step]))

    def progress(self, job: J) -> tuple[float, str]:
        if job.state is State.QUEUED:
            served = job.quick or self._queue.workers()
            return 0.0, "Waiting in the queue" if served else "Waiting for a worker to be started"
        with suppress(FileNotFoundError, NotFound, ValueError):
            done, step = json.loads(files.read(self._locate(job.key)[1] / "progress.json"))
            return done, step
        return 0.0, "Starting"

    def wait(self, key: str, seconds: float) -> J:
        """The job, as soon as it has finished or the time is up."""
        deadline = time.monotonic() + seconds
        while (job := self.get(key)).state.unfinished and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return job

    def restore_tickets(self) -> None:
        """Make the queue agree with the jobs, after a crash or a restore."""
        with self.lock:
            for owner, key in (*self._queue.waiting(True), *self._queue.waiting(False)):
                if owner == self.owner and not _read(self._kind, self.folder, key):
                    self._queue.remove(owner, key)
            for job in reversed(self.own()):
                self._keep_ticket(job)

    def remove(self, key: str) -> None:
        self.cancel(key)
        for assistant in self.folder.glob(f".{self.path(key).name}.*.assistant"):
            with files.single_use_lock(assistant):
                pass
        with self.running_lock(key), self.lock:
            _load.cache_clear()
            files.remove(self.path(key))

    def _update(self, job: J, **changes: Any) -> J:
        job = job.model_copy(update=changes)
        if job.state.unfinished:
            self._keep_ticket(job)
        files.write_record(self.path(job.key) / "job.json", job.model_dump_json())
        self._keep_ticket(job)
        return job

    def _keep_ticket(self, job: J) -> None:
        if job.state.unfinished:
            self._queue.add(self.owner, job.key, job.quick)
        else:
            self._queue.remove(self.owner, job.key)


@once_per_snapshot
def _read(kind: type[J], folder: Path, key: str) -> J | None:
    if files.is_id(key):
        with suppress(FileNotFoundError, files.Damaged):
            return files.read_record(f"{folder}/{key}/job.json", partial(parse_job, kind), "That job")
    return None


@lru_cache(maxsize=4096)
def parse_job(kind: type[J], text: bytes) -> J:
    return kind.model_validate_json(text)


@once_per_snapshot
def _read_all(kind: type[J], folder: Path) -> list[J]:
    return [job for key in files.entry_ids(folder) if (job := _read(kind, folder, key))]


def _newest_first(jobs: list[J]) -> list[J]:
    return sorted(jobs, key=lambda job: job.submitted, reverse=True)


def _now() -> datetime:
    return datetime.now(UTC)


@loaded_once(24)
def _load(kind: type[Result], folder: Path, names: tuple[tuple[str, str], ...]) -> Result:
    return kind.load(folder).renamed(dict(names)) if names else kind.load(folder)
