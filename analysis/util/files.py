"""Writing and removing so that a crash leaves the old state or the new one, never half of either."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from filelock import FileLock, Timeout

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util.os_errors import writing

T = TypeVar("T")
_ID = re.compile(r"[0-9a-f]{12,64}")
UNREADABLE = (FileNotFoundError, ValueError, KeyError, EOFError)
"""What reading a damaged file raises."""
DAMAGED = "damaged"
"""An owner's folder for what was set aside."""


class Damaged(NotFound):
    """It is stored but cannot be read. Lists pass over it, so that it takes nothing else down."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is damaged. Ask the admin to run “exprism doctor --repair”.")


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


def copy_of(record: Path) -> Path:
    return record.with_suffix(".copy.json")


def write_record(path: Path, content: str | bytes, private: bool = False) -> None:
    """A JSON file without which other data would be lost, so with a copy. That is never the older one."""
    for each in (copy_of(path), path):
        write_atomically(each, content, private)


def read_record(path: str | Path, parse: Callable[[bytes], T], what: str) -> T:
    """From its copy, if `parse` raises a ValueError."""
    with suppress(ValueError), open(path, "rb") as file:  # noqa: PTH123 (every page asks, and paths are slow)
        return parse(file.read())
    with suppress(ValueError, FileNotFoundError):
        return parse(copy_of(Path(path)).read_bytes())
    raise Damaged(what)


def sound_content(path: Path, parse: Callable[[bytes], object]) -> bytes | None:
    with suppress(ValueError, FileNotFoundError):
        parse(content := path.read_bytes())
        return content
    return None


def mend_record(path: Path, parse: Callable[[bytes], object]) -> None:
    """Make a record and its copy the same, if either is sound. Call it holding the record's lock."""
    found = {each: sound_content(each, parse) for each in (path, copy_of(path))}
    if content := found[path] or found[copy_of(path)]:
        for each in (each for each, held in found.items() if held != content):
            write_atomically(each, content, private=True)


def set_aside(path: Path, owner: Path) -> None:
    """Out of the way but not deleted, as someone may yet get something out of it."""
    (aside := owner / DAMAGED).mkdir(mode=0o700, exist_ok=True)
    path.rename(aside / "-".join([*path.relative_to(owner).parts, new_id()]))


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
def exporting(path: Path) -> Iterator[IO[bytes]]:
    """For patients' data in a user's folder: what a kill leaves is in plain sight, and goes the next time."""
    partial = path.with_name(f"{path.name}.partial")
    with writing(path):
        partial.unlink(missing_ok=True)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
            except BaseException:
                partial.unlink(missing_ok=True)
                raise
            if not os.path.samestat(os.fstat(file.fileno()), partial.stat()):
                raise Refusal(f"Another command began to write {path} meanwhile.")
        partial.replace(path)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A folder to fill and then `publish`. Whatever is not published is removed."""
    with _claimed(scratch := scratch_path(beside), wait=True):
        scratch.mkdir()
        yield scratch


def clear_abandoned(folder: Path, depth: int = 1) -> None:
    """Remove the scratch folders of processes that were killed."""
    for level in range(depth):
        with suppress(FileNotFoundError):  # Another process may be removing a folder.
            for scratch in list(folder.glob("[!.]*/" * level + ".scratch-*/")):
                with suppress(Timeout), _claimed(scratch, wait=False):
                    pass


@contextmanager
def _claimed(scratch: Path, wait: bool) -> Iterator[None]:
    """The folder goes at the end. The system frees its lock if this process dies first."""
    with FileLock(lock := scratch.with_name(f"{scratch.name}.lock"), blocking=wait):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.unlink(missing_ok=True)


def publish(scratch: Path, target: Path) -> None:
    flush_all(scratch)
    scratch.rename(target)


def flush_all(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            _flush(path)


def remove(folder: Path) -> None:
    with _claimed(scratch := scratch_path(folder), wait=True):
        shutil.rmtree(folder.rename(scratch))


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
