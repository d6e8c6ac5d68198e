"""The requests that every method shares: a fit, a follow-up of it, and scoring new samples on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import pandas as pd
from pydantic import Field, field_validator

from exprism.analysis import readers
from exprism.analysis.core import Cohort
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.core.variables import as_text
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.method import SUPERSEDED, Application, FollowUp, Method, Progress, Result, Settings
from exprism.analysis.method.work import Work
from exprism.analysis.methods import FOLLOW_UPS, METHODS, method_of
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.fingerprint import fingerprint
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.request import RENAMED, QuickRequest, TableRequest

_VARIABLES: WeakKeyDictionary[Cohort, dict[str, dict[str, Any]]] = WeakKeyDictionary()
"""What each request reads of a loaded cohort's sample table. Every part of a page asks."""


class _WithSettings(TableRequest, ABC):
    settings: dict[str, Any]
    version: int | None = None
    """The work's, when the request was made. None is today's."""

    @property
    @abstractmethod
    def work(self) -> Method[Any, Any] | FollowUp[Any, Any, Any]: ...

    @classmethod
    def _of(cls, work: Work[Any, Any], record: CohortRecord, settings: Settings | None, **own: str) -> Self:
        values = (settings or work.settings()).model_dump(mode="json")
        return cls(cohort=record.id, revision=record.revision, version=work.version, settings=values, **own)

    @property
    def parsed(self) -> Any:
        return self.work.settings.parse(self.settings)

    @property
    def grouping(self) -> str:
        return str(self.settings.get("by", ""))

    def other_variables(self, samples: pd.DataFrame) -> list[str]:
        return list(self.parsed.other_variables(samples))

    def today(self, context: Context) -> tuple[Self, dict[str, str]]:
        request, names = self.on_todays_table(context)
        return request.model_copy(update={"version": self.work.version}), names

    def on_todays_table(self, context: Context) -> tuple[Self, dict[str, str]]:
        request, names = super().on_todays_table(context)
        settings = self.parsed.renamed(names).model_dump(mode="json") if names else self.settings
        return request.model_copy(update={"settings": settings}), names

    def input(self, context: Context) -> Cohort:
        """The work sees only the variables that are in its key, so editing any other keeps its result."""
        cohort = method_of(self.work).given(context.cohort(self.cohort, self.revision))
        used = self.work.variables(cohort.samples, self.parsed)
        return replace(cohort, samples=cohort.samples.loc[:, cohort.samples.columns.isin(used)])

    def identity(self, context: Context) -> dict[str, Any]:
        return {
            **self.model_dump(exclude={"cohort", "revision", "settings"}),
            "version": self.version or self.work.version,
            "expression": context.record(self.cohort).expression_hash,
            **self._fingerprint(context),
        }

    def _fingerprint(self, context: Context) -> dict[str, Any]:
        known = _VARIABLES.setdefault(context.cohort(self.cohort, self.revision), {})
        if (key := self.model_dump_json()) not in known:
            cohort = self.input(context)
            known[key] = fingerprint(cohort.samples, self.parsed) | {"normalisation": cohort.normalisation}
        return known[key]

    def title(self, context: Context) -> str:
        return self.work.title

    def result_kind(self, context: Context) -> type[Result]:
        return self.work.result

    @property
    def shared(self) -> bool:
        return True


class Fit(_WithSettings):
    """Fit one of the listed methods to a cohort."""

    kind: Literal["fit"] = "fit"
    method: str

    @classmethod
    def of(cls, method: Method[Any, Any], record: CohortRecord, settings: Settings | None = None) -> Self:
        return cls._of(method, record, settings, method=method.name)

    @property
    def work(self) -> Method[Any, Any]:
        return METHODS[self.method]

    @property
    def spreads(self) -> bool:
        return self.work.assist is not None

    def renames(self, context: Context) -> dict[str, str]:
        record = context.find_record(self.cohort) if self.work.result.has("renamed") else None
        return record.renames.get(self.method, {}) if record else {}

    def assist(self, context: Context) -> None:
        assert self.work.assist
        self.work.assist(self.input(context), self.parsed, self.checkpoints(context))

    def memory(self, context: Context) -> float:
        return self.work.memory(self.input(context), self.parsed)

    def run(self, context: Context, progress: Progress) -> Result:
        self.work.admit(context.cohort(self.cohort, self.revision))
        given = {"checkpoints": self.checkpoints(context)} if self.work.checkpoints_span else {}
        return self.work.fit(self.input(context), self.parsed, progress, **given)

    def checkpoints(self, context: Context) -> Checkpoints:
        """It lies with whoever ran the fit."""
        common = {
            name: value for name, value in self.settings.items() if name not in self.work.checkpoints_span
        }
        key = files.digest([self.cohort, self.identity(context) | {"settings": common}])
        job = context.find_job(self.key(context))
        return Checkpoints(context.checkpoints_of(job.owner if job else context.owner) / key)


class Follow(_WithSettings):
    """Run one of a method's follow-ups on a finished fit."""

    kind: Literal["follow"] = "follow"
    fit: str
    follow_up: str

    @classmethod
    def of(
        cls,
        follow_up: FollowUp[Any, Any, Any],
        record: CohortRecord,
        fit: str,
        settings: Settings | None = None,
    ) -> Self:
        return cls._of(follow_up, record, settings, fit=fit, follow_up=follow_up.name)

    @property
    def work(self) -> FollowUp[Any, Any, Any]:
        return FOLLOW_UPS[self.follow_up]

    @property
    def quick(self) -> bool:
        return self.work.quick

    @property
    def shared(self) -> bool:
        """Uploaded gene sets are their uploader's."""
        return not self.work.private and self.settings.get("sets", "hallmark") in COLLECTIONS

    @property
    def expires(self) -> bool:
        return self.work.private

    def memory(self, context: Context) -> float:
        return 0 if self.quick else context.job(self.fit).memory

    def needs(self) -> set[str]:
        return {self.fit}

    def title(self, context: Context) -> str:
        return self.work.job_title(self.parsed) if self.work.job_title else self.work.title

    def run(self, context: Context, progress: Progress) -> Result:
        fit = context.request(self.fit, Fit)
        offered = {"checkpoints": fit.checkpoints(context), "collections": context.collection}
        given = {name: offered[name] for name in self.work.uses}
        cohort = (fit if self.work.sees_fits_variables else self).input(context)
        return self.work.run(result_of(context, self.fit), cohort, self.parsed, progress, **given)


class Apply(QuickRequest):
    """Score the new samples of a reading on a finished fit."""

    kind: Literal["apply"] = "apply"
    cohort: str
    fit: str
    reading: str
    follow_ups: dict[str, str] = Field(default_factory=dict)
    """The keys of those whose results `apply` is given, by their names."""
    options: dict[str, bool] = Field(default_factory=dict)

    @field_validator("follow_ups", "options", mode="before")
    @classmethod
    def _only_those_set(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value}

    @property
    def if_rekeyed(self) -> str:
        return RENAMED if self.follow_ups else SUPERSEDED

    def needs(self) -> set[str]:
        return {self.fit, self.reading, *self.follow_ups.values()}

    def check(self, context: Context) -> None:
        context.cohort(self.cohort, None).require_fit_for_new_samples()

    def _method(self, context: Context) -> tuple[Method[Any, Any], Application]:
        if not (method := context.request(self.fit, Fit).work).application:
            raise Refusal(f"{method.title} cannot score new samples.")
        return method, method.application

    def identity(self, context: Context) -> dict[str, Any]:
        method, application = self._method(context)
        facts = self.model_dump() | {
            "version": method.version,
            "application": application.version,
            "groups": group_names(context, self.follow_ups.values()),
        }
        return {name: fact for name, fact in facts.items() if fact}

    def title(self, context: Context) -> str:
        method, application = self._method(context)
        names = context.request(self.reading, Read).file_names(context)
        return application.title.format(method=method.title, files=names)

    def result_kind(self, context: Context) -> type[Result]:
        return self._method(context)[1].result

    def run(self, context: Context, progress: Progress) -> Result:
        samples = context.result(self.reading, readers.Reading).cohort
        given = {name: result_of(context, key) for name, key in self.follow_ups.items()}
        applied: Result = result_of(context, self.fit).apply(samples, **given, **self.options)
        return applied


def result_of(context: Context, key: str) -> Any:
    """That of any finished job."""
    return context.result(key, context.job(key).request.result_kind(context))


def group_names(context: Context, keys: Iterable[str]) -> list[str]:
    """Today's names of follow-ups' groups, and of what was renamed. What holds them is then made again."""
    names = []
    for job in filter(None, map(context.find_job, keys)):
        names += [name for pair in job.request.renames(context).items() for name in pair]
        if isinstance(request := job.request, Follow) and request.grouping:
            samples = context.cohort(request.cohort, request.revision).samples
            names += list(as_text(samples[request.grouping]).dropna().unique())
    return names
