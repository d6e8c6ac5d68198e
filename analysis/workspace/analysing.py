"""Analysing everything: which jobs that means for a cohort, and how far they have come."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from exprism.analysis.core.describing import is_small_experiment
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Results
from exprism.analysis.method.work import SIDES
from exprism.analysis.methods import METHODS, STEPS, anchor_step, steps_with
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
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
    left_out: bool = False
    """It is for cohorts, this is a small experiment, and nobody has run it. Its request still serves."""
    leads: bool = False
    """It is for experiments, and this is a small one."""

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
    With `all_methods`, nothing is left out of a small experiment's analysis.
    """

    def __init__(
        self, store: Store, record: CohortRecord, chosen: tuple[str, ...] = (), all_methods: bool = False
    ) -> None:
        self.store, self.record, self.cohort = store, record, store.cohorts.load(record.id)
        self._small, self._all_methods = is_small_experiment(self.cohort.samples), all_methods
        self._jobs = [job for job in store.jobs.all() if job.request.cohort == record.id]
        self._chosen = [job.request for job in self._jobs if job.key in chosen]
        methods, sides = list[Step](), dict[str, Any]()
        # Those that compare two groups take the same two. The one that is listed last decides.
        for method in reversed([each for each in METHODS.values() if each.usual]):
            step = self._placed(method, self._fit(method, sides if method.compares_groups else {}))
            methods.insert(0, step)
            if method.compares_groups and isinstance(step.request, Fit) and not step.left_out:
                sides = sides or {side: step.request.settings[side] for side in SIDES}
        self.steps: dict[str, Step] = {}
        """Quickest first, each method followed by what builds on it."""
        for step in sorted(methods, key=lambda step: step.seconds):
            following = [
                replace(each, left_out=step.left_out, leads=step.leads) for each in self._follow_ups(step)
            ]
            self.steps |= {each.name: each for each in (step, *following)}
        matched = [step for step in self.planned if step.name in steps_with("as_components")]
        parts = {step.name: key for step in _as_listed(matched) if (key := self._key(step))}
        if len(parts) > 1 and anchor_step() in parts:
            self.steps[AGREEMENT] = self._step(AGREEMENT, Agree(cohort=record.id, fits=parts))
        self._find_earlier_follow_ups()

    def start(self) -> None:
        with self.store.jobs.lock:
            for step in self.planned:
                if step.request:
                    self.store.submit(step.request)

    @property
    def planned(self) -> list[Step]:
        """The steps that are not left out."""
        return [step for step in self.steps.values() if not step.left_out]

    @property
    def left_out(self) -> list[Step]:
        """The methods, without their follow-ups."""
        return [step for step in _as_listed(self.steps.values()) if step.left_out and step.name in METHODS]

    @property
    def omission(self) -> str:
        """What was left out and why, or ""."""
        if not (titles := [step.title for step in self.left_out]):
            return ""
        return (
            f"This is a small experiment ({counted(self.cohort.n_samples, 'sample')}), so the methods that "
            f"need a cohort are left out: {', '.join(titles)}."
        )

    @property
    def headlines(self) -> list[str]:
        """The steps with a result that may lead: those for experiments in a small one, else the others."""
        methods = {name: METHODS[name] for name in self.shown if name in METHODS}
        return [name for name, method in methods.items() if (method.suits == "experiments") == self._small]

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
            method.admit(self.cohort)
            if earlier:
                settings = earlier.request_as(Fit).today(context)[0].parsed
            else:
                settings = method.settings.parse((sides or method.usual(self.cohort)) | fixed)
            fitting_memory(self.store.workspace, context, request := Fit.of(method, self.record, settings))
            return replace(step, request=request, seconds=method.seconds(self.cohort, settings))
        except Refusal as refusal:
            return replace(step, obstacle=str(refusal))

    def _placed(self, method: Method[Any, Any], step: Step) -> Step:
        if not self._small:
            return step
        asked_for = self._all_methods or self._runs(method, method.required)
        return replace(
            step, left_out=method.suits == "cohorts" and not asked_for, leads=method.suits == "experiments"
        )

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


def _as_listed(steps: Iterable[Step]) -> list[Step]:
    """Those that lead, and then the rest, in the order of the list of methods."""
    return sorted(steps, key=lambda step: (not step.leads, [*STEPS, AGREEMENT].index(step.name)))


def shown_jobs(steps: Mapping[str, Step]) -> dict[str, Job]:
    return {step.name: step.shown for step in _as_listed(steps.values()) if step.shown}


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
