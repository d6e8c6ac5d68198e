"""What a job can be asked to do. A request is plain JSON, so any process can run it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from exprism.analysis import differential, readers, som, variables
from exprism.analysis.cohort import Cohort
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.method import Method, Progress, Result, Settings
from exprism.analysis.methods import METHODS
from exprism.analysis.wording import listed
from exprism.analysis.workspace.cohorts import CohortRecord

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store

READER_VERSION = 1
"""Part of the cache key: raise it whenever the same files would be read differently."""


class Request(BaseModel, ABC):
    model_config = ConfigDict(frozen=True)

    quick: ClassVar[bool] = False
    """Quick requests have a lane of their own, so that an upload never waits for a long fit."""
    cohort: str | None = None
    """The job is deleted with this cohort."""

    def needs(self) -> set[str]:
        """The jobs whose results it reads. It is deleted with them."""
        return set()

    def uploads(self) -> set[str]:
        return set()

    @abstractmethod
    def identity(self, store: "Store") -> dict[str, Any]:
        """Everything that the result depends on. With the owner and the cohort, this is the cache key."""

    @abstractmethod
    def title(self, store: "Store") -> str: ...

    @abstractmethod
    def run(self, store: "Store", progress: Progress) -> Result: ...


class Read(Request):
    """Read uploaded files, as a cohort to be or, with `cohort`, as new samples for that cohort."""

    quick = True
    kind: Literal["read"] = "read"
    expression: tuple[str, ...]
    samples: str | None = None
    answers: dict[str, str] = Field(default_factory=dict)

    def uploads(self) -> set[str]:
        return {*self.expression, *filter(None, [self.samples])}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": READER_VERSION}

    def file_names(self, store: "Store") -> str:
        return listed((store.uploads.source(upload).name for upload in self.expression), 2)

    def title(self, store: "Store") -> str:
        return f"Read {self.file_names(store)}"

    def run(self, store: "Store", progress: Progress) -> readers.Reading:
        expression = [store.uploads.source(upload) for upload in self.expression]
        samples = store.uploads.source(self.samples) if self.samples else None
        return readers.read_cohort(expression, samples, self.answers, progress)


class Fit(Request):
    """Fit one of the listed methods to a cohort."""

    kind: Literal["fit"] = "fit"
    cohort: str
    method: str
    settings: dict[str, Any]
    revision: str | None = None
    """The sample table as it stood when the request was made."""

    @classmethod
    def of(cls, method: Method[Any, Any], record: CohortRecord, settings: Settings | None = None) -> Self:
        values = (settings or method.settings()).model_dump(mode="json")
        return cls(cohort=record.id, revision=record.revision, method=method.name, settings=values)

    def _input(self, store: "Store") -> Cohort:
        """A fit sees only the variables that are in its key, so editing any other keeps its result."""
        method, cohort = METHODS[self.method], store.cohorts.load_revision(self.cohort, self.revision)
        used = method.variables(cohort.samples, method.settings.parse(self.settings))
        return replace(cohort, samples=cohort.samples.loc[:, cohort.samples.columns.isin(used)])

    def identity(self, store: "Store") -> dict[str, Any]:
        samples = self._input(store).samples
        return {
            **self.model_dump(exclude={"cohort", "revision"}),
            "version": METHODS[self.method].version,
            "expression": store.cohorts.record(self.cohort).expression_hash,
            **{f"variable {name}": variables.as_text(samples[name]).tolist() for name in samples},
        }

    def title(self, store: "Store") -> str:
        return METHODS[self.method].title

    def run(self, store: "Store", progress: Progress) -> Result:
        method = METHODS[self.method]
        method.check(store.cohorts.load_revision(self.cohort, self.revision))
        return method.fit(self._input(store), method.settings.parse(self.settings), progress)


class RankSets(Request):
    """Gene-set enrichment along the genes of a two-group comparison."""

    kind: Literal["sets"] = "sets"
    cohort: str
    comparison: str
    collection: str

    def needs(self) -> set[str]:
        return {self.comparison}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": differential.DIFFERENTIAL.version}

    def title(self, store: "Store") -> str:
        return f"Enrichment: {COLLECTIONS[self.collection]}"

    def run(self, store: "Store", progress: Progress) -> differential.Preranked:
        comparison = store.jobs.result(self.comparison, differential.DifferentialResult)
        return differential.preranked(comparison, self.collection, progress)


class _OnMap(Request, ABC):
    cohort: str
    map: str

    def needs(self) -> set[str]:
        return {self.map}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": som.SOM.version}


class FitSupSom(_OnMap):
    kind: Literal["supsom"] = "supsom"

    def title(self, store: "Store") -> str:
        return "supSOM regressions"

    def run(self, store: "Store", progress: Progress) -> som.SupSom:
        return som.fit_supsom(
            store.jobs.result(self.map, som.SomResult), store.cohorts.load(self.cohort), progress
        )


class FitClassifier(_OnMap):
    quick = True
    kind: Literal["classifier"] = "classifier"
    variable: str
    revision: str | None
    """The sample table as it stood when the request was made."""

    def identity(self, store: "Store") -> dict[str, Any]:
        samples = store.cohorts.load_revision(self.cohort, self.revision).samples
        used = filter(None, [self.variable, variables.patient_variable(samples)])
        labels = [variables.as_text(variables.variable(samples, name)).tolist() for name in used]
        return {**super().identity(store), "revision": None, "labels": labels}

    def title(self, store: "Store") -> str:
        return f"Learn to predict {self.variable}"

    def run(self, store: "Store", progress: Progress) -> som.Classifier:
        cohort = store.cohorts.load_revision(self.cohort, self.revision)
        return som.fit_classifier(store.jobs.result(self.map, som.SomResult), cohort, self.variable, progress)


class Project(_OnMap):
    quick = True
    kind: Literal["project"] = "project"
    reading: str
    classifier: str | None = None
    supsom: str | None = None
    centre: bool = False

    def needs(self) -> set[str]:
        return set(filter(None, [self.map, self.reading, self.classifier, self.supsom]))

    def title(self, store: "Store") -> str:
        return f"Project {store.jobs.get(self.reading).request_as(Read).file_names(store)}"

    def run(self, store: "Store", progress: Progress) -> som.Projection:
        jobs = store.jobs
        return som.project(
            jobs.result(self.map, som.SomResult),
            jobs.result(self.reading, readers.Reading).cohort,
            centre=self.centre,
            classifier=jobs.result(self.classifier, som.Classifier) if self.classifier else None,
            supsom=jobs.result(self.supsom, som.SupSom) if self.supsom else None,
            progress=progress,
        )


AnyRequest = Annotated[
    Read | Fit | RankSets | FitSupSom | FitClassifier | Project, Field(discriminator="kind")
]
