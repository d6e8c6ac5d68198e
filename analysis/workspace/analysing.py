"""Analysing everything: which jobs that means for a cohort, and how far they have come."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Results
from exprism.analysis.method.work import SIDES
from exprism.analysis.methods import METHODS, STEPS, anchor_step, steps_with
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Agree, AnyRequest, Fit, Follow, Job, Request
from exprism.analysis.workspace.tasks.admission import fitting_memory
from exprism.analysis.workspace.tasks.reports import load_results

_FOLLOW_UP_SECONDS = 6
AGREEMENT = "agreement"


@dataclass(frozen=True)
class Step:
    name: str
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

    `chosen` holds keys of runs, and of follow-ups. A chosen run that is outdated gives only its settings.
    """

    def __init__(self, store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> None:
        self.store, self.record, self.cohort = store, record, store.cohorts.load(record.id)
        self._jobs = [job for job in store.jobs.all() if job.request.cohort == record.id]
        self._chosen = [job.request for job in self._jobs if job.key in chosen]
        methods, sides = list[Step](), dict[str, Any]()
        # Those that compare two groups take the same two. The one that is listed last decides.
        for method in reversed([each for each in METHODS.values() if each.usual]):
            methods.insert(0, step := self._fit(method, sides if method.compares_groups else {}))
            if method.compares_groups and isinstance(step.request, Fit):
                sides = sides or {side: step.request.settings[side] for side in SIDES}
        self.steps: dict[str, Step] = {}
        """Quickest first, each method followed by what builds on it."""
        for step in sorted(methods, key=lambda step: step.seconds):
            self.steps |= {each.name: each for each in (step, *self._follow_ups(step))}
        parts = {name: key for name in steps_with("as_components") if (key := self._key(self.steps[name]))}
        if len(parts) > 1 and anchor_step() in parts:
            self.steps[AGREEMENT] = self._step(AGREEMENT, Agree(cohort=record.id, fits=parts))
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
    def other_runs(self) -> tuple[str, ...]:
        """Of the methods that are no step, but have a place in a reference."""
        methods = [each for each in METHODS.values() if each.in_references and not each.usual]
        return tuple(job.key for each in methods for job in self._current(each) if job.state is State.DONE)

    @property
    def shown(self) -> dict[str, str]:
        return {name: job.key for name, job in shown_jobs(self.steps).items()}

    @property
    def outdated(self) -> list[Step]:
        return [step for step in self.steps.values() if step.outdated]

    def alternatives(self, step: Step) -> list[Job]:
        """The finished and current jobs, its own among them, that could be chosen for it."""
        jobs = []
        if isinstance(request := step.request, Fit):
            jobs = self._runs(request.work, request.work.required)
        elif isinstance(request, Follow) and request.grouping:
            same = request.fit, request.follow_up
            jobs = [
                j for j in self._jobs if isinstance(r := j.request, Follow) and (r.fit, r.follow_up) == same
            ]
        return [job for job in jobs if job.state is State.DONE and self.store.is_current(job)]

    def results(self) -> Results:
        results = load_results(self.store.context, self.record.id, self.record.revision, self.shown)
        return replace(results, outdated=tuple(step.title for step in self.outdated))

    def _find_earlier_follow_ups(self) -> None:
        """Those of the fits that are shown, and of no others."""
        fits = {
            step.shown.key for step in self.steps.values() if step.shown and isinstance(step.request, Fit)
        }
        earlier = {step.earlier.key for step in self.outdated if step.earlier}
        jobs = [job for job in self._jobs if job.state is State.DONE and job.request.needs() <= fits]
        for name, step in self.steps.items():
            if step.request and not step.done and not isinstance(step.request, Fit):
                made = (job for job in jobs if _topic(job.request) == _topic(step.request))
                stale = (
                    job for job in made if job.request.needs() & earlier or self.store.is_superseded(job)
                )
                self.steps[name] = replace(step, earlier=next(stale, None))

    def _runs(self, method: Method[Any, Any], fixed: Mapping[str, Any]) -> list[Job]:
        fits = [(job, job.request) for job in self._jobs if isinstance(job.request, Fit)]
        return [
            job for job, fit in fits if fit.method == method.name and fixed.items() <= fit.settings.items()
        ]

    def _current(self, method: Method[Any, Any], fixed: Mapping[str, Any] = {}) -> list[Job]:
        return list(filter(self.store.is_current, self._runs(method, fixed)))

    def _chosen_settings(self, method: Method[Any, Any]) -> dict[str, Any]:
        for request in self._chosen:
            if isinstance(request, Fit) and request.method == method.name:
                with suppress(Refusal):
                    settings = request.today(self.store.context)[0].settings
                    if method.required.items() <= settings.items():
                        return settings
        return dict(method.required)

    def _fit(self, method: Method[Any, Any], sides: dict[str, Any]) -> Step:
        fixed, context = self._chosen_settings(method), self.store.context
        earlier = next(filter(self.store.is_superseded, self._runs(method, fixed)), None)
        step = Step(method.name, method.title, earlier=earlier)
        if runs := self._current(method, fixed):
            job = min(runs, key=lambda job: (job.state is not State.DONE, not job.state.unfinished))
            if job.state is State.DONE:
                seconds = (job.finished - job.started).total_seconds() if job.started and job.finished else 0
            else:
                seconds = method.seconds(self.cohort, job.request_as(Fit).parsed)
            return replace(step, request=job.request_as(Fit), job=job, seconds=seconds)
        assert method.usual
        try:
            method.check(self.cohort)
            if earlier:
                settings = earlier.request_as(Fit).today(context)[0].parsed
            else:
                settings = method.settings.parse((sides or method.usual(self.cohort)) | fixed)
            fitting_memory(self.store.workspace, context, request := Fit.of(method, self.record, settings))
            return replace(step, request=request, seconds=method.seconds(self.cohort, settings))
        except Refusal as refusal:
            return replace(step, obstacle=str(refusal))

    def _key(self, step: Step) -> str | None:
        return self.store.key(step.request) if step.request and not step.failed else None

    def _step(self, name: str, request: AnyRequest) -> Step:
        job = self.store.jobs.find(self.store.key(request))
        return Step(name, request.title(self.store.context), request, job, _FOLLOW_UP_SECONDS)

    def _follow_ups(self, step: Step) -> Iterator[Step]:
        method, key = METHODS[step.name], self._key(step)
        for work in method.follow_ups:
            if key and work.usual:
                asked = (r for r in self._chosen if isinstance(r, Follow) and r.follow_up == work.name)
                chosen = next((r.settings for r in asked if r.grouping in self.cohort.groupings), None)
                with suppress(Refusal):
                    settings = work.settings.parse(chosen or work.usual(self.cohort))
                    assert isinstance(step.request, Fit)
                    if work.follows(self.cohort.samples, step.request.today(self.store.context)[0].parsed):
                        yield self._step(method.step_of(work), Follow.of(work, self.record, key, settings))


def shown_jobs(steps: Mapping[str, Step]) -> dict[str, Job]:
    """In the order of the list of methods."""
    return {name: job for name in (*STEPS, AGREEMENT) if name in steps and (job := steps[name].shown)}


def _topic(request: Request) -> tuple[Any, ...]:
    """What a follow-up is about, whichever fit it follows."""
    if not isinstance(request, Follow):
        return (type(request),)
    # An earlier default null stands in for today's, but the one kept for comparison never does.
    published = request.settings.get("null") == "published"
    return request.follow_up, published, *map(request.settings.get, ("by", "sets"))


def analysis_of(store: Store, record: CohortRecord, chosen: tuple[str, ...] = ()) -> Analysis:
    """Planned again only when the cohort or one of its jobs has changed, as every part of a page asks."""
    states = {job.key: job.state for job in store.jobs.all() if job.request.cohort == record.id}
    return _planned(store, record, tuple(key for key in chosen if key in states), states)


_planned = remembered(lambda store, record, chosen, states: Analysis(store, record, chosen), most=8)
