"""Whether an installation can do its work: quick checks for a monitor, and slower ones for its admin."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from exprism.analysis.errors import Refusal
from exprism.analysis.methods import METHODS
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.util import files, system
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.analysis.workspace.users.accounts import LOCAL_OWNER
from exprism.analysis.workspace.workers.broker import Broker
from exprism.analysis.workspace.workers.worker import run_now

KNOWN_ANSWERS = PRECOMPUTED / "known_answers.json"
_PASSING_DISKS = ("tmpfs", "ramfs", "overlay")


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def vital_signs(workspace: Workspace, broker: Broker | None) -> Iterator[Check]:
    try:
        files.write_atomically(workspace.cache / "writable", "yes")
        yield Check("folder", True, f"{workspace.home} can be written.")
    except OSError as error:
        yield Check("folder", False, f"{workspace.home} cannot be written: {error.strerror}.")
    free = space.free(workspace.home)
    yield Check("disk", free > 0, f"{space.size_text(free + space.RESERVE)} free.")
    if broker:
        answers = broker.answers()
        yield Check("broker", answers, "It answers." if answers else "It does not answer, so long jobs wait.")


def workers(workspace: Workspace) -> Check:
    count = len(workspace.queue.workers())
    return Check("workers", count > 0, f"{count} running.")


def privacy(workspace: Workspace) -> Check:
    if system.WINDOWS:  # Its access lists decide, and every mode reads as open.
        return Check(
            "privacy", True, "Not checked on Windows. See the data folder’s Properties, under Security."
        )
    open_to_others = [
        name for name in ("owners", "cache", "secret") if (workspace.home / name).stat().st_mode & 0o077
    ]
    remedy = f"Other accounts can read {', '.join(open_to_others)}. Run chmod go-rwx on each."
    return Check(
        "privacy", not open_to_others, remedy if open_to_others else "Only this account can read the data."
    )


def folder_checks(workspace: Workspace) -> Iterator[Check]:
    yield privacy(workspace)
    try:
        with FileLock(probe := workspace.cache / ".probe.lock"), FileLock(probe, blocking=False):
            yield Check("locks", False, "This file system ignores locks, so two workers could take one job.")
    except Timeout:
        yield Check("locks", True, "File locks hold.")
    yield lasting_disk(workspace)


def lasting_disk(workspace: Workspace) -> Check:
    if (kind := system.disk_kind(workspace.home)) in _PASSING_DISKS:
        return Check(
            "persistence", False, f"The data folder is on {kind}, which a restart or a new container wipes."
        )
    return Check("persistence", True, f"The data folder is on {kind}.")


def example_answers() -> dict[str, list[Any]]:
    """A sample of an example's portraits, and its outlier calls: from jobs in a workspace of their own."""
    with tempfile.TemporaryDirectory() as home:
        examples.install(store := Workspace(Path(home)).store(LOCAL_OWNER))
        record = store.cohorts.named("example-geuvadis")
        som, outliers = (
            store.jobs.result(run_now(store, Fit.of(METHODS[name], record)), METHODS[name].result)
            for name in ("som", "outliers")
        )
        return {
            "map": som.metagenes.ravel()[::97].astype(float).round(3).tolist(),
            "outliers": [f"{row}:{column}" for row, column in outliers.calls.index],
        }


def known_results() -> Iterator[Check]:
    try:
        known, here = json.loads(KNOWN_ANSWERS.read_bytes()), example_answers()
    except Refusal as refusal:
        yield Check("jobs", False, str(refusal))
        return
    r = np.corrcoef(known["map"], here["map"])[0, 1]
    yield Check("map", bool(r > 0.99), f"Trained again, the example’s portraits agree at r = {r:.4f}.")
    old, new = set(known["outliers"]), set(here["outliers"])
    same = len(old & new) / len(old | new)
    yield Check("outliers", same > 0.98, f"Called again, {same:.0%} of the example’s calls are the same.")
