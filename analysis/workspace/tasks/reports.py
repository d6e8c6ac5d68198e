"""The requests that read several methods' results: agreement, references and sample reports."""

from abc import ABC
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from exprism.analysis.method import Progress, Results
from exprism.analysis.methods import anchor_step, steps_with
from exprism.analysis.readers import Reading
from exprism.analysis.reference import Label, Reference, SampleReport, freeze, read_reference, report
from exprism.analysis.summary.agreement import Agreement, agree
from exprism.analysis.util import files
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.fitting import Fit, group_names, result_of
from exprism.analysis.workspace.tasks.imports import Read
from exprism.analysis.workspace.tasks.request import RENAMED, QuickRequest, Request

VERSION = 2
"""Part of the cache key: raise it whenever the same results would give another reference."""
AGREEMENT_VERSION = 2
REPORT_VERSION = 4
"""Likewise, of an agreement and of a report."""


def load_results(
    context: Context, cohort: str, revision: str | None, keys: Mapping[str, str], others: Sequence[str] = ()
) -> Results:
    """`keys` names a finished job for some of the analysis's steps."""
    requests = [context.job(key).request for key in keys.values()]
    fits = [each for each in requests if isinstance(each, Fit) and each.work.checkpoints_span]
    return Results(
        context.cohort(cohort, revision),
        {step: result_of(context, key) for step, key in keys.items()},
        others=tuple(result_of(context, key) for key in others),
        checkpoints={fit.work.result: fit.checkpoints(context) for fit in fits},
    )


def fingerprint(context: Context, cohort: str, fits: dict[str, str], signatures: tuple[str, ...]) -> str:
    """Of a reference with these models."""
    expression = context.record(cohort).expression_hash
    names = group_names(context, fits.values())
    return files.digest([expression, fits, sorted(signatures), names, VERSION])[:12]


class _OfSeveral(Request, ABC):
    def identity(self, context: Context) -> dict[str, Any]:
        return {**self.model_dump(exclude={"revision"}), "version": VERSION}


class Agree(_OfSeveral):
    kind: Literal["agreement"] = "agreement"
    cohort: str
    fits: dict[str, str]

    @property
    def shared(self) -> bool:
        return True

    def needs(self) -> set[str]:
        return set(self.fits.values())

    def identity(self, context: Context) -> dict[str, Any]:
        return super().identity(context) | {"version": AGREEMENT_VERSION}

    def renames(self, context: Context) -> dict[str, str]:
        record = context.find_record(self.cohort)
        return record.renames.get(anchor_step(), {}) if record else {}

    def title(self, context: Context) -> str:
        return "Agreement between methods"

    def run(self, context: Context, progress: Progress) -> Agreement:
        results = load_results(context, self.cohort, None, self.fits)
        found = {step: result.as_components(results) for step, result in results.items()}
        return agree(dict.fromkeys(steps_with("as_components")) | found, progress=progress)


class NewReference(_OfSeveral, QuickRequest, ABC):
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
    """The runs of the methods that are no step of the analysis."""

    def needs(self) -> set[str]:
        return self.awaits() if self.cohort else set()

    def awaits(self) -> set[str]:
        return {*self.fits.values(), *self.signatures}

    def today(self, context: Context) -> tuple[Self, dict[str, str]]:
        now = {"fingerprint": fingerprint(context, self.source, self.fits, self.signatures)}
        revision = context.record(self.source).revision
        return self.model_copy(update={"label": self.label.model_copy(update=now), "revision": revision}), {}

    def check(self, context: Context) -> None:
        context.cohort(self.source, None).require_fit_for_new_samples()
        if not self.cohort:
            context.check_copyable(self.source)

    def title(self, context: Context) -> str:
        return "Gather the models for reports" if self.cohort else f"Reference {self.label.title}"

    def run(self, context: Context, progress: Progress) -> Reference:
        progress(0.2, "Gathering the models")
        return freeze(
            self.label, load_results(context, self.source, self.revision, self.fits, self.signatures)
        )


class ImportReference(NewReference):
    kind: Literal["reference"] = "reference"
    upload: str

    def uploads(self) -> set[str]:
        return {self.upload}

    def title(self, context: Context) -> str:
        return f"Reference {self.label.title}"

    def run(self, context: Context, progress: Progress) -> Reference:
        with files.scratch_folder(context.scratch) as folder:
            return replace(read_reference(context.upload(self.upload).path, folder), label=self.label)


class Report(_OfSeveral, QuickRequest):
    kind: Literal["report"] = "report"
    reference: str
    reading: str
    candidates: tuple[str, ...] = ()
    projection: str | None = None
    centre: bool = False
    """Where there is no `projection`, which says so itself."""
    trial: bool = False
    """Made only to see what another version of the reference would change."""

    def identity(self, context: Context) -> dict[str, Any]:
        return super().identity(context) | {"version": REPORT_VERSION}

    @property
    def outlasts_models(self) -> bool:
        return True

    def needs(self) -> set[str]:
        return set(filter(None, [self.reference, self.reading, self.projection]))

    def check(self, context: Context) -> None:
        if not context.find_job(self.reference):
            context.reference(self.reference)

    def title(self, context: Context) -> str:
        return (
            f"Report on {context.request(self.reading, Read).file_names(context)}{', centred' * self.centre}"
        )

    def run(self, context: Context, progress: Progress) -> SampleReport:
        projection = result_of(context, self.projection) if self.projection else None
        (owner, reference), reading = context.reference(self.reference), context.result(self.reading, Reading)
        made = report(reference, reading, self.candidates, projection, progress, self.centre)
        return made if owner == context.owner else made.blurred()
