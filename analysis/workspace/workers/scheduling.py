"""Whose turn it is."""

from collections import Counter

from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Job
from exprism.analysis.workspace.workers.supervising import is_blocked, wants_help


def turns(workspace: Workspace, quick: bool) -> tuple[list[Job], list[Job]]:
    """The jobs that could start now, in their order, and the running ones that an idle worker could help.

    First is the owner with the fewest running, then the one served longest ago, then the oldest job.
    """
    ready, running = list[Job](), list[Job]()
    for job in workspace.unfinished(quick):
        store = workspace.store(job.owner)
        if job.state is State.RUNNING and store.jobs.has_worker(job.key):
            running.append(job)
        elif not is_blocked(store, job):
            ready.append(job)
    held = Counter(job.owner for job in running)
    served = workspace.queue.last_served() if ready and not quick else {}
    ready.sort(key=lambda job: (held[job.owner], served.get(job.owner, 0)))
    return ready, [job for job in running if wants_help(workspace.store(job.owner), job)]
