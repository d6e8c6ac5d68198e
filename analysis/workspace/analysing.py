"""Analysing everything: which jobs that means for a cohort, and how far they have come."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from exprism.analysis.config import GB
from exprism.analysis.core import variables
from exprism.analysis.core.describing import main_grouping
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.method import FollowUp, Method, Progress, silent
from exprism.analysis.outliers import OUTLIERS, PLANTED
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.ranking import RANKING
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import SOM
from exprism.analysis.stats.two_groups import contrast_masks, usual_contrast
from exprism.analysis.summary.components import TITLES
from exprism.analysis.summary.fits import Fits
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.sweep import COVERAGE, SWEEP, TRAIT
from exprism.analysis.workspace.admission import fitting_memory
from exprism.analysis.workspace.jobs.folder import Job, State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks.fitting import Fit, Follow
from exprism.analysis.workspace.tasks.registry import AnyRequest, FitClassifier
from exprism.analysis.workspace.tasks.reports import Agree, load_fits
from exprism.analysis.workspace.tasks.request import Request
from exprism.analysis.workspace.workers.worker import run_now

_FOLLOW_UP_SECONDS = 6
_FIXED: dict[str, dict[str, Any]] = {OUTLIERS.name: {"method": "ridge"}}
_PLANNED: deque[tuple["Analysis", object]] = deque(maxlen=8)


@dataclass(frozen=True)
class Step:
    name: str
    """Its field in `Fits`."""
    title: str
    request: AnyRequest | None = None
    job: Job | None = None
    seconds: float = 0
    obstacle: str = ""
    """Why it has no request."""
    earlier: Job | None = None
    """Its result by an earlier version of Exprism, which stands in until it is run again."""

    @property
    def shown(self) -> Job | None:
        return self.job if self.done else self.earlier

    @property
    def outdated(self) -> bool:
        return bool(self.earlier) and not self.done

    @property
    def done(self) -> bool:
        return bool(self.job and self.job.state is State.DONE)

    @property
    def failed(self) -> bool:
        return bool(self.job and self.job.state is State.FAILED)


class Analysis:
    """A method's step is the run that was chosen, else the cohort's newest, else one with the usual settings.

    `chosen` holds keys of runs, and of a classifier. A chosen run that is outdated gives only its settings.
    """

    def __init__(self, store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> None:
        self.store, self.record, self.cohort = store, record, store.cohorts.load(record.id)
        self._jobs = [job for job in store.jobs.all() if job.request.cohort == record.id]
        self.chosen, self._chosen = chosen, [job.request for job in self._jobs if job.key in chosen]
        self._fits = [job for job in self._jobs if isinstance(job.request, Fit)]
        rank = self._fit(RANKING, self._contrast)
        sides = (
            {name: rank.request.settings[name] for name in ("by", "case", "control")}
            if isinstance(rank.request, Fit)
            else None
        )
        methods = [
            self._fit(OVERVIEW),
            self._fit(SOM),
            self._fit(SUPERSETS),
            self._fit(SWEEP),
            self._fit(OUTLIERS, **_FIXED[OUTLIERS.name]),
            self._fit(DIFFERENTIAL, lambda: sides or self._contrast()),
            rank,
        ]
        self.steps: dict[str, Step] = {}
        """Quickest first, each method followed by what builds on it."""
        for step in sorted(methods, key=lambda step: step.seconds):
            self.steps |= {each.name: each for each in (step, *self._follow_ups(step))}
        if len(parts := {name: key for name in TITLES if (key := self._key(self.steps[name]))}) > 1:
            self.steps["agreement"] = self._step("agreement", Agree(cohort=record.id, fits=parts))
        if any(step.earlier for step in methods):
            self._find_earlier_follow_ups()

    def start(self) -> None:
        with self.store.jobs.lock:
            for step in self.steps.values():
                if step.request:
                    self.store.submit(step.request)

    @property
    def finished(self) -> dict[str, str]:
        return {name: step.job.key for name, step in self.steps.items() if step.job and step.done}

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(job.key for job in self._current(SIGNATURE) if job.state is State.DONE)

    @property
    def shown(self) -> dict[str, str]:
        return {name: step.shown.key for name, step in self.steps.items() if step.shown}

    @property
    def outdated(self) -> list[Step]:
        return [step for step in self.steps.values() if step.outdated]

    def alternatives(self, step: Step) -> list[Job]:
        """The finished and current runs or classifiers, its own among them, that could be chosen for it."""
        if isinstance(request := step.request, Fit):
            jobs = self._runs(request.work, **_FIXED.get(request.method, {}))
        elif isinstance(request, FitClassifier):
            jobs = [
                j for j in self._jobs if isinstance(j.request, FitClassifier) and j.request.map == request.map
            ]
        else:
            return []
        return [job for job in jobs if job.state is State.DONE and self.store.is_current(job)]

    def fits(self) -> Fits:
        fits = load_fits(self.store, self.record.id, self.record.revision, self.shown)
        return replace(fits, outdated=tuple(step.title for step in self.outdated))

    def _find_earlier_follow_ups(self) -> None:
        """Those of the earlier results that are shown, and of no others."""
        jobs = [job for job in self._jobs if job.state is State.DONE]
        fits = {
            step.shown.key for step in self.steps.values() if step.shown and isinstance(step.request, Fit)
        }
        earlier = {step.earlier.key for step in self.outdated if step.earlier}
        for name, step in self.steps.items():
            if step.request and not isinstance(step.request, Fit):
                made = (
                    j for j in jobs if _topic(j.request) == _topic(step.request) and j.request.needs() <= fits
                )
                self.steps[name] = replace(
                    step, earlier=next((j for j in made if j.request.needs() & earlier), None)
                )

    def _runs(self, method: Method[Any, Any], /, **fixed: Any) -> list[Job]:
        own = [job for job in self._fits if job.request_as(Fit).method == method.name]
        return [job for job in own if fixed.items() <= job.request_as(Fit).settings.items()]

    def _current(self, method: Method[Any, Any], /, **fixed: Any) -> list[Job]:
        return list(filter(self.store.is_current, self._runs(method, **fixed)))

    def _contrast(self) -> dict[str, Any]:
        if not (by := main_grouping(self.cohort.samples)):
            raise Refusal("It needs a variable that divides the samples into groups.")
        case, control = usual_contrast(self.cohort.samples, by)
        sides = {"by": by, "case": case, "control": control}
        contrast_masks(self.cohort.samples, DIFFERENTIAL.settings.parse(sides))
        return sides

    def _chosen_settings(self, method: Method[Any, Any], fixed: dict[str, Any]) -> dict[str, Any]:
        for request in self._chosen:
            if isinstance(request, Fit) and request.method == method.name:
                with suppress(Refusal):
                    if fixed.items() <= (settings := request.today(self.store)[0].settings).items():
                        return settings
        return fixed

    def _fit(
        self, method: Method[Any, Any], usual: Callable[[], dict[str, Any]] = dict, /, **fixed: Any
    ) -> Step:
        fixed = self._chosen_settings(method, fixed)
        earlier = next(filter(self.store.is_superseded, self._runs(method, **fixed)), None)
        if runs := self._current(method, **fixed):
            job = min(runs, key=lambda job: (job.state is not State.DONE, not job.state.unfinished))
            if job.state is State.DONE:
                seconds = (job.finished - job.started).total_seconds() if job.started and job.finished else 0
            else:
                seconds = method.seconds(self.cohort, job.request_as(Fit).parsed)
            return Step(method.name, method.title, job.request_as(Fit), job, seconds, earlier=earlier)
        try:
            method.check(self.cohort)
            settings = (
                earlier.request_as(Fit).today(self.store)[0].parsed
                if earlier
                else method.settings.parse(usual() | fixed)
            )
            fitting_memory(self.store, request := Fit.of(method, self.record, settings))
            return Step(
                method.name,
                method.title,
                request,
                None,
                method.seconds(self.cohort, settings),
                earlier=earlier,
            )
        except Refusal as refusal:
            return Step(method.name, method.title, obstacle=str(refusal), earlier=earlier)

    def _key(self, step: Step) -> str | None:
        return self.store.key(step.request) if step.request and not step.failed else None

    def _step(self, name: str, request: AnyRequest) -> Step:
        job = self.store.jobs.find(self.store.key(request))
        return Step(name, request.title(self.store), request, job, _FOLLOW_UP_SECONDS)

    def _follow_ups(self, step: Step) -> list[Step]:
        if not (key := self._key(step)):
            return []

        def follow(name: str, follow_up: FollowUp[Any, Any, Any], **settings: Any) -> Step:
            return self._step(
                name, Follow.of(follow_up, self.record, key, follow_up.settings.parse(settings))
            )

        by, steps = main_grouping(self.cohort.samples), []
        chosen = [r.variable for r in self._chosen if isinstance(r, FitClassifier)]
        if step.name == SOM.name and (variable := next(filter(self.cohort.groupings.count, chosen), by)):
            request = FitClassifier(
                cohort=self.record.id, map=key, variable=variable, revision=self.record.revision
            )
            steps.append(self._step("classifier", request))
        if step.name == OUTLIERS.name:
            steps.append(follow("planted", PLANTED))
        if step.name == SWEEP.name:
            steps.append(follow("coverage", COVERAGE))
        if step.name == SWEEP.name and by:
            case, control = variables.first_contrast(variables.groups(self.cohort.samples, by))
            steps.append(follow("trait", TRAIT, by=by, case=case, control=control or ""))
        return steps


def _topic(request: Request) -> tuple[Any, ...]:
    """What a follow-up is about, whichever fit it follows."""
    about = request.model_dump()
    settings = about.get("settings", {})
    return (
        about["kind"],
        about.get("follow_up"),
        about.get("variable"),
        *map(settings.get, ("by", "sets", "null")),
    )


def analysis_of(store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> Analysis:
    """Planned again only when the cohort or one of its jobs has changed, as every part of a page asks."""
    jobs = [(job.key, job.state) for job in store.jobs.all() if job.request.cohort == record.id]
    for old, old_jobs in list(_PLANNED):
        if (old.store.folder, old.record, old.chosen, old_jobs) == (store.folder, record, chosen, jobs):
            return old
    _PLANNED.append((analysis := Analysis(store, record, chosen), jobs))
    return analysis


def run_everything(store: Store, cohort: str, progress: Progress = silent) -> dict[str, str]:
    """Here and now. A step that fails leaves the others to go on. Gives the reason of each such step."""
    taken: set[str] = set()
    failures: dict[str, str] = {}
    lock, stopped = threading.Lock(), threading.Event()

    def take(slowest: bool) -> Step | None:
        # Planned afresh each time, as what follows from a step depends on how it ended.
        steps = [
            step for step in Analysis(store, store.cohorts.record(cohort)).steps.values() if step.request
        ]
        ready = [
            step for step in steps if step.name not in taken and not step.done and _can_start(store, step)
        ]
        if stopped.is_set() or not ready:
            return None
        step = max(ready, key=lambda step: step.seconds) if slowest else ready[0]
        taken.add(step.name)
        progress(sum(s.seconds for s in steps if s.done) / sum(s.seconds for s in steps), step.title)
        return step

    def watch(done: float, step: str) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt  # Only the main thread gets the real one.

    def slot(slowest: bool) -> None:
        """One works up from the quickest, and the other down from the slowest, so that they end together."""
        while True:
            with lock:
                if not ((step := take(slowest)) and step.request):
                    return
            try:
                run_now(store, step.request, progress=watch, assistants=0)
            except Refusal as refusal:
                failures[step.name] = str(refusal)

    config = store.workspace.config
    steps = Analysis(store, store.cohorts.record(cohort)).steps.values()
    largest = sorted(step.request.memory(store) for step in steps if isinstance(step.request, Fit))[-2:]
    slots = 2 if config.jobs > 1 and sum(largest) <= config.memory_gb * GB else 1
    with ThreadPoolExecutor(slots) as pool:
        try:
            list(pool.map(slot, (False, True)[:slots]))
        except KeyboardInterrupt:
            stopped.set()
            raise
    return failures


def _can_start(store: Store, step: Step) -> bool:
    needed = map(store.jobs.find, step.request.needs() if step.request else ())
    return all(job and job.state is State.DONE for job in needed)
