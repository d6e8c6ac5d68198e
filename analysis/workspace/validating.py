"""What a validation needs of the workspace: the discovery's models, and the cohort behind them."""

from collections.abc import Collection
from typing import Any

from exprism.analysis.core import Cohort
from exprism.analysis.method import Method
from exprism.analysis.method.work import S
from exprism.analysis.reference import Label
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit, Freeze
from exprism.analysis.workspace.tasks.reports import fingerprint


def models_of(store: Store, record: CohortRecord, fits: dict[str, str]) -> Freeze:
    """These runs as they stand, by their steps."""
    label = Label(name=record.name, version=0, fingerprint=fingerprint(store.context, record.id, fits, ()))
    return Freeze(
        cohort=record.id, label=label, source=record.id, revision=record.revision, fits=fits, signatures=()
    )


def source_of(store: Store, reference: str) -> CohortRecord | None:
    """The cohort that the owner froze it from, unless that is gone. Another's reference has none."""
    job = store.jobs.find(reference)
    return store.cohorts.find(job.request.source) if job and isinstance(job.request, Freeze) else None


def cohorts_with(store: Store, hashes: Collection[str]) -> list[Cohort]:
    """Those that are still here, of the cohorts that a list of genes was picked from."""
    records = {each.expression_hash: each for each in store.cohorts.all()} if hashes else {}
    return [store.cohorts.load(records[each].id) for each in hashes if each in records]


def newest_settings(store: Store, record: CohortRecord | None, method: Method[S, Any]) -> S | None:
    """Those of its newest run that is finished and current."""
    runs = store.fits(record.id, method) if record else []
    done = (job.request_as(Fit).parsed for job in runs if job.state is State.DONE and store.is_current(job))
    return next(done, None)
