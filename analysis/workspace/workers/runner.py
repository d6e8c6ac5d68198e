"""The process that forks a fresh one for each job, and itself never sees anyone's data.

It starts before a job is known and loads what most jobs need, so a small job takes a fraction of a second.
The worker names each job on standard input, and reads its exit status from standard output. When the input
closes the worker is gone, and both processes end.
"""

import gc
import io
import json
import os
import sys
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import pandas as pd
import psutil

from exprism.analysis.core.stored import prepare_classes
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.atlas import profiles
from exprism.analysis.genes.vocabulary import terms
from exprism.analysis.util import faults, files, os_errors
from exprism.analysis.util.deferred import stats
from exprism.analysis.util.system import FORKS
from exprism.analysis.workspace.storage.space import DISK_FULL, is_full_disk
from exprism.analysis.workspace.store import Store, Workspace

_PROGRESS_SECONDS = 0.2


def run(store: Store, key: str) -> None:
    """Leave `result/` in the job's folder, or `error.txt` with the cause."""
    folder, reported, last_step = store.jobs.path(key), 0.0, ""

    def progress(done: float, step: str) -> None:
        nonlocal reported, last_step
        if step != last_step or time.monotonic() - reported > _PROGRESS_SECONDS:
            reported, last_step = time.monotonic(), step
            store.jobs.report_progress(key, done, step)

    try:
        request = store.jobs.get(key).request
        _give_way(request.quick)
        with files.scratch_folder(folder / "temporary") as temporary:
            tempfile.tempdir = str(temporary)  # Unpacked data stay in the workspace, and go with the job.
            result = request.run(store.context, progress)
            with files.scratch_folder(folder / "result") as scratch:
                result.save(scratch)
                files.publish(scratch, folder / "result")
    except Refusal as refusal:
        files.write_atomically(folder / "error.txt", str(refusal))
    except Exception as error:
        if is_full_disk(error):
            return files.write_atomically(folder / "error.txt", DISK_FULL)
        files.write_atomically(folder / "traceback.txt", faults.where(error))
        detail = os_errors.cause(error) if isinstance(error, OSError) and error.errno else error
        files.write_atomically(folder / "error.txt", f"Unexpected {type(error).__name__}: {detail}")


def _give_way(quick: bool) -> None:
    """To pages and to quick jobs, for which someone is waiting."""
    if not quick:
        with suppress(psutil.AccessDenied):  # It was started with a lower priority still.
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))


def _end_with_the_worker(orders: int) -> None:
    os.read(orders, 1)
    os._exit(1)


def _warm_up() -> None:
    """Pay for the gene table and for each library's first call while nobody is waiting."""
    pd.read_parquet(io.BytesIO(annotate(["TP53"]).to_parquet()))
    stats.load()
    terms()
    profiles()
    prepare_classes()


def _obey(order: str) -> NoReturn:
    orders = os.dup(sys.stdin.fileno())
    os.dup(sys.stdout.fileno())  # The worker knows that this process is gone when that pipe closes.
    # A library's warning can name a sample, and would reach the log. And on Windows, loading a numerical
    # library hangs for as long as a thread is reading standard input.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream.fileno())
    threading.Thread(target=_end_with_the_worker, args=(orders,), daemon=True).start()
    home, owner, key, role, environment = json.loads(order)
    os.environ.clear()
    os.environ.update(environment)
    store = Workspace(Path(home)).store(owner)
    if role == "assist":
        _give_way(quick=False)
        store.jobs.get(key).request.assist(store.context)
    else:
        run(store, key)
    os._exit(0)  # An orderly shutdown of the interpreter would take longer than a small job.


def main() -> None:
    _warm_up()
    gc.freeze()  # Or a fork's first collection would copy every page.
    # The only other threads are the idle pools of Arrow and OpenBLAS, which renew themselves in a fork.
    warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
    status = 0
    while order := sys.stdin.readline():
        if not FORKS or not (child := os.fork()):
            try:
                _obey(order)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), b"status %d\n" % status)
    os._exit(status)


if __name__ == "__main__":
    main()
