"""What a reference says of new samples. It stands alone: nothing in it names a reference sample."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.method import Result
from exprism.analysis.readers import Receipt
from exprism.analysis.reference.frozen import Label
from exprism.analysis.som.images import portrait_image
from exprism.analysis.som.small_groups import nameless, only_classes, without_names
from exprism.analysis.summary.methods_text import citations

MOST_CALLS_SHOWN = 30
_CLOUD_CELLS, _FEWEST_IN_CELL = 16, 3


@dataclass(frozen=True, eq=False)
class SampleReport(Result):
    reference: Label
    receipt: Receipt
    samples: pd.DataFrame
    """A row per sample: its verdict, sex, group and risk, and a note on each part that is withheld."""
    metagenes: Array
    limit: float
    """Full colour in a portrait."""
    group_portraits: pd.DataFrame
    nearest: pd.DataFrame
    """This and the next four have the `position` of the sample that a row is about."""
    calls: pd.DataFrame
    candidates: pd.DataFrame
    features: pd.DataFrame
    supersets: pd.DataFrame
    cloud: Array
    """The reference samples on the first two latent features, as 2 x samples."""
    cloud_axes: tuple[str, ...]
    classifier: dict[str, Any] | None
    risk_evidence: str
    notes: tuple[str, ...]
    methods: tuple[str, ...]
    software: str

    def __post_init__(self) -> None:
        if not self.classifier:
            return
        known, left_out = self.classifier["classes"], self.classifier["left_out"]
        vars(self).update(
            group_portraits=self.group_portraits.loc[:, self.group_portraits.columns.isin(known)],
            nearest=self.nearest.assign(group=only_classes(self.nearest["group"], known, "")),
            classifier=self.classifier | {"left_out": list(nameless(left_out))},
            notes=without_names(self.notes, left_out),
            methods=without_names(self.methods, left_out),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        names, parts = self.samples["sample"], ("nearest", "calls", "candidates", "features", "supersets")
        tables = {part: getattr(self, part).rename(columns={"position": "sample"}) for part in parts}
        named = {part: table.assign(sample=table["sample"].map(names)) for part, table in tables.items()}
        return {"samples": self.samples, **named}

    def summary(self) -> dict[str, Any]:
        verdicts = self.samples["verdict"].value_counts().to_dict()
        return {"reference": self.reference.model_dump(), "verdicts": verdicts, "notes": list(self.notes)}

    def methods_paragraph(self) -> str:
        return " ".join(self.methods)

    def blurred(self) -> Self:
        """For those who may not read the reference: its cloud as the cells that hold several samples."""
        cloud = self.cloud
        if cloud.size:
            counts, edges = np.histogramdd(cloud.T, _CLOUD_CELLS, _wide_limits(cloud).tolist())
            cells = np.nonzero(counts >= _FEWEST_IN_CELL)
            cloud = np.array(
                [(edge[cell] + edge[cell + 1]) / 2 for edge, cell in zip(edges, cells, strict=True)]
            )
        return replace(self, cloud=cloud, nearest=self.nearest.round({"r": 2}))

    def html(self, position: int | None = None, caution: str = "") -> str:
        """One file that needs nothing else: of all the samples, or of one with no word of the others."""
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        pages = Environment(
            loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
        )
        positions = range(len(self.samples)) if position is None else [position]
        return pages.get_template("report.html").render(
            report=self,
            caution=caution,
            samples=list(map(self._sample, positions)),
            whole_upload=len(positions) == len(self.samples),
            groups={
                name: portrait_image(own.to_numpy(), self.limit) for name, own in self.group_portraits.items()
            },
            citations=citations(self.methods),
            most_calls=MOST_CALLS_SHOWN,
        )

    def _sample(self, position: int) -> dict[str, Any]:
        def records(table: pd.DataFrame) -> list[dict[str, Any]]:
            return list(table.astype(object).where(table.notna(), None).to_dict("records"))

        (sample,), parts = (
            records(self.samples.iloc[[position]]),
            ("nearest", "calls", "candidates", "features", "supersets"),
        )
        sample |= {part: records(getattr(self, part).query(f"position == {position}")) for part in parts}
        sample["image"], sample["points"] = portrait_image(self.metagenes[:, position], self.limit), []
        if sample["x"] is not None and sample["y"] is not None:
            points = np.c_[self.cloud, [sample["x"], sample["y"]]]
            low, span = points.min(axis=1, keepdims=True), np.ptp(points, axis=1, keepdims=True)
            sample["points"] = (
                (8 + 184 * (points - low) / np.maximum(span, 1e-12)).round().T.astype(int).tolist()
            )
        return sample


def _wide_limits(cloud: Array) -> Array:
    """From the mean and spread, as the least and greatest values are each one sample's."""
    return np.asarray(cloud.mean(axis=1)[:, None] + np.outer(cloud.std(axis=1), [-3, 3]))
