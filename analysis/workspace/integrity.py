"""Opening everything that a store holds, to see that it is whole."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from exprism.analysis import files
from exprism.analysis.cohort import Cohort
from exprism.analysis.method import Result
from exprism.analysis.workspace.fitting import Apply, Fit, Follow
from exprism.analysis.workspace.jobs import Job, State
from exprism.analysis.workspace.retired import Retired
from exprism.analysis.workspace.store import Store


def damage(store: Store) -> Iterator[str]:
    """A line for each upload, cohort, collection or result that is not. It quotes no data."""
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
                yield f"{folder.relative_to(store.workspace.home)} {fault}"


def _fault(check: Callable[[], Any]) -> str:
    try:
        return "" if check() else "has changed"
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
    for upload in record.uploads:
        store.uploads.source(upload)
    return Cohort.load(store.cohorts.folder / cohort_id / "data").expression_hash == record.expression_hash


def _job_is_whole(store: Store, key: str) -> bool:
    if isinstance((job := store.jobs.get(key)).request, Retired):
        return True
    for upload in job.request.uploads():
        store.uploads.source(upload)
    return job.state is not State.DONE or bool(result_kind(store, job).load(store.jobs.path(key) / "result"))


def result_kind(store: Store, job: Job) -> type[Result]:
    request, maker = job.request, job.request.run
    if isinstance(request, Fit | Follow):
        return request.work.result
    if isinstance(request, Apply):
        maker = store.jobs.get(request.fit).request_as(Fit).work.result.apply
    kind: type[Result] = maker.__annotations__["return"]
    return kind
