"""Writing and removing so that a crash leaves the old state or the new one, never half of either."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exprism.analysis.errors import NotFound

_ID = re.compile(r"[0-9a-f]{12,64}")


def new_id() -> str:
    return secrets.token_hex(6)


def digest(content: object) -> str:
    """An id for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:24]


def entry(parent: Path, entry_id: str, noun: str) -> Path:
    """The folder of an id that came from outside, and so could be anything."""
    if not (is_id(entry_id) and (parent / entry_id).is_dir()):
        raise missing(noun)
    return parent / entry_id


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def missing(noun: str) -> NotFound:
    """The same words whether it never was, is gone, or is another's."""
    return NotFound(f"There is no such {noun}. It may have been deleted, or not shared with you.")


def entry_ids(parent: Path) -> list[str]:
    return list(filter(_ID.fullmatch, os.listdir(parent)))  # noqa: PTH208 (every page asks, and paths are slow)


def scratch_path(target: Path) -> Path:
    """An unused name beside the target, which no listing of entries shows."""
    return target.with_name(f".scratch-{new_id()}")


def write_atomically(path: Path, content: str | bytes, private: bool = False) -> None:
    with replacing(path, private) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A file to fill, which takes the place of `path` unless that fails."""
    scratch = scratch_path(path)
    try:
        scratch.touch(0o600 if private else 0o666)
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A folder to fill and then `publish`. Whatever is not published is removed."""
    scratch = scratch_path(beside)
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def publish(scratch: Path, target: Path) -> None:
    flush_all(scratch)
    scratch.rename(target)


def flush_all(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            _flush(path)


def remove(folder: Path) -> None:
    shutil.rmtree(folder.rename(scratch_path(folder)))


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
