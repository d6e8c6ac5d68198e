"""Records that cannot be read: mending them from their copies, and what has been set aside."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from exprism.analysis.util import files
from exprism.analysis.workspace.jobs.folder import parse_job
from exprism.analysis.workspace.storage.cohorts import parse_record

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store


def _records(store: "Store") -> Iterator[tuple[Path, Callable[[bytes], object]]]:
    for folder, name, parse in (
        (store.cohorts.folder, "record.json", parse_record),
        (store.jobs.folder, "job.json", parse_job),
    ):
        yield from ((folder / entry / name, parse) for entry in files.entry_ids(folder))


def damaged_records(store: "Store") -> list[Path]:
    """Whether or not their copies are sound."""
    found = [path for path, parse in _records(store) if not files.sound_content(path, parse)]
    return [path for path in found if path.parent.exists()]


def mend_records(store: "Store") -> None:
    with store.jobs.lock, store.cohorts.lock:
        for path, parse in _records(store):
            files.mend_record(path, parse)


def _aside(store: "Store") -> list[Path]:
    return list(store.folder.glob(f"{files.DAMAGED}/*"))


def _unreadable(store: "Store") -> list[Path]:
    return [
        path.parent
        for path, parse in _records(store)
        if not (files.sound_content(path, parse) or files.sound_content(files.copy_of(path), parse))
        and path.parent.exists()
    ]


def is_aside(store: "Store", cohort_id: str) -> bool:
    return any(path.name.startswith(f"cohorts-{cohort_id}") for path in _aside(store))


def count(store: "Store") -> int:
    """Of the items that take room and are in no list."""
    return len(_aside(store)) + len(_unreadable(store))


def delete(store: "Store") -> None:
    with store.jobs.lock, store.cohorts.lock:
        for folder in (*_aside(store), *_unreadable(store)):
            files.remove(folder)
    store.workspace.drop_orphans()
