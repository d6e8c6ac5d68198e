"""The worker: each of its slots takes the job whose turn it is, and runs it in a fresh process."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self, cast

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.util import files
from exprism.analysis.workspace.housekeeping import mend_records, tidy
from exprism.analysis.workspace.jobs.folder import POLL_SECONDS
from exprism.analysis.workspace.jobs.queue import HEARTBEAT_SECONDS
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import AnyRequest, Job
from exprism.analysis.workspace.workers.processes import KEPT, Spares
from exprism.analysis.workspace.workers.scheduling import turns
from exprism.analysis.workspace.workers.supervising import assist, supervise, wants_help

QUICK_SLOTS = 2
"""One large upload does not hold up the others."""
_SPARES = 3
"""For the first two jobs of an analysis, and a quick one beside them. To start a runner takes seconds."""
_IDLE_SECONDS = 0.2
_TIDY_SECONDS = 3600

log = logging.getLogger(__name__)


class Worker:
    """Runs jobs for as long as its `with` block lasts. Jobs cut short go back in the queue.

    `long` is False where a broker hands the long jobs to other workers, which then call `work` themselves.
    """

    def __init__(self, workspace: Workspace, *, quick: bool = True, long: bool = True) -> None:
        self.workspace = workspace
        self._name = files.new_id()
        self._stopping = threading.Event()
        self._spares = Spares(_SPARES if quick else 1)
        self._new_runner = partial(self._spares.take, workspace)
        self._running: list[Job] = []
        self._choosing = threading.Lock()
        self._threads: list[threading.Thread] = []
        self.repeat(partial(self._spares.refill, workspace), _IDLE_SECONDS)
        self.repeat(self._tidy, _TIDY_SECONDS)
        for _ in range(QUICK_SLOTS if quick else 0):
            self.repeat(partial(self.work, quick=True), 2 * POLL_SECONDS)
        for _ in range(workspace.config.jobs if long else 0):
            self.repeat(partial(self.work, quick=False), _IDLE_SECONDS)
        if long or not quick:
            self.repeat(partial(workspace.queue.beat, self._name), HEARTBEAT_SECONDS)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for thread in self._threads:
            thread.join()
        self._spares.end()
        self.workspace.queue.leave(self._name)

    def stop(self) -> None:
        self._stopping.set()

    def repeat(self, chore: Callable[[], object], seconds: float) -> None:
        """Have a thread do this from the start of the `with` block to its end, whatever goes wrong."""

        def loop() -> None:
            failing = False
            while not self._stopping.is_set():
                try:
                    chore()
                    failing = False
                except Exception:
                    if not failing:
                        log.exception("The worker met a fault, and will keep trying")
                    failing = True
                self._stopping.wait(max(seconds, failing))

        self._threads.append(threading.Thread(target=loop))

    def work(self, quick: bool) -> None:
        """Take jobs, or help with one, until there is none to take."""
        while not self._stopping.is_set():
            with self._next(quick) as (job, leads):
                if not job:
                    return
                store = self.workspace.store(job.owner)
                if not leads:
                    assist(store, job.key, self._new_runner, self._while_not_needed())
                elif not supervise(store, job.key, self._new_runner, lambda: not self._stopping.is_set()):
                    self._stopping.wait(POLL_SECONDS)

    @contextmanager
    def _next(self, quick: bool) -> Iterator[tuple[Job | None, bool]]:
        """A job waits until it fits in memory beside the others. None passes it, or it could starve."""
        with self._choosing:
            ready, spreading = turns(self.workspace, quick)
            ready = [job for job in ready if job.key not in {taken.key for taken in self._running}]
            job = next(iter(ready or spreading), None)
            held = sum(taken.memory for taken in self._running)
            if job and job.memory and held and held + job.memory > self.workspace.config.memory_gb * GB:
                job = None
            self._running += [job] if job else []
        try:
            yield job, bool(ready)
        finally:
            with self._choosing:
                if job:
                    self._running.remove(job)

    def _while_not_needed(self) -> Callable[[], bool]:
        """An assistant gives way to a job that no idle slot has taken in two seconds."""
        looked = none_waited = time.monotonic()

        def carry_on() -> bool:
            nonlocal looked, none_waited
            if time.monotonic() - looked > 0.5:
                looked = time.monotonic()
                none_waited = none_waited if turns(self.workspace, quick=False)[0] else looked
            return looked - none_waited < 2 and not self._stopping.is_set()

        return carry_on

    def _tidy(self) -> None:
        mend_records(self.workspace)
        for store in self.workspace.stores():
            tidy(store)


def run_now(
    store: Store, request: AnyRequest, progress: Progress = silent, assistants: int | None = None
) -> str:
    """The key of the finished job: run here and now, unless it is done or a worker is at it.

    A job that spreads gets this many `assistants`, or by default one for each other slot that memory allows.
    An interruption cancels the job, unless someone else had asked for it first.
    """
    with store.jobs.lock:
        asked_before = (earlier := store.jobs.find(store.key(request))) and earlier.state.unfinished
        job, config = store.submit(request), store.workspace.config
    store = store.workspace.store(job.owner)  # A lab's examples have an owner of their own.
    for need in filter(None, map(store.jobs.find, request.awaits())):
        if job.state.unfinished and need.state.unfinished:  # There may be no worker to do it.
            run_now(store, cast(AnyRequest, need.request), progress, assistants)
    key, new_runner, ended = job.key, partial(KEPT.take, store.workspace), threading.Event()
    if assistants is None:
        assistants = min(config.jobs, int(config.memory_gb * GB / max(job.memory, 1))) - 1

    def report() -> bool:
        progress(*store.jobs.progress(store.jobs.get(key)))
        return True

    def help_out() -> None:
        with suppress(Refusal, OSError):  # The lead meets the same, and says so.
            while not ended.wait(_IDLE_SECONDS):
                if wants_help(store, store.jobs.get(key)):
                    assist(store, key, new_runner, lambda: not ended.is_set())

    threads = [threading.Thread(target=help_out) for _ in range(assistants if request.spreads else 0)]
    try:
        for thread in threads:
            thread.start()
        while (job := store.jobs.get(key)).state.unfinished:
            if not supervise(store, key, new_runner, report):
                report()
                time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        if not asked_before:
            store.jobs.cancel(key)
        raise
    finally:
        ended.set()
        for thread in threads:
            thread.join()
    if job.state is not State.DONE:
        raise Refusal(job.error or "The job was cancelled.")
    return key
