"""Seeing one job through, as its lead or as one of its assistants."""

import time
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from exprism.analysis.config import GB
from exprism.analysis.util import faults, files
from exprism.analysis.workspace.jobs.folder import POLL_SECONDS
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Job
from exprism.analysis.workspace.workers.processes import Runner

MOST_INTERRUPTIONS = 3
"""A job that keeps taking its worker down with it must not be tried for ever."""
_CHECK_SECONDS = 0.5


def is_blocked(store: Store, job: Job) -> bool:
    return any(need and need.state.unfinished for need in map(store.jobs.find, job.request.awaits()))


def supervise(store: Store, key: str, new_runner: Callable[[], Runner], carry_on: Callable[[], bool]) -> bool:
    """See a job to its end, unless another worker has it or it must wait for a job that it needs.

    `carry_on` is polled; False requeues the job.
    """
    with store.jobs.lock:  # What it needs may be queued again at this very moment.
        if (job := store.jobs.find(key)) and job.state.unfinished:
            if is_blocked(store, job):
                return False
            if stopped := _stopped_need(store, job):
                store.jobs.conclude(key, stopped.state, f"It needs “{stopped.title}”, which did not finish.")
    try:
        with store.jobs.running_lock(key).acquire(blocking=False):
            try:
                if (job := store.jobs.start(key)) and (ending := _run(store, job, new_runner, carry_on)):
                    store.jobs.conclude(key, *ending)
            except KeyboardInterrupt:
                store.jobs.conclude(key, State.QUEUED)
                raise
    except Timeout:
        return False
    return True


def _stopped_need(store: Store, job: Job) -> Job | None:
    needs = filter(None, map(store.jobs.find, job.request.awaits()))
    return next((need for need in needs if need.state in (State.FAILED, State.CANCELLED)), None)


def _run(
    store: Store, job: Job, new_runner: Callable[[], Runner], carry_on: Callable[[], bool]
) -> tuple[State, str] | None:
    """The job's next state, with the cause of a failure. None if it was cancelled."""
    folder = store.jobs.path(job.key)
    if (folder / "result").exists():
        return State.DONE, ""
    if job.interruptions >= MOST_INTERRUPTIONS:
        return State.FAILED, f"The worker died {job.interruptions} times during this job."
    runner, checked = new_runner(), time.monotonic()
    try:
        runner.give(job)
        while (status := runner.poll()) is None:
            if store.jobs.get(job.key).state is not State.RUNNING:
                return None
            if not carry_on():
                return State.QUEUED, ""
            if time.monotonic() - checked > _CHECK_SECONDS:
                checked = time.monotonic()
                if cause := _overrun(store, runner):
                    return State.FAILED, cause
            time.sleep(POLL_SECONDS)
    finally:
        runner.release()
        files.clear_abandoned(folder)
    return (State.DONE, "") if (folder / "result").exists() else (State.FAILED, _cause(store, job, status))


def _overrun(store: Store, runner: Runner) -> str:
    if runner.memory() > (most := store.workspace.config.memory_gb * GB):
        return f"The job was stopped on passing the {space.size_text(most)} of memory that jobs may use."
    return "" if store.workspace.clear_disk(-space.RESERVE // 2) else space.DISK_FULL


def _cause(store: Store, job: Job, status: int) -> str:
    error, trace = (store.jobs.path(job.key) / name for name in ("error.txt", "traceback.txt"))
    if error.exists():
        code = faults.note(f"job {job.key}", trace.read_text(encoding="utf-8")) if trace.exists() else ""
        return f"{error.read_text(encoding='utf-8')} {code}".strip()
    if space.free(store.workspace.home) < 0:
        return space.DISK_FULL
    return f"The job’s process ended without a result (status {status}). It may have run out of memory."


def wants_help(store: Store, job: Job) -> bool:
    return job.state is State.RUNNING and job.request.spreads and not store.jobs.is_dealt_out(job.key)


def assist(store: Store, key: str, new_runner: Callable[[], Runner], carry_on: Callable[[], bool]) -> None:
    """Do parts of a running job until none is left. Whatever goes wrong here, the lead does that part."""
    with store.jobs.assisting(key) as job:
        if not (job and wants_help(store, job)):
            return
        runner = new_runner()
        try:
            runner.give(job, "assist")
            while runner.poll() is None:
                if not (carry_on() and store.jobs.get(key).state is State.RUNNING):
                    return
                time.sleep(5 * POLL_SECONDS)
        finally:
            runner.release()
        with suppress(OSError):
            store.jobs.note_dealt_out(key)
