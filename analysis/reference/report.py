"""What a reference says of new samples. It stands alone: nothing in it names a reference sample."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from exprism.analysis.core.stored import SAVED_APART, save_together
from exprism.analysis.method import Result
from exprism.analysis.method.scorer import Section
from exprism.analysis.readers import Receipt
from exprism.analysis.reference.frozen import Label
from exprism.analysis.reference.scorers import SCORERS
from exprism.analysis.summary.methods_text import citations
from exprism.analysis.util.output import render


@dataclass(frozen=True, eq=False)
class SampleReport(Result):
    reference: Label
    receipt: Receipt
    samples: pd.DataFrame
    """A row per sample: its verdict, sex, group and risk, and a note on each part that is withheld."""
    notes: tuple[str, ...]
    methods: tuple[str, ...]
    software: str
    sections: dict[str, Section] = field(default_factory=dict, metadata=SAVED_APART)
    """By the folders of their scorers."""

    def __post_init__(self) -> None:
        for section in self.sections.values():
            for name in ("notes", "methods"):
                vars(self)[name] = tuple(map(section.censored, getattr(self, name)))

    def save(self, folder: Path) -> None:
        save_together(folder, self, *self.sections.values())

    @classmethod
    def load(cls, folder: Path) -> Self:
        kinds = {scorer.folder: scorer.section for scorer in SCORERS if scorer.section}
        sections = {name: kind.load(folder) for name, kind in kinds.items() if kind.is_in(folder)}
        return replace(super().load(folder), sections=sections)

    def _section_tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for each in self.sections.values() for name, table in each.tables().items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"samples": self.samples}
        for name, table in self._section_tables().items():
            named = table.assign(position=table["position"].map(self.samples["sample"]))
            tables[name] = named.rename(columns={"position": "sample"})
        return tables

    def summary(self) -> dict[str, Any]:
        verdicts = self.samples["verdict"].value_counts().to_dict()
        return {"reference": self.reference.model_dump(), "verdicts": verdicts, "notes": list(self.notes)}

    def methods_paragraph(self) -> str:
        return " ".join(self.methods)

    def blurred(self) -> Self:
        """For those who may not read the reference."""
        return replace(self, sections={name: each.blurred() for name, each in self.sections.items()})

    def html(self, position: int | None = None, caution: str = "") -> str:
        """One file that needs nothing else: of all the samples, or of one with no word of the others."""
        positions = range(len(self.samples)) if position is None else [position]
        return render(
            "reference/report.html",
            report=self,
            caution=caution,
            samples=list(map(self._sample, positions)),
            whole_upload=len(positions) == len(self.samples),
            citations=citations(self.methods),
        )

    def _sample(self, position: int) -> dict[str, Any]:
        (sample,) = _records(self.samples.iloc[[position]].assign(position=position))
        tables = self._section_tables().items()
        return sample | {name: _records(table[table["position"] == position]) for name, table in tables}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
