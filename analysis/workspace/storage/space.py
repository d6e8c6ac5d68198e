"""Disk space, and making room by removing only what can be computed or fetched again."""

import errno
import math
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.util import files

RESERVE = 200 * 2**20
"""Left free, so that jobs can still be marked as failed, and things deleted."""
DISK_FULL = (
    "The disk that holds Exprism’s data is full. Nothing that was stored is lost. Delete cohorts that you no "
    "longer need, or ask the admin for room, and then try again."
)


def size_text(size: float) -> str:
    return f"{size / GB:,.1f} GB" if size >= GB else f"{size / 2**20:,.0f} MB"


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def free(folder: Path) -> int:
    """Beyond the reserve."""
    return shutil.disk_usage(folder).free - RESERVE


def used(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def keep_to_quota(folder: Path, quota: float, needed: int, evictable: Callable[[], list[Path]]) -> None:
    if quota < math.inf and evict(lambda: used(folder) + needed - quota, evictable) > 0:
        raise Refusal(
            f"You have {size_text(used(folder))} stored, and this would pass your quota of "
            f"{size_text(quota)}. Delete cohorts or results that you no longer need, or ask the admin "
            "for more."
        )


def evict(shortfall: Callable[[], float], evictable: Callable[[], list[Path]]) -> float:
    """The oldest first, and none if all of them would not be enough. Gives what is still short."""
    if (short := shortfall()) <= 0:
        return short
    with suppress(FileNotFoundError):  # Another process is evicting too.
        folders = sorted(evictable(), key=lambda folder: folder.stat().st_mtime)
        for folder in folders if sum(map(used, folders)) >= short else ():
            files.remove(folder)
            if shortfall() <= 0:
                break
    return shortfall()
