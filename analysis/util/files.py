"""Writing and removing so that a crash leaves the old state or the new one, never half of either."""

import errno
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
from exprism.analysis.util.system import is_held, patiently

T = TypeVar("T")
_ID = re.compile(r"[0-9a-f]{12,64}")
UNREADABLE = (FileNotFoundError, ValueError, KeyError, EOFError)
"""What reading a damaged file raises."""
DAMAGED = "damaged"
"""An owner's folder for what was set aside."""
_IN_USE = "It cannot be deleted while a backup or another program has its files open. Try again after that."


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


def read(path: str | Path) -> bytes:
    """Of a file that another process may be replacing."""
    with patiently(lambda: open(path, "rb")) as file:  # noqa: PTH123 (paths are slow)
        return file.read()


def move(source: Path, target: Path) -> None:
    """A file takes the place of any that is there."""
    patiently(source.replace, target)


def delete(file: Path) -> None:
    patiently(file.unlink, missing_ok=True)


def copy_of(record: Path) -> Path:
    return record.with_suffix(".copy.json")


def write_record(path: Path, content: str | bytes, private: bool = False) -> None:
    """A JSON file without which other data would be lost, so with a copy. That is never the older one."""
    for each in (copy_of(path), path):
        write_atomically(each, content, private)


def read_record(path: str | Path, parse: Callable[[bytes], T], what: str) -> T:
    """From its copy, if `parse` raises a ValueError."""
    with suppress(ValueError):
        return parse(read(path))
    with suppress(ValueError, FileNotFoundError):
        return parse(read(copy_of(Path(path))))
    raise Damaged(what)


def sound_content(path: Path, parse: Callable[[bytes], object]) -> bytes | None:
    with suppress(ValueError, FileNotFoundError):
        parse(content := read(path))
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
    move(path, aside / "-".join([*path.relative_to(owner).parts, new_id()]))


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A file to fill, which takes the place of `path` unless that fails."""
    scratch = scratch_path(path)
    try:
        scratch.touch(0o600 if private else 0o666)
        yield scratch
        _flush(scratch)
        move(scratch, path)
    finally:
        delete(scratch)


@contextmanager
def exporting(path: Path) -> Iterator[IO[bytes]]:
    """For patients' data in a user's folder: what a kill leaves is in plain sight, and goes the next time."""
    partial = path.with_name(f"{path.name}.partial")
    with writing(path):
        delete(partial)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
            except BaseException:
                with suppress(OSError):  # On a full disk, closing fails as the writing did.
                    file.close()
                delete(partial)
                raise
            if not os.path.samestat(os.fstat(file.fileno()), partial.stat()):
                raise Refusal(f"Another command began to write {path} meanwhile.")
        move(partial, path)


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
    with single_use_lock(scratch.with_name(f"{scratch.name}.lock"), wait):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def single_use_lock(path: Path, wait: bool = True) -> Iterator[None]:
    """Under a name that is never used again, so its file can go once the lock is free."""
    held = FileLock(path).acquire(blocking=wait)
    try:
        with held:
            yield
    finally:
        with suppress(OSError):  # Whoever has it open now will delete it.
            path.unlink()


def publish(scratch: Path, target: Path) -> None:
    flush_all(scratch)
    move(scratch, target)


def flush_all(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            _flush(path)


def remove(folder: Path) -> None:
    with _claimed(scratch := scratch_path(folder), wait=True):
        try:
            move(folder, scratch)
        except OSError as error:
            if is_held(error):
                raise Refusal(_IN_USE) from None
            raise
        try:
            shutil.rmtree(scratch)
        except OSError as error:
            # NFS keeps an open file under another name until it is closed. `clear_abandoned` takes the rest.
            if not (is_held(error) or error.errno == errno.ENOTEMPTY):
                raise


def _flush(path: Path) -> None:
    with patiently(lambda: path.open("rb+")) as file:
        os.fsync(file.fileno())
