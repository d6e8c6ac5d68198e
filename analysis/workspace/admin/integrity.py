"""Opening everything that is stored, to see that it is whole, and repairing what is not."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from exprism.analysis.core import Cohort
from exprism.analysis.util import files
from exprism.analysis.workspace.housekeeping import mend_records
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Apply
from exprism.analysis.workspace.tasks.earlier import Retired


def broken_records(workspace: Workspace) -> list[str]:
    """Quick, as it opens no data."""
    paths = [ledger.path for ledger in workspace.ledgers if ledger.damaged]
    paths += [path for store in workspace.stores() for path in store.damage.records()]
    return [str(path.relative_to(workspace.home)) for path in paths]


def damage(store: Store) -> Iterator[str]:
    """A line for each upload, cohort, collection or result that is not whole. It quotes no data."""
    home = store.workspace.home
    yield from (f"{folder.relative_to(home)} {fault}" for folder, fault in _damaged(store))
    used = {upload for record in store.cohorts.own() for upload in record.uploads}
    used.update(
        u for j in store.jobs.own() if not isinstance(j.request, Retired) for u in j.request.uploads()
    )
    for upload in sorted(used.difference(store.uploads.ids())):
        yield f"{(store.uploads.folder / upload).relative_to(home)} is missing, until it is uploaded again"


def repair(workspace: Workspace) -> Iterator[str]:
    """Mends records from their copies, and sets aside what cannot be mended. It deletes nothing."""
    before = broken_records(workspace)
    mend_records(workspace)
    after = broken_records(workspace)
    yield from (f"{name} was mended from its copy." for name in before if name not in after)
    if (shares := workspace.shares.ledger).damaged:
        files.set_aside(shares.path, workspace.home)
        yield f"{shares.path.name} was set aside. Everything is private until its owner shares it again."
    for store in workspace.stores():
        for folder, _ in list(_damaged(store)):
            name = folder.relative_to(workspace.home)
            if folder.parent == store.jobs.folder and store.jobs.find(folder.name):
                store.jobs.set_result_aside(folder.name)
                yield f"The result of {name} was set aside. Retry, under Jobs, makes it again."
            else:
                files.set_aside(folder, store.folder)
                yield f"{name} was set aside, in its owner’s folder “{files.DAMAGED}”."
        store.jobs.restore_tickets()


def _damaged(store: Store) -> Iterator[tuple[Path, str]]:
    checks: dict[str, Callable[[Store, str], Any]] = {
        "uploads": _upload_is_whole,
        "cohorts": _cohort_is_whole,
        "collections": lambda store, name: store.collections.get(name) is not None,
        "jobs": _job_is_whole,
    }
    for part, check in checks.items():
        for entry in files.entry_ids(store.folder / part):
            folder = store.folder / part / entry
            if (fault := _fault(partial(check, store, entry))) and folder.exists():
                yield folder, fault


def _fault(check: Callable[[], Any]) -> str:
    try:
        return "" if check() else "has changed"
    except (PermissionError, MemoryError):  # The fault is this process's, so nothing may be set aside for it.
        raise
    except Exception as error:
        return f"does not open ({type(error).__name__})"


def _upload_is_whole(store: Store, upload: str) -> bool:
    source = store.uploads.source(upload)
    with source.path.open("rb") as file:
        return files.digest([source.name, hashlib.file_digest(file, "sha256").hexdigest()]) == upload


def _cohort_is_whole(store: Store, cohort_id: str) -> bool:
    record = store.cohorts.record(cohort_id)
    for edit in record.edits:
        store.cohorts.load_revision(cohort_id, edit.revision)
    return Cohort.load(store.cohorts.folder / cohort_id / "data").expression_hash == record.expression_hash


def _job_is_whole(store: Store, key: str) -> bool:
    if isinstance((job := store.jobs.get(key)).request, Retired) or job.state is not State.DONE:
        return True
    if isinstance(job.request, Apply) and not store.jobs.find(job.request.fit):
        return True  # Only its fit says what kind of result it has.
    return bool(job.request.result_kind(store.context).load(store.jobs.path(key) / "result"))
