"""The request to download a TCGA study from UCSC Xena, and read it."""

from typing import Any, Literal, Self

from exprism.analysis.method import Progress
from exprism.analysis.readers import Reading, tcga
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.imports import Read, stored


class Download(Read):
    """A reading like any other, except that `expression` names a study rather than uploads."""

    kind: Literal["xena"] = "xena"  # type: ignore[assignment]

    @classmethod
    def of(cls, study: str, **fields: Any) -> Self:
        return cls(expression=(tcga.checked_study(study),), **fields)

    @property
    def quick(self) -> bool:
        return False

    def uploads(self) -> set[str]:
        return set(self.sample_tables)

    def file_names(self, context: Context) -> str:
        return self.expression[0]

    def title(self, context: Context) -> str:
        return f"Download {self.expression[0]} from UCSC Xena"

    def run(self, context: Context, progress: Progress) -> Reading:
        tables = stored(context, self.sample_tables)
        return tcga.read_tcga(self.expression[0], context.downloads, tables, self.answers, progress)
