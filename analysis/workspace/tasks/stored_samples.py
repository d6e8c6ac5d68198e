"""The request to take a stored cohort as new samples for another."""

from typing import Any, Literal, Self

import numpy as np

from exprism.analysis.core import Cohort
from exprism.analysis.genes.identifiers import match
from exprism.analysis.method import Progress
from exprism.analysis.readers import Reading
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.imports import Read


class ReadStored(Read):
    """A reading like any other, except that `expression` names a cohort rather than uploads."""

    kind: Literal["stored"] = "stored"  # type: ignore[assignment]
    cohort: str
    table: str | None = None
    """The revision of that cohort's sample table."""

    @classmethod
    def of(cls, source: CohortRecord, cohort: str) -> Self:
        return cls(cohort=cohort, expression=(source.id,), table=source.revision)

    @property
    def copies(self) -> str:
        return self.expression[0]

    @property
    def if_rekeyed(self) -> str:
        return "The sample table of the cohort that these samples are from has been changed since."

    def today(self, context: Context) -> tuple[Self, dict[str, str]]:
        return self.of(context.record(self.copies), self.cohort), {}

    def check(self, context: Context) -> None:
        context.check_copyable(self.copies)

    def uploads(self) -> set[str]:
        return set()

    def identity(self, context: Context) -> dict[str, Any]:
        return self.model_dump()

    def file_names(self, context: Context) -> str:
        record = context.find_record(self.copies)
        return record.name if record else "a deleted cohort"

    def title(self, context: Context) -> str:
        return f"Take the samples of {self.file_names(context)}"

    def run(self, context: Context, progress: Progress) -> Reading:
        samples, target = (
            context.cohort(self.copies, self.table).uncorrected,
            context.find_record(self.cohort),
        )
        warnings = []
        if target and (both := _in_both(samples, context.cohort(target.id, target.revision))):
            warnings.append(
                f"{target.name} itself holds {len(both):,} of these samples ({listed(both, 3)}). Its models "
                "learnt from them, so their verdicts and predictions are optimistic and their outliers "
                "hidden."
            )
        # Its own questions and notes were settled when it was imported.
        now = {"questions": (), "notes": tuple(warnings), "warnings": tuple(warnings), "preprocessing": ""}
        return Reading(
            samples, context.record(self.copies).receipt.model_copy(update=now | {"units": samples.units})
        )


def _in_both(samples: Cohort, reference: Cohort) -> list[str]:
    """Those with the same name and values, as a derived cohort has. A name alone, such as S1, says little."""
    rows = match(reference.genes, samples.genes)
    theirs = np.flatnonzero(rows >= 0)[:1000]
    columns = reference.samples.index.get_indexer(samples.samples.index)
    own, other = samples.values[rows[theirs]], reference.values[theirs]
    return [
        name
        for i, (name, column) in enumerate(zip(samples.samples.index, columns, strict=True))
        if column >= 0 and len(theirs) and np.allclose(own[:, i], other[:, column], equal_nan=True)
    ]
