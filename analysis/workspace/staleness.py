"""Whether a result is still what asking again would give, why not, and asking again."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from exprism.analysis.errors import Refusal
from exprism.analysis.util.snapshot import snapshot
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import AnyRequest, Job
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.registry import parse_request, with_ids
from exprism.analysis.workspace.tasks.request import TableRequest

EDITED = "The sample table, the design or the normalisation has been changed since."


class Cause(NamedTuple):
    """A job whose own input or method has changed. All that was made from it is outdated with it."""

    job: Job
    reason: str


@snapshot()
def causes(context: Context, job: Job) -> list[Cause]:
    """None for a result that is current."""
    inherited = [cause for need in _needs(context, job) for cause in causes(context, need)]
    if inherited or not (reason := own_reason(context, job)):
        return list({cause.job.key: cause for cause in inherited}.values())
    return [Cause(job, reason)]


def caution(found: Iterable[Cause]) -> str:
    """In a sentence or two, for whatever shows or holds those results."""
    titles: dict[str, dict[str, None]] = {}
    for job, reason in found:
        titles.setdefault(reason, {})[job.title] = None
    return " ".join(f"Outdated: {listed(names, 12)}. {reason}" for reason, names in titles.items())


@snapshot()
def own_reason(context: Context, job: Job) -> str:
    request = job.request
    record = context.find_record(request.cohort) if request.cohort else None
    if request.cohort and not record:
        return ""
    # A cohort's readers no longer see those of its owner's results that an edit has outdated.
    hidden = record and record.owner != context.owner and not all(map(context.find_job, request.needs()))
    if hidden or not _carried_over(context, job):
        return EDITED
    try:
        rekeyed = request.if_rekeyed and request.today(context)[0].key(context) != job.key
    except Refusal:
        rekeyed = True
    return request.if_rekeyed if rekeyed else ""


def fits_todays_table(context: Context, job: Job) -> bool:
    return bool(_carried_over(context, job)) and all(
        fits_todays_table(context, j) for j in _needs(context, job)
    )


def with_todays_names(context: Context, job: Job) -> tuple[Job, dict[str, str]]:
    """Those of its groups, where they are all that has changed in its input; or those of its findings."""
    named = job.state is State.DONE and isinstance(job.request, TableRequest) and job.request.grouping
    if named and (carried := _carried_over(context, job)) and carried[1]:
        return job.model_copy(update={"request": carried[0]}), carried[1]
    return job, job.request.renames(context)


def _needs(context: Context, job: Job) -> list[Job]:
    return list(filter(None, map(context.find_job, sorted(job.request.needs()))))


def _carried_over(context: Context, job: Job) -> tuple[AnyRequest, dict[str, str]] | None:
    """The request on today's sample table with the new names of its groups, unless its input differs."""
    request = job.request
    if isinstance(request, TableRequest):
        record = context.find_record(request.cohort)
        if record and record.revision != request.revision:
            return _compare(context, request.model_dump_json(), record.revision)
    return request, {}  # type: ignore[return-value]


@lru_cache(maxsize=4096)
def _compare(context: Context, text: str, revision: str | None) -> tuple[AnyRequest, dict[str, str]] | None:
    """Kept for each of today's revisions, as every list of jobs asks."""
    then = parse_request(text)
    assert isinstance(then, TableRequest)
    try:
        now, names = then.on_todays_table(context)
        return (now, names) if now.key(context) == then.key(context) else None
    except (Refusal, FileNotFoundError):
        return None


def can_run_again(context: Context, job: Job) -> bool:
    """Not if its groups, or what it was made from, are no longer there."""
    try:
        job.request.check(context)
        for need in job.request.needs() if job.request.cohort else ():
            context.job(need)
        job.request.today(context)[0].key(context)
    except Refusal:
        return False
    return all(can_run_again(context, need) for need in _needs(context, job) if causes(context, need))


def run_again(context: Context, jobs: Iterable[Job], submit: Callable[[AnyRequest], Job]) -> dict[str, str]:
    """Queue today's version of each that is outdated, after what it needs. Gives the new keys by the old."""
    keys: dict[str, str] = {}

    def renew(job: Job) -> None:
        if job.key not in keys and causes(context, job):
            for need in _needs(context, job):
                renew(need)
            keys[job.key] = submit(with_ids(job.request, keys).today(context)[0]).key

    for job in jobs:
        renew(job)
    return keys
