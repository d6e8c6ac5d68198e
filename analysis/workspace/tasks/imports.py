"""The request to read uploaded files."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import Field

from exprism.analysis.core import Units
from exprism.analysis.errors import NotFound
from exprism.analysis.method import Progress
from exprism.analysis.readers import Reading, Source, read_cohort
from exprism.analysis.readers.receipt import changes_the_table, following, is_about_samples
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.request import QuickRequest

READER_VERSION = 3
"""Part of the cache key: raise it whenever the same files would be read differently."""


class Read(QuickRequest):
    """Read uploaded files, as a cohort to be or, with `cohort`, as new samples for that cohort."""

    kind: Literal["read"] = "read"
    expression: tuple[str, ...]
    samples: str | tuple[str, ...] | None = None
    """One sample table, or several."""
    answers: dict[str, str] = Field(default_factory=dict)
    reference: str | None = None
    """Or as new samples for this frozen reference, with which they are deleted."""

    def needs(self) -> set[str]:
        return {self.reference} if self.reference else set()

    @property
    def expires(self) -> bool:
        return bool(self.cohort or self.reference)

    @property
    def if_rekeyed(self) -> str:
        return ""

    @property
    def sample_tables(self) -> tuple[str, ...]:
        return (self.samples,) if isinstance(self.samples, str) else self.samples or ()

    def serves(self, cohort: str | None) -> bool:
        """As new samples for this cohort or, with None, as a cohort to be."""
        return self.cohort == cohort and not self.reference

    def answered(self, shown: Mapping[str, str], given: Mapping[str, str], confirm: bool) -> Self:
        """With the answers that differ from those `shown`, or with `confirm` all that were `given`.

        An answer that changes the table voids those after it, which were given of another table.
        """
        changed = {key: answer for key, answer in given.items() if answer != shown.get(key)}
        answers, order = self.answers | (dict(given) if confirm else {}), list(shown)
        first = next(
            (i for i, key in enumerate(order) if key in changed and changes_the_table(key)), len(order)
        )
        void = {*order[first:], *(["units"] if first < len(order) else [])}
        void |= {later for key in {*changed, *void} for later in following(key)}
        return self.model_copy(
            update={"answers": {k: a for k, a in answers.items() if k not in void} | changed}
        )

    def with_sample_tables(self, uploads: Sequence[str]) -> Self:
        """What was said of the old tables, such as which code means death, is not taken for the new."""
        answers = {key: answer for key, answer in self.answers.items() if not is_about_samples(key)}
        return self.model_copy(update={"samples": tuple(uploads) or None, "answers": answers})

    def with_files(self, uploads: Sequence[str]) -> Self:
        return self.model_copy(update={"expression": tuple(dict.fromkeys(uploads)), "answers": {}})

    def uploads(self) -> set[str]:
        return {*self.expression, *self.sample_tables}

    def identity(self, context: Context) -> dict[str, Any]:
        return {**self.model_dump(), "version": READER_VERSION}

    def file_names(self, context: Context) -> str:
        return listed((source.name for source in stored(context, self.expression)), 2)

    def title(self, context: Context) -> str:
        return f"Read {self.file_names(context)}"

    def run(self, context: Context, progress: Progress) -> Reading:
        expression, samples = stored(context, self.expression), stored(context, self.sample_tables)
        return read_cohort(expression, samples, self.answers, progress, self._expected_units(context))

    def _expected_units(self, context: Context) -> Units | None:
        """An upload can still be read once its cohort or reference is out of reach."""
        with suppress(NotFound):
            if self.reference:
                return context.reference_units(self.reference)
            if self.cohort:
                return context.record(self.cohort).units
        return None


class ReadAlone(Read):
    """New samples that came while there was no cohort. Any later one can score them."""

    kind: Literal["read-alone"] = "read-alone"  # type: ignore[assignment]

    @property
    def expires(self) -> bool:
        return True

    def serves(self, cohort: str | None) -> bool:
        return cohort is not None


def stored(context: Context, uploads: tuple[str, ...]) -> list[Source]:
    return [context.upload(upload) for upload in uploads]
