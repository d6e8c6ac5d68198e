"""From the name of a TCGA study to a frozen reference: download, keep its tumours, fit, freeze.

A job only reads, and which fits a cohort needs is known only once it is there. So an empty file says that its
owner wants the reference, and `advance` takes whichever step the workspace shows to be next.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from exprism.analysis.core.specimens import specimens
from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Reading, tcga
from exprism.analysis.readers.restating import restated
from exprism.analysis.util import files
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Step, analysis_of
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import AnyRequest, Download, Job
from exprism.analysis.workspace.tasks.request import TableRequest

ADVANCE_SECONDS = 1
_WANTED = ".wanted-"


def name_of(study: str) -> str:
    """That of its cohort and of its reference."""
    return f"{study} tumours"


def start(store: Store, study: str) -> None:
    """It repeats nothing that is done or under way, and tries again what has stopped."""
    study = tcga.checked_study(study)
    with _lock(store):
        frozen = _reference(store, study)
        if frozen and _has_stopped(frozen):
            store.delete_job(frozen.key)
        elif frozen:
            return
        if record := cohort_of(store, study):
            for request in _models(store, record):
                store.submit(request)
        else:
            store.cohorts.free_name(name_of(study))
            store.submit(Download.of(study))
        _mark(store, study).touch()


def stop(store: Store, study: str) -> None:
    """What is finished stays, for a later start."""
    with _lock(store):
        files.delete(_mark(store, study))
        record = cohort_of(store, study)
        fits = [store.jobs.find(store.key(each)) for each in _models(store, record)] if record else []
        for job in filter(None, [*fits, _reference(store, study)]):
            store.jobs.cancel(job.key)
        if (download := _download(store, study)) and download.state is not State.DONE:
            store.delete_job(download.key)


def advance(store: Store, study: str) -> Job | None:
    """The finished reference, or the job that it waits for or has stopped at. None if it is not wanted."""
    with _lock(store):
        mark, job = _mark(store, study), _reference(store, study)
        if not mark.exists():
            return job if job and not _has_stopped(job) else None
        job = job or _next_job(store, study)
        if not job or job.state is State.DONE:
            files.delete(mark)
        return job


def advance_all(workspace: Workspace) -> None:
    for mark in workspace.owners.glob(f"[!.]*/{_WANTED}*"):
        with suppress(Refusal):  # The page meets the same, and says so.
            advance(workspace.store(mark.parent.name), mark.name.removeprefix(_WANTED))


def cohort_of(store: Store, study: str) -> CohortRecord | None:
    """Not one of other files that happens to have its name."""
    for record in store.cohorts.own():
        if record.name == name_of(study) and any(f.name.startswith(study) for f in record.receipt.files):
            return record
    return None


def _next_job(store: Store, study: str) -> Job | None:
    """None once the user has deleted the download or the cohort: nothing is fetched again unasked."""
    if not (record := cohort_of(store, study)):
        if not (download := _download(store, study)) or download.state is not State.DONE:
            return download
        record = _keep_tumours(store, study, store.jobs.result(download.key, Reading))
        store.delete_job(download.key)
    jobs = [store.ensure(request) for request in _models(store, record)]
    # Those that the user has started meanwhile would be frozen too.
    if unfinished := [step.job for step in _steps(store, record) if step.job and step.job.state.unfinished]:
        return min(unfinished, key=lambda job: job.state is not State.RUNNING)
    try:
        return store.submit(references.next_version(analysis_of(store, record), name_of(study)))
    except Refusal:
        if stopped := next(filter(_has_stopped, jobs), None):
            return stopped
        raise


def _keep_tumours(store: Store, study: str, reading: Reading) -> CohortRecord:
    """Adjacent normal tissue would widen every range that a new tumour is judged by."""
    normal = specimens(reading.cohort.samples)["normal"].to_numpy()
    tumours = reading.cohort.select(np.flatnonzero(~normal))
    lineage = [f"Excluded the {normal.sum():,} normal samples of {study}."] if normal.any() else []
    return store.cohorts.add(name_of(study), tumours, restated(reading.receipt, tumours), lineage=lineage)


def _models(store: Store, record: CohortRecord) -> list[AnyRequest]:
    """None that is about groups: nobody has said which of TCGA's many clinical variables matters."""
    requests = filter(None, (step.request for step in _steps(store, record)))
    return [request for request in requests if not (isinstance(request, TableRequest) and request.grouping)]


def _steps(store: Store, record: CohortRecord) -> list[Step]:
    return [step for step in analysis_of(store, record).steps.values() if step.name in references.FROZEN]


def _download(store: Store, study: str) -> Job | None:
    return store.jobs.find(store.key(Download(expression=(study,))))


def _reference(store: Store, study: str) -> Job | None:
    """The latest version, at best one that has not stopped."""
    return min(references.references(store, name_of(study)), key=_has_stopped, default=None)


def _has_stopped(job: Job) -> bool:
    return job.state in (State.FAILED, State.CANCELLED)


def _mark(store: Store, study: str) -> Path:
    if study not in tcga.STUDIES:
        raise Refusal("There is no such study.")
    return store.folder / f"{_WANTED}{study}"


def _lock(store: Store) -> FileLock:
    return FileLock(store.folder / ".studies.lock")
