"""The requests that read several methods' results: agreement, references and sample reports."""

from abc import ABC
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, get_args, get_type_hints

from exprism.analysis.core.variables import as_text
from exprism.analysis.method import Progress
from exprism.analysis.readers import Reading
from exprism.analysis.reference import Label, Reference, SampleReport, freeze, read_reference, report
from exprism.analysis.signature import SignatureResult
from exprism.analysis.som import Projection
from exprism.analysis.summary import components
from exprism.analysis.summary.agreement import Agreement, agree
from exprism.analysis.summary.fits import Fits
from exprism.analysis.sweep import Model
from exprism.analysis.sweep.models import Models
from exprism.analysis.util import files
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.request import RENAMED, QuickRequest, Request, TableRequest

if TYPE_CHECKING:
    from exprism.analysis.workspace.store import Store

VERSION = 1
"""Part of the cache key: raise it whenever the same results would give another agreement or reference."""
REPORT_VERSION = 2
"""Likewise, whenever the same reference would give another report."""


def load_fits(
    store: "Store", cohort: str, revision: str | None, keys: dict[str, str], signatures: tuple[str, ...] = ()
) -> Fits:
    """`keys` names a finished job for some of the fields."""
    kinds = get_type_hints(Fits)
    return Fits(
        store.cohorts.load_revision(cohort, revision),
        signatures=tuple(store.jobs.result(key, SignatureResult) for key in signatures),
        **{name: store.jobs.result(key, get_args(kinds[name])[0]) for name, key in keys.items()},
    )


def class_names(store: "Store", classifier: str | None) -> list[str]:
    """Today's names of a classifier's groups. What holds them is made again if they change."""
    job = store.jobs.find(classifier) if classifier else None
    if not (job and isinstance(request := job.request, TableRequest)):
        return []
    samples = store.cohorts.load_revision(request.cohort, request.revision).samples
    return list(as_text(samples[request.grouping]).dropna().unique())


def fingerprint(store: "Store", cohort: str, fits: dict[str, str], signatures: tuple[str, ...]) -> str:
    """Of a reference with these models."""
    expression = store.cohorts.record(cohort).expression_hash
    names = class_names(store, fits.get("classifier"))
    return files.digest([expression, fits, sorted(signatures), names])[:12]


def _usual_model(store: "Store", fits: Fits, keys: dict[str, str]) -> Model | None:
    if not (sweep := fits.sweep):
        return None
    checkpoints = store.jobs.get(keys["sweep"]).request_as(Fit).checkpoints(store)
    return Models(fits.cohort, sweep.settings, sweep.design, checkpoints).behind(sweep, sweep.usual_model)


class _Spanning(Request, ABC):
    def identity(self, store: "Store") -> dict[str, Any]:
        return {**self.model_dump(exclude={"revision"}), "version": VERSION}


class Agree(_Spanning):
    kind: Literal["agreement"] = "agreement"
    cohort: str
    fits: dict[str, str]

    @property
    def shared(self) -> bool:
        return True

    def needs(self) -> set[str]:
        return set(self.fits.values())

    def title(self, store: "Store") -> str:
        return "Where methods agree"

    def run(self, store: "Store", progress: Progress) -> Agreement:
        fits = load_fits(store, self.cohort, None, self.fits)
        model = _usual_model(store, fits, self.fits)
        found = [
            fits.som and components.of_spots(fits.som),
            fits.sweep and model and components.of_features(fits.sweep, model),
            fits.supersets and components.of_supersets(fits.supersets),
        ]
        return agree([each for each in found if isinstance(each, components.Components)], 0, progress)


class NewReference(_Spanning, QuickRequest, ABC):
    label: Label

    @property
    def if_rekeyed(self) -> str:
        return RENAMED if self.cohort else ""


class Freeze(NewReference):
    """With `cohort`, the cohort's models as they stand, which go with it. Without, a reference that lasts."""

    kind: Literal["freeze"] = "freeze"
    source: str
    revision: str | None
    fits: dict[str, str]
    signatures: tuple[str, ...]

    def needs(self) -> set[str]:
        return {*self.fits.values(), *self.signatures} if self.cohort else set()

    def today(self, store: "Store") -> tuple[Self, dict[str, str]]:
        now = {"fingerprint": fingerprint(store, self.source, self.fits, self.signatures)}
        revision = store.cohorts.record(self.source).revision
        return self.model_copy(update={"label": self.label.model_copy(update=now), "revision": revision}), {}

    def check(self, store: "Store") -> None:
        if not self.cohort:
            store.cohorts.check_copyable(self.source)

    def title(self, store: "Store") -> str:
        return "Gather the models for reports" if self.cohort else f"Reference {self.label.title}"

    def run(self, store: "Store", progress: Progress) -> Reference:
        progress(0.2, "Gathering the models")
        fits = load_fits(store, self.source, self.revision, self.fits, self.signatures)
        return freeze(self.label, fits, _usual_model(store, fits, self.fits))


class ImportReference(NewReference):
    kind: Literal["reference"] = "reference"
    upload: str

    def uploads(self) -> set[str]:
        return {self.upload}

    def title(self, store: "Store") -> str:
        return f"Reference {self.label.title}"

    def run(self, store: "Store", progress: Progress) -> Reference:
        with files.scratch_folder(store.jobs.folder / "unpacked") as folder:
            return replace(read_reference(store.uploads.source(self.upload).path, folder), label=self.label)


class Report(_Spanning, QuickRequest):
    kind: Literal["report"] = "report"
    reference: str
    reading: str
    candidates: tuple[str, ...] = ()
    projection: str | None = None
    trial: bool = False
    """Made only to see what another version of the reference would change."""

    def identity(self, store: "Store") -> dict[str, Any]:
        return super().identity(store) | {"version": REPORT_VERSION}

    @property
    def outlasts_models(self) -> bool:
        return True

    def needs(self) -> set[str]:
        return set(filter(None, [self.reference, self.reading, self.projection]))

    def check(self, store: "Store") -> None:
        if not store.jobs.find(self.reference):
            store.for_scoring(self.reference)

    def title(self, store: "Store") -> str:
        return f"Report on {store.jobs.get(self.reading).request_as(Read).file_names(store)}"

    def run(self, store: "Store", progress: Progress) -> SampleReport:
        jobs = store.jobs
        projection = jobs.result(self.projection, Projection) if self.projection else None
        (owner, reference), reading = store.for_scoring(self.reference), jobs.result(self.reading, Reading)
        made = report(reference, reading, self.candidates, projection, progress)
        return made if owner == store.owner else made.blurred()
