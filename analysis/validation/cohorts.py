"""The two sides of a validation: the discovery, and each new cohort without the patients seen before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import match, species_remark
from exprism.analysis.programmes import Programmes
from exprism.analysis.reference import Reference
from exprism.analysis.som import FEWEST_TO_CENTRE, Classifier, Projection, SomResult
from exprism.analysis.som.classification.classifier import SMALLEST_CLASS
from exprism.analysis.som.scorer import FrozenClassifier
from exprism.analysis.util.wording import counted
from exprism.analysis.validation.modules import Modules
from exprism.analysis.validation.overlap import shared

T = TypeVar("T")
FEWEST_PATIENTS = FEWEST_TO_CENTRE
_STANDARDISED = (
    "Each gene was standardised within it, which removes differences of level and scale between platforms."
)
_CENTRED = (
    "Its samples did not fit the map as they were, so for portraits and predictions it was centred on its "
    "own mean."
)
_AS_IT_WAS = "Its samples fitted the map as they were, so each was projected and classified alone."


@dataclass(frozen=True, eq=False)
class Discovery:
    reference: Reference
    cohort: Cohort | None
    """That which the models were fitted to, if it is at hand. A reference alone has no sample table."""

    @property
    def name(self) -> str:
        return self.reference.label.title

    def model(self, kind: type[T]) -> T | None:
        return next((each for each in self.reference.scorers.values() if isinstance(each, kind)), None)

    @property
    def som(self) -> SomResult:
        gate = self.reference.gate
        assert isinstance(gate, SomResult)
        return gate

    @cached_property
    def modules(self) -> Modules:
        return Modules.of(self.model(Programmes), self.som)

    @property
    def classes(self) -> tuple[str, ...]:
        return frozen.classes if (frozen := self.model(FrozenClassifier)) else ()

    @property
    def classifier(self) -> Classifier:
        if not (frozen := self.model(FrozenClassifier)) or not frozen.classifier:
            raise Refusal(
                f"{self.name} has no classifier. That takes two or more groups of at least {SMALLEST_CLASS} "
                "patients."
            )
        return frozen.classifier

    @property
    def groups(self) -> pd.Categorical:
        """Each sample's class."""
        classes, frozen = self.classifier.classes, self.model(FrozenClassifier)
        assert frozen
        return pd.Categorical(frozen.groups.iloc[:, 0], classes)


class Offered(NamedTuple):
    name: str
    cohort: Cohort
    projection: Projection | str
    """On the discovery's map, or why there is none."""


@dataclass(frozen=True, eq=False)
class NewCohort:
    name: str
    cohort: Cohort
    projection: Projection | str
    left_out: pd.DataFrame
    """sample, also_in, evidence."""
    genes_measured: str
    """As a sentence."""

    @property
    def platform(self) -> str:
        """How it was allowed for, in words fit for a paper."""
        placing = self.obstacle or (_CENTRED if self.projected.centred else _AS_IT_WAS)
        return f"{self.genes_measured} {_STANDARDISED} {placing}"

    @property
    def obstacle(self) -> str:
        """Why no sample has a place on the map, or ""."""
        if isinstance(self.projection, str):
            return f"It cannot be placed on the map. {self.projection}"
        samples = self.projection.samples
        rejected = (samples["verdict"] == NOT_COMPARABLE).all()
        return f"None of its samples is comparable. {samples['reason'].iloc[0]}" if rejected else ""

    @property
    def projected(self) -> Projection:
        if self.obstacle or isinstance(self.projection, str):
            raise Refusal(self.obstacle)
        return self.projection

    @property
    def accounting(self) -> str:
        counts = self.left_out["also_in"].value_counts()
        parts = [f"{counted(n, 'sample')} of patients who are also in {name}" for name, n in counts.items()]
        return f"Left out: {'; '.join(parts)}." if parts else "No patient was found in an earlier cohort."


def new_cohorts(discovery: Discovery, offered: Sequence[Offered]) -> tuple[list[NewCohort], dict[str, str]]:
    """Those that can be used, and why each other cannot. A patient counts in the first that has them."""
    earlier, usable, refused = [(discovery.name, discovery.cohort)], [], {}
    for each in offered:
        try:
            usable.append(_without_earlier(discovery.som, each, earlier))
            earlier.append((each.name, each.cohort))
        except Refusal as refusal:
            refused[each.name] = str(refusal)
    return usable, refused


def _without_earlier(som: SomResult, new: Offered, earlier: list[tuple[str, Cohort | None]]) -> NewCohort:
    genes, samples = _genes_measured(som, new), new.cohort.samples
    seen = [
        pd.DataFrame({"sample": samples.index, "also_in": name, "evidence": shared(som, known, new.cohort)})
        for name, known in earlier
    ]
    left_out = pd.concat(seen).query("evidence != ''").drop_duplicates("sample", ignore_index=True)
    kept = np.flatnonzero(~samples.index.isin(left_out["sample"]))
    if (patients := len(set(patient_codes(samples)[kept]))) < FEWEST_PATIENTS:
        besides = f" who are not also in {' or '.join(left_out['also_in'].unique())}" * bool(len(left_out))
        raise Refusal(
            f"It has {counted(patients, 'patient')}{besides}, and a validation takes {FEWEST_PATIENTS}."
        )
    projection = new.projection if isinstance(new.projection, str) else _only(new.projection, kept)
    return NewCohort(
        new.name, new.cohort.select(kept) if len(left_out) else new.cohort, projection, left_out, genes
    )


def _only(projection: Projection, kept: Array) -> Projection:
    return replace(
        projection,
        sums=projection.sums[:, kept],
        metagenes=projection.metagenes[:, kept],
        variables=projection.variables.iloc[kept],
        samples=projection.samples.iloc[kept].reset_index(drop=True),
    )


def _genes_measured(som: SomResult, offered: Offered) -> str:
    cohort = offered.cohort
    share = np.mean(match(som.genes, cohort.genes) >= 0)
    if not share:
        ours, theirs = (", ".join(genes["gene"][:3]) for genes in (som.genes, cohort.genes))
        raise Refusal(
            f"It has none of the discovery’s genes. Those have identifiers such as {ours}, and its own "
            f"are like {theirs}. Check the species and the kind of identifier."
        )
    species = (
        species_remark(som.genes, cohort.genes).replace("The sample", "It").replace("reference", "discovery")
    )
    return (
        f"{offered.name} ({cohort.units.label}) measured {share:.0%} of the genes of the discovery’s map "
        f"({som.units.label}). {species}"
    ).strip()
