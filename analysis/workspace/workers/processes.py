"""The processes in which jobs run."""

import atexit
import json
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from exprism.analysis.config import CORES
from exprism.analysis.util.system import FORKS
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Job

_STATUS = re.compile(rb"status (-?\d+)$")
_SECONDS_BEFORE_FILL, _SECONDS_BEFORE_REFILL = 5.0, 2.0
"""Starting a spare at once would slow the first page, or the small job that has just begun."""


class Runner:
    """A process of `runner.py`, waiting to be told a job. Where it cannot fork, it does one and ends."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.keep: Callable[[Runner], None] | None = None
        """Takes it back after a job that ran to its end."""
        self._status: int | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "exprism.analysis.workspace.workers.runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=self._environment(),
            # In a group of its own, as Ctrl-C is for the worker, which then puts the job back in the queue.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _environment(self) -> dict[str, str]:
        return {
            "NUMBA_CACHE_DIR": str(self.workspace.cache.absolute() / "numba"),
            # Two jobs on a core each do far more than one job on two.
            "OMP_NUM_THREADS": str(max(CORES // self.workspace.config.jobs, 1)),
            **os.environ,
        }

    def give(self, job: Job, role: str = "lead") -> None:
        assert self.process.stdin
        self._status = None
        order = [str(self.workspace.home.absolute()), job.owner, job.key, role, self._environment()]
        with suppress(OSError):  # It has died, which `poll` will show.
            self.process.stdin.write(f"{json.dumps(order)}\n".encode())

    def poll(self) -> int | None:
        """The exit status of the job's process, once that has ended."""
        assert self.process.stdout
        if FORKS and self._status is None:
            watched = select.poll()
            watched.register(self.process.stdout)
            if watched.poll(0) and (said := _STATUS.search(self.process.stdout.readline())):
                self._status = int(said[1])
        return self.process.poll() if self._status is None else self._status

    def memory(self) -> int:
        """Of the job's process, without mapped files, which the system can drop."""
        with suppress(psutil.Error):
            own = psutil.Process(self.process.pid)
            sizes = (each.memory_info() for each in (own, *own.children()))
            return max(int(held.rss - getattr(held, "shared", 0)) for held in sizes)
        return 0

    def release(self) -> None:
        """After this its job is not running."""
        if self._status is None:
            self.end()
        (self.keep or Runner.end)(self)

    def end(self) -> None:
        assert self.process.stdout
        if self.process.stdout.closed:
            return
        with self.process:
            if FORKS:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()  # On Windows that is a launcher, whose interpreter dies a moment later.
            self.process.stdout.read()  # The job's process holds it open until it is gone.


class Spares:
    """Runners started ahead or kept from earlier jobs, so that a job does not wait for an interpreter."""

    def __init__(self, count: int) -> None:
        self._count, self._lent = count, 0
        self._ready: list[Runner] = []
        self._lock = threading.Lock()
        self._refill_at = time.monotonic() + _SECONDS_BEFORE_FILL

    def refill(self, workspace: Workspace) -> None:
        """One at a time. Those that are lent will be back, but one more is always ready."""
        with self._lock:
            lacking = self._count and len(self._ready) < max(self._count - self._lent, 1)
            if lacking and time.monotonic() > self._refill_at:
                self._ready.append(Runner(workspace))
                self._refill_at = time.monotonic() + _SECONDS_BEFORE_REFILL

    def take(self, workspace: Workspace) -> Runner:
        with self._lock:
            self._refill_at = time.monotonic() + _SECONDS_BEFORE_REFILL
            while self._ready and self._ready[0].process.poll() is not None:
                self._ready.pop(0).end()
            runner = self._ready.pop(0) if self._ready else Runner(workspace)
            runner.workspace, runner.keep = workspace, self._take_back
            self._lent += 1
        return runner

    def _take_back(self, runner: Runner) -> None:
        with self._lock:
            self._lent -= 1
            if runner.process.poll() is None:
                self._ready.insert(0, runner)  # The others may still be starting.
            else:
                runner.end()
            self._trim()

    def end(self) -> None:
        with self._lock:
            self._count = 0
            self._trim()

    def _trim(self) -> None:
        while len(self._ready) > self._count:
            self._ready.pop().end()


KEPT = Spares(1)
"""For a command or a script, whose jobs run one after another without a worker."""
atexit.register(KEPT.end)
