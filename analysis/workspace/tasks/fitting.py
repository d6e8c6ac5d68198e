"""The requests that every method shares: a fit, a follow-up of it, and scoring new samples on it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self
from weakref import WeakKeyDictionary

from exprism.analysis import readers
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.method import FollowUp, Frozen, Method, Progress, Result, Settings
from exprism.analysis.methods import FOLLOW_UPS, METHODS
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.tasks.fingerprint import fingerprint
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.request import QuickRequest, TableRequest

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store

_VARIABLES: WeakKeyDictionary[Cohort, dict[str, dict[str, Any]]] = WeakKeyDictionary()
"""What each request reads of a loaded cohort's sample table. Every part of a page asks."""


class _WithSettings(TableRequest, ABC):
    settings: dict[str, Any]
    version: int | None = None
    """The work's, when the request was made. None is today's."""

    @property
    @abstractmethod
    def work(self) -> Method[Any, Any] | FollowUp[Any, Any, Any]: ...

    @property
    def parsed(self) -> Any:
        return self.work.settings.parse(self.settings)

    @property
    def grouping(self) -> str:
        return str(self.settings.get("by", ""))

    def today(self, store: "Store") -> tuple[Self, dict[str, str]]:
        request, names = self.on_todays_table(store)
        return request.model_copy(update={"version": self.work.version}), names

    def on_todays_table(self, store: "Store") -> tuple[Self, dict[str, str]]:
        request, names = super().on_todays_table(store)
        settings = self.parsed.renamed(names).model_dump(mode="json") if names else self.settings
        return request.model_copy(update={"settings": settings}), names

    def input(self, store: "Store") -> Cohort:
        """The work sees only the variables that are in its key, so editing any other keeps its result."""
        cohort = store.cohorts.load_revision(self.cohort, self.revision)
        used = self.work.variables(cohort.samples, self.parsed)
        return replace(cohort, samples=cohort.samples.loc[:, cohort.samples.columns.isin(used)])

    def identity(self, store: "Store") -> dict[str, Any]:
        return {
            **self.model_dump(exclude={"cohort", "revision", "settings"}),
            "version": self.version or self.work.version,
            "expression": store.cohorts.record(self.cohort).expression_hash,
            **self._fingerprint(store),
        }

    def _fingerprint(self, store: "Store") -> dict[str, Any]:
        known = _VARIABLES.setdefault(store.cohorts.load_revision(self.cohort, self.revision), {})
        if (key := self.model_dump_json()) not in known:
            cohort = self.input(store)
            known[key] = fingerprint(cohort.samples, self.parsed) | {"normalisation": cohort.normalisation}
        return known[key]

    def title(self, store: "Store") -> str:
        return self.work.title

    @property
    def shared(self) -> bool:
        return True


class Fit(_WithSettings):
    """Fit one of the listed methods to a cohort."""

    kind: Literal["fit"] = "fit"
    method: str

    @classmethod
    def of(cls, method: Method[Any, Any], record: CohortRecord, settings: Settings | None = None) -> Self:
        values = (settings or method.settings()).model_dump(mode="json")
        return cls(
            cohort=record.id,
            revision=record.revision,
            method=method.name,
            version=method.version,
            settings=values,
        )

    @property
    def work(self) -> Method[Any, Any]:
        return METHODS[self.method]

    @property
    def spreads(self) -> bool:
        return self.work.assist is not None

    def assist(self, store: "Store") -> None:
        assert self.work.assist
        self.work.assist(self.input(store), self.parsed, self.checkpoints(store))

    def memory(self, store: "Store") -> float:
        return self.work.memory(self.input(store), self.parsed)

    def run(self, store: "Store", progress: Progress) -> Result:
        self.work.check(store.cohorts.load_revision(self.cohort, self.revision))
        given = {"checkpoints": self.checkpoints(store)} if self.work.checkpoints_span else {}
        return self.work.fit(self.input(store), self.parsed, progress, **given)

    def checkpoints(self, store: "Store") -> Checkpoints:
        """It lies with whoever ran the fit."""
        common = {
            name: value for name, value in self.settings.items() if name not in self.work.checkpoints_span
        }
        key = files.digest([self.cohort, self.identity(store) | {"settings": common}])
        job = store.jobs.find(store.key(self))
        return Checkpoints(store.workspace.store(job.owner if job else store.owner).checkpoints / key)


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
        values = (settings or follow_up.settings()).model_dump(mode="json")
        return cls(
            cohort=record.id,
            revision=record.revision,
            fit=fit,
            follow_up=follow_up.name,
            version=follow_up.version,
            settings=values,
        )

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

    def memory(self, store: "Store") -> float:
        return 0 if self.quick else store.jobs.get(self.fit).memory

    def needs(self) -> set[str]:
        return {self.fit}

    def run(self, store: "Store", progress: Progress) -> Result:
        checkpoints = store.jobs.get(self.fit).request_as(Fit).checkpoints(store)
        offered = {"checkpoints": checkpoints, "collections": store.collections.get}
        given = {name: offered[name] for name in self.work.uses}
        return self.work.run(fitted(store, self.fit), self.input(store), self.parsed, progress, **given)


class Apply(QuickRequest):
    """Score the new samples of a reading on a finished fit."""

    kind: Literal["apply"] = "apply"
    cohort: str
    fit: str
    reading: str

    def needs(self) -> set[str]:
        return {self.fit, self.reading}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": store.jobs.get(self.fit).request_as(Fit).work.version}

    def title(self, store: "Store") -> str:
        names = store.jobs.get(self.reading).request_as(Read).file_names(store)
        return f"{store.jobs.get(self.fit).title}: {names}"

    def run(self, store: "Store", progress: Progress) -> Result:
        result = fitted(store, self.fit)
        assert isinstance(result, Frozen)
        return result.apply(store.jobs.result(self.reading, readers.Reading).cohort)


def fitted(store: "Store", key: str) -> Result:
    """The result of a fit, whichever its method."""
    return store.jobs.result(key, store.jobs.get(key).request_as(Fit).work.result)
