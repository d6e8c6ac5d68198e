"""The CPU time of each of the examples' results, which decides whether it is shipped.

Each is made as on a new installation: in a fresh process, on one thread, with nothing compiled yet.
A shipped one is stopped once it has taken twice the limit.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from common import report

from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.workers.processes import KEPT
from exprism.analysis.workspace.workers.worker import run_now

LIMIT_SECONDS = 10


def stop_when_slow(done: float, step: str) -> None:
    with suppress(psutil.Error):
        children = psutil.Process().children(recursive=True)
        if sum(sum(child.cpu_times()[:2]) for child in children) > 2 * LIMIT_SECONDS:
            raise KeyboardInterrupt


def main(home: Path) -> None:
    KEPT.end()  # A process’s time is counted only once it has ended.
    examples.install(store := Workspace(home).store())
    for record in store.cohorts.own():
        for run, request, archive in examples.requests(store, record):
            store.jobs.remove(key := store.key(request))
            os.environ.update(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=home), OMP_NUM_THREADS="1")
            start, over = sum(os.times()[2:4]), ""
            try:
                run_now(store, request, stop_when_slow if run.shipped else lambda *_: None, assistants=0)
            except KeyboardInterrupt:
                over = "over "
                store.jobs.remove(key)
                store.jobs.add(key, request, run.name, result=archive)
            seconds = sum(os.times()[2:4]) - start
            what = " ".join(map(str, [record.example, run.name, *run.settings.values()]))
            report(what, f"{over}{seconds:.1f} s" + ("; shipped" if run.shipped else ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
