"""Running every step of an analysis here and now, for a command or a notebook."""

import threading
from concurrent.futures import ThreadPoolExecutor

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.workspace.analysing import Analysis, Step
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit
from exprism.analysis.workspace.workers.worker import run_now


def run_everything(
    store: Store, cohort: str, progress: Progress = silent, all_methods: bool = False
) -> dict[str, str]:
    """Here and now. A step that fails leaves the others to go on. Gives the reason of each such step."""
    taken: set[str] = set()
    failures: dict[str, str] = {}
    lock, stopped = threading.Lock(), threading.Event()

    def planned() -> list[Step]:
        return Analysis(store, store.cohorts.record(cohort), all_methods=all_methods).planned

    def take() -> Step | None:
        # Planned afresh each time, as what follows from a step depends on how it ended.
        steps = [step for step in planned() if step.request]
        ready = [
            step for step in steps if step.name not in taken and not step.done and _can_start(store, step)
        ]
        if stopped.is_set() or not ready:
            return None
        step = max(ready, key=lambda step: step.seconds)
        taken.add(step.name)
        progress(sum(s.seconds for s in steps if s.done) / sum(s.seconds for s in steps), step.title)
        return step

    def watch(done: float, step: str) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt  # Only the main thread gets the real one.

    def slot(_: int) -> None:
        """The slowest steps go first, which leaves the quick ones to make the slots end together."""
        while True:
            with lock:
                if not ((step := take()) and step.request):
                    return
            try:
                run_now(store, step.request, progress=watch, assistants=0)
            except Refusal as refusal:
                failures[step.name] = str(refusal)

    config = store.workspace.config
    fits = [step.request for step in planned() if isinstance(step.request, Fit)]
    largest = sorted(fit.memory(store.context) for fit in fits)[-2:]
    slots = 2 if config.jobs > 1 and sum(largest) <= config.memory_gb * GB else 1
    with ThreadPoolExecutor(slots) as pool:
        try:
            list(pool.map(slot, range(slots)))
        except KeyboardInterrupt:
            stopped.set()
            raise
    return failures


def _can_start(store: Store, step: Step) -> bool:
    needed = map(store.jobs.find, step.request.needs() if step.request else ())
    return all(job and job.state is State.DONE for job in needed)
