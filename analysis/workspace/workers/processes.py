"""The processes in which jobs run."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

from exprism.analysis.config import CORES
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Job

_SECONDS_BEFORE_REFILL = 2.0
"""Starting a spare at once would slow the first page, or the small job that has just begun."""


class Runner:
    """A process of `runner.py`, waiting to be told its job."""

    def __init__(self, workspace: Workspace) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "exprism.analysis.workspace.workers.runner", str(workspace.home)],
            stdin=subprocess.PIPE,
            bufsize=0,
            env={
                "NUMBA_CACHE_DIR": str(workspace.cache / "numba"),
                # Two jobs on a core each do far more than one job on two.
                "OMP_NUM_THREADS": str(max(CORES // workspace.config.jobs, 1)),
                **os.environ,
            },
            process_group=0,  # Ctrl-C stops the worker, which then puts the job back in the queue.
        )

    def give(self, job: Job, role: str = "lead") -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{job.owner} {job.key} {role}\n".encode())

    def memory(self) -> int:
        """Without mapped files, which the system can drop."""
        with suppress(psutil.Error):
            held = psutil.Process(self.process.pid).memory_info()
            return int(held.rss - getattr(held, "shared", 0))
        return 0

    def end(self) -> None:
        with self.process:
            self.process.kill()


class Spares:
    """Runners started ahead, so that a small job does not wait for an interpreter."""

    def __init__(self, workspace: Workspace, count: int) -> None:
        self._workspace, self._count = workspace, count
        self._ready: list[Runner] = []
        self._lock = threading.Lock()
        self._refill_at = time.monotonic() + _SECONDS_BEFORE_REFILL

    def refill(self) -> None:
        with self._lock:
            if time.monotonic() > self._refill_at:
                self._ready += [Runner(self._workspace) for _ in range(self._count - len(self._ready))]

    def take(self) -> Runner:
        with self._lock:
            self._refill_at = time.monotonic() + _SECONDS_BEFORE_REFILL
            while self._ready:
                if (spare := self._ready.pop(0)).process.poll() is None:
                    return spare
                spare.end()
        return Runner(self._workspace)

    def end(self) -> None:
        with self._lock:
            self._count = 0
            while self._ready:
                self._ready.pop().end()
