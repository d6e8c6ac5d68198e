"""Disk space: each owner's quota, and making room by removing only what can be computed or fetched again."""

import errno
import math
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.util import files
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store, Workspace

RESERVE = 200 * 2**20
"""Left free, so that jobs can still be marked as failed, and things deleted."""
USUAL_QUOTA_GB = 50
DISK_FULL = (
    "The disk that holds Exprism’s data is full. Nothing that was stored is lost. Delete cohorts that you no "
    "longer need, or ask the admin for room, and then try again."
)


def size_text(size: float) -> str:
    return f"{size / GB:,.1f} GB" if size >= GB else f"{size / 2**20:,.0f} MB"


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def free(workspace: "Workspace") -> int:
    """Beyond the reserve."""
    return shutil.disk_usage(workspace.home).free - RESERVE


def used(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def quota(store: "Store") -> float:
    usual = math.inf if store.owner == store.workspace.local_owner else USUAL_QUOTA_GB
    return math.inf if store.owner == EXAMPLES_OWNER else GB * (store.workspace.config.quota_gb or usual)


def make_room(store: "Store", needed: int = 0) -> None:
    """Refuses if the owner may not, or the disk cannot, take this many more bytes."""
    if (most := quota(store)) < math.inf:
        short = _evict(lambda: used(store.folder) + needed - most, lambda: _idle_checkpoints([store]))
        if short > 0:
            raise Refusal(
                f"You have {size_text(used(store.folder))} stored, and this would pass your quota of "
                f"{size_text(most)}. Delete cohorts or results that you no longer need, or ask the admin "
                "for more."
            )
    if not clear_disk(store.workspace, needed):
        raise Refusal(DISK_FULL)


def clear_disk(workspace: "Workspace", needed: int = 0) -> bool:
    """Whether there is room, after evicting what it takes."""

    def spare() -> list[Path]:
        downloading = any(job.request.kind == "xena" for job in workspace.unfinished(quick=False))
        downloads = [] if downloading else list(workspace.cache.glob("xena/[!.]*"))
        return _idle_checkpoints(workspace.stores()) + downloads

    return _evict(lambda: needed - free(workspace), spare) <= 0


def _evict(shortfall: Callable[[], float], spare: Callable[[], list[Path]]) -> float:
    """The oldest first, and none if all of them would not be enough. Gives what is still short."""
    if (short := shortfall()) <= 0:
        return short
    with suppress(FileNotFoundError):  # Another process is evicting too.
        folders = sorted(spare(), key=lambda folder: folder.stat().st_mtime)
        for folder in folders if sum(map(used, folders)) >= short else ():
            files.remove(folder)
            if shortfall() <= 0:
                break
    return shortfall()


def _idle_checkpoints(stores: list["Store"]) -> list[Path]:
    unfinished = (
        [job for quick in (True, False) for job in stores[0].workspace.unfinished(quick)] if stores else []
    )
    busy = {getattr(job.request, "source", job.request.cohort) for job in unfinished}
    return [
        folder
        for store in stores
        for folder, cohort in store.checkpoints_in_use().items()
        if cohort not in busy and folder.exists()
    ]
