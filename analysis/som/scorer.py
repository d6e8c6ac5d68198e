"""The map and its classifier in a reference, and the portrait in a sample's report.

A label that few patients have, or their mean portrait, can identify them. So both name only the classifier's
classes, and see to that whenever they are made or loaded.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.variables import as_text
from exprism.analysis.genes.identifiers import labels as gene_labels
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.method import Result, Results
from exprism.analysis.method.scorer import Batch, Gate, Scorer, Scores, Section, by_sample, numbered_samples
from exprism.analysis.som.batch import prepare
from exprism.analysis.som.classification.classifier import SMALLEST_CLASS, Classifier
from exprism.analysis.som.images import portrait_image, shared_limit
from exprism.analysis.som.outlines import Outline, outline
from exprism.analysis.som.portraits import group_portraits, portrait_correlations
from exprism.analysis.som.projection import Projection
from exprism.analysis.som.result import SomResult
from exprism.analysis.som.whole_cohort import project_cohort
from exprism.analysis.util.wording import listed

NEAREST, GENES_BEHIND = 5, 10
_NAMELESS = f"groups of fewer than {SMALLEST_CLASS} patients"
_BEHIND_METHODS = (
    " The genes behind a predicted group were those with the largest product of their z-score and their "
    "weight for that group, less the mean of their weights for the others."
)
_COLUMNS = ["verdict", "reason", "predicted", "probability", "genes_measured", "active_spots"]
_BEHIND, _SPOTS = ["gene", "z", "weight"], ["spot", "name", "expression"]


@dataclass(frozen=True, eq=False)
class FrozenClassifier(Scorer):
    """The map does its scoring. Every reference has one, even if empty, until its clinical fields go."""

    folder, order = "clinical", 1

    groups: pd.DataFrame
    """A row per sample, and a column for the classifier's variable."""
    classifier: Classifier | None

    def __post_init__(self) -> None:
        if classifier := self.classifier:
            vars(self).update(
                groups=self.groups.astype(object).where(self.groups.isin(classifier.classes), None),
                classifier=replace(classifier, left_out=(_NAMELESS,) if classifier.left_out else ()),
            )

    @classmethod
    def freeze(cls, results: Results) -> Self:
        if not (classifier := results.find(Classifier)):
            return cls(pd.DataFrame(), None)
        groups = as_text(results.cohort.samples[classifier.variable])
        return cls(groups.reset_index(drop=True).to_frame(), classifier)

    @property
    def description(self) -> str:
        return f"{self.classifier.variable} classifier" if self.classifier else ""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classifier.classes if self.classifier else ()


@dataclass(frozen=True, eq=False)
class PortraitSection(Section):
    first_page, template = "som/first_page.html", "som/report.html"

    metagenes: Array
    limit: float
    """Full colour in a portrait."""
    group_portraits: pd.DataFrame
    nearest: pd.DataFrame
    classifier: dict[str, Any] | None
    spot_nodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row per node, and a column of flags for each spot."""
    spots: pd.DataFrame = field(default_factory=lambda: by_sample(_SPOTS))
    """The active ones, the highest first."""
    group_genes: pd.DataFrame = field(default_factory=lambda: by_sample(_BEHIND))
    """Those that speak most for the predicted group."""

    def __post_init__(self) -> None:
        if self.classifier:
            known, groups = self.classifier["classes"], self.nearest["group"].astype(object)
            vars(self).update(
                group_portraits=self.group_portraits.loc[:, self.group_portraits.columns.isin(known)],
                nearest=self.nearest.assign(group=groups.where(groups.isin(known), "")),
                small_groups=self.classifier["left_out"],
                classifier=self.classifier | {"left_out": [_NAMELESS] if self.classifier["left_out"] else []},
            )

    def censored(self, text: str) -> str:
        names = vars(self).get("small_groups")
        return text.replace(f": {listed(names)}.", f": {_NAMELESS}.") if names else text

    def blurred(self) -> Self:
        return replace(self, nearest=self.nearest.round({"r": 2}))

    def decisions(self, sample: pd.Series) -> dict[str, str]:
        return {"Verdict": sample["verdict"], "Predicted group": sample["predicted"] or "none"}

    def image(self, position: int) -> str:
        return portrait_image(self.metagenes[:, position], self.limit)

    @property
    def grid(self) -> int:
        return math.isqrt(len(self.metagenes))

    def outline(self, spot: str) -> Outline:
        return outline(self.spot_nodes[spot].to_numpy())

    @property
    def group_images(self) -> dict[str, str]:
        return {
            name: portrait_image(own.to_numpy(), self.limit) for name, own in self.group_portraits.items()
        }


@dataclass(frozen=True, eq=False)
class FrozenMap(SomResult, Gate):
    folder, section, description = "som", PortraitSection, "map"

    known_tissues: Tissues | None = None
    """`tissues`, which would otherwise be worked out again for each report."""
    spot_names: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Likewise, the `about` of its spots."""

    def __post_init__(self) -> None:
        if self.known_tissues:
            vars(self)["tissues"] = self.known_tissues
        if len(self.spot_names):
            vars(self.spots())["about"] = self.spot_names

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        if not (som := results.find(SomResult)):
            return None
        samples = tuple(numbered_samples(results.cohort))
        return cls.copy_of(som, samples=samples, known_tissues=som.tissues, spot_names=som.spots().about)

    def centres(self, applied: Result) -> bool:
        return isinstance(applied, Projection) and applied.centred

    def project_cohort(self, cohort: Cohort, scorers: Sequence[Scorer]) -> Projection:
        classifiers = (each.classifier for each in scorers if isinstance(each, FrozenClassifier))
        return project_cohort(self, cohort, next(classifiers, None))

    def score(self, batch: Batch) -> Scores:
        frozen = next((each for each in batch.scorers if isinstance(each, FrozenClassifier)), None)
        classifier = frozen.classifier if frozen else None
        projection = batch.applied or self.apply(batch.cohort, centre=batch.centred, classifier=classifier)
        assert isinstance(projection, Projection)
        labels, portraits = np.full(len(self.samples), ""), pd.DataFrame()
        if frozen and classifier:
            groups = frozen.groups.iloc[:, 0]
            labels = groups.fillna("").to_numpy()
            portraits = group_portraits(self.metagenes, pd.Categorical(groups))
        r = portrait_correlations(projection.metagenes, self.metagenes)
        nearest = by_sample(
            ["r", "group"],
            range(len(r)),
            lambda i: pd.DataFrame({"r": r[i], "group": labels}).nlargest(NEAREST, "r"),
        )
        spots = self.spots()
        section = PortraitSection(
            metagenes=projection.metagenes,
            limit=shared_limit(self.metagenes),
            group_portraits=portraits,
            nearest=nearest,
            classifier=projection.classifier,
            spot_nodes=pd.DataFrame({name: spots.labels == i for i, name in enumerate(spots.names)}),
            spots=self._active_spots(projection),
            group_genes=self._genes_behind(classifier, batch, projection)
            if classifier
            else by_sample(_BEHIND),
        )
        return Scores(
            section,
            {
                **spots.with_names(projection.samples[_COLUMNS]),
                "classifiable": projection.classifiable,
            },
            projection.notes,
            [self.methods_paragraph(), projection.methods_paragraph() + _BEHIND_METHODS * bool(classifier)],
        )

    def _active_spots(self, projection: Projection) -> pd.DataFrame:
        spots = self.spots()
        table = pd.DataFrame({"spot": spots.names, "name": spots.about["name"].to_numpy()})
        expression, active = projection.spot_expression(spots), projection.samples["active_spots"]

        def rows(i: int) -> pd.DataFrame:
            own = table.assign(expression=expression[:, i])[table["spot"].isin(active.iloc[i].split())]
            return own.sort_values("expression", ascending=False)

        return by_sample(_SPOTS, range(len(active)), rows)

    def _genes_behind(self, classifier: Classifier, batch: Batch, projection: Projection) -> pd.DataFrame:
        """By z-score, or the genes that vary most in any sample would lead. Only measured ones count."""
        rows, predicted = classifier.rows, projection.samples["predicted"].to_numpy()
        centred = prepare(self, batch.cohort, batch.centred).centred[rows]
        z = centred / np.sqrt(self.variation.variances[rows, None].clip(1e-12))
        names = gene_labels(self.genes).to_numpy()[rows]

        def behind(i: int) -> pd.DataFrame:
            own = classifier.classes.index(predicted[i])
            weight = classifier.weights[:, own] - np.delete(classifier.weights, own, axis=1).mean(axis=1)
            table = pd.DataFrame({"gene": names, "z": z[:, i], "weight": weight, "say": weight * z[:, i]})
            return table[table["say"] > 0].nlargest(GENES_BEHIND, "say")

        return by_sample(_BEHIND, np.flatnonzero(np.isin(predicted, classifier.classes)), behind)
