"""Where Linux, macOS, Windows and network disks differ."""

import errno
import io
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar

import psutil

P = ParamSpec("P")
T = TypeVar("T")
WINDOWS = sys.platform == "win32"
FORKS = sys.platform == "linux"
"""Elsewhere a fork is unsafe or absent."""
PATIENCE_SECONDS = 5.0
_LOCAL_DISKS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}
_OPEN_FILES = 10240
"""The most that every macOS grants."""


def patiently(operation: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Windows and its shares refuse to move or delete a file that is open, or to open one that is moving.

    A page or a virus scanner has it only for a moment, so this tries again.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return operation(*args, **kwargs)
        except OSError as error:
            if not is_held(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def is_held(error: OSError) -> bool:
    """Whether the cause may be that a program has the file open."""
    return error.errno == errno.EBUSY or (WINDOWS and error.errno == errno.EACCES)


def disk_kind(path: Path) -> str:
    """Its file system, such as ext4 or nfs4."""
    mounts = [
        each for each in reversed(psutil.disk_partitions(all=True)) if path.is_relative_to(each.mountpoint)
    ]
    return max(mounts, key=lambda mount: len(mount.mountpoint)).fstype if mounts else "unknown"


def may_stay_mapped(path: Path) -> bool:
    """Windows cannot delete a mapped file. On a network disk another machine can, which kills its reader."""
    return not WINDOWS and disk_kind(path.resolve()) in _LOCAL_DISKS


@cache
def allow_more_open_files() -> None:
    """macOS starts a program with 256, and each connection and mapped array takes one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def print_in_utf8() -> None:
    """Into a file or a pipe, Windows would use a code page that lacks ρ, ≥ and most people's alphabets."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def listener(host: str, port: int) -> socket.socket:
    """Waitress's own would share a busy port on Windows, and requests would go to either server."""
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
