"""What a job can be asked to do. A request is plain JSON, so any process can run it."""

import re
from abc import ABC
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from exprism.analysis import differential, readers, som
from exprism.analysis.core import variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.differential.preranked import VERSION as PRERANKED_VERSION
from exprism.analysis.genes.sets import COLLECTIONS, collection_title
from exprism.analysis.method import Progress, usual_memory
from exprism.analysis.som.projection import VERSION as PROJECTION_VERSION
from exprism.analysis.workspace.tasks.fingerprint import pattern
from exprism.analysis.workspace.tasks.fitting import Apply, Fit, Follow
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.reports import Agree, Freeze, ImportReference, Report, class_names
from exprism.analysis.workspace.tasks.request import RENAMED, QuickRequest, Request, TableRequest
from exprism.analysis.workspace.tasks.xena import Download

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store


class RankSets(Request):
    """Gene-set enrichment along the genes of a two-group comparison."""

    kind: Literal["sets"] = "sets"
    cohort: str
    comparison: str
    collection: str

    @property
    def shared(self) -> bool:
        """Uploaded gene sets are their uploader's."""
        return self.collection in COLLECTIONS

    def needs(self) -> set[str]:
        return {self.comparison}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": PRERANKED_VERSION}

    def title(self, store: "Store") -> str:
        return f"Enrichment: {collection_title(self.collection)}"

    def run(self, store: "Store", progress: Progress) -> differential.Preranked:
        comparison = store.jobs.result(self.comparison, differential.DifferentialResult)
        cohort = store.jobs.get(self.comparison).request_as(Fit).input(store)
        return differential.preranked(comparison, cohort, self.collection, progress, store.collections.get)

    def memory(self, store: "Store") -> float:
        return usual_memory(store.cohorts.load(self.cohort))


class _OnMap(Request, ABC):
    cohort: str
    map: str

    def needs(self) -> set[str]:
        return {self.map}

    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(), "version": som.SOM.version}


class FitSupSom(_OnMap):
    kind: Literal["supsom"] = "supsom"

    @property
    def shared(self) -> bool:
        return True

    def memory(self, store: "Store") -> float:
        return usual_memory(store.cohorts.load(self.cohort))

    def title(self, store: "Store") -> str:
        return "supSOM regressions"

    def run(self, store: "Store", progress: Progress) -> som.SupSom:
        return som.fit_supsom(
            store.jobs.result(self.map, som.SomResult), store.cohorts.load(self.cohort), progress
        )


class FitClassifier(_OnMap, TableRequest, QuickRequest):
    kind: Literal["classifier"] = "classifier"
    variable: str

    @property
    def grouping(self) -> str:
        return self.variable

    @property
    def shared(self) -> bool:
        return True

    def identity(self, store: "Store") -> dict[str, Any]:
        samples = store.cohorts.load_revision(self.cohort, self.revision).samples
        labels = [pattern(variables.variable(samples, self.variable)), patient_codes(samples).tolist()]
        labels += [pattern(samples[name]) for name in strata_variables(samples)]
        return {**super().identity(store), "revision": None, "labels": labels}

    def title(self, store: "Store") -> str:
        return f"Learn to predict {self.variable}"

    def run(self, store: "Store", progress: Progress) -> som.Classifier:
        cohort = store.cohorts.load_revision(self.cohort, self.revision)
        return som.fit_classifier(store.jobs.result(self.map, som.SomResult), cohort, self.variable, progress)


class Project(_OnMap, QuickRequest):
    kind: Literal["project"] = "project"
    reading: str
    classifier: str | None = None
    supsom: str | None = None
    centre: bool = False

    @property
    def if_rekeyed(self) -> str:
        return RENAMED

    def needs(self) -> set[str]:
        return set(filter(None, [self.map, self.reading, self.classifier, self.supsom]))

    def identity(self, store: "Store") -> dict[str, Any]:
        return super().identity(store) | {
            "classes": class_names(store, self.classifier),
            "checks": PROJECTION_VERSION,
        }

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
    Read
    | Download
    | Fit
    | Follow
    | Apply
    | RankSets
    | FitSupSom
    | FitClassifier
    | Project
    | Agree
    | Freeze
    | ImportReference
    | Report,
    Field(discriminator="kind"),
]
ID = re.compile(r"\b(?:[0-9a-f]{24}|[0-9a-f]{12})\b")
parse_request = TypeAdapter[AnyRequest](AnyRequest).validate_json


def with_ids(request: Request, ids: Mapping[str, str]) -> AnyRequest:
    """About other cohorts, revisions, uploads or jobs: those that `ids` gives for its own."""
    return parse_request(ID.sub(lambda old: ids.get(old[0], old[0]), request.model_dump_json()))
