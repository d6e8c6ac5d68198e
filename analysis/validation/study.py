"""A validation: each question is answered when it is first asked, for every cohort that can answer it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from exprism.analysis.core.variables import plain_name
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.som import group_portraits
from exprism.analysis.validation import links
from exprism.analysis.validation.cohorts import Discovery, NewCohort, Offered, new_cohorts
from exprism.analysis.validation.links import Scored, Trait
from exprism.analysis.validation.matching import same_groups, same_patients, same_variable
from exprism.analysis.validation.prediction import Accuracy
from exprism.analysis.validation.prognosis import Prognosis
from exprism.analysis.validation.signature import Signature

T = TypeVar("T")


class Answers(NamedTuple, Generic[T]):
    """By cohort."""

    found: dict[str, T]
    refused: dict[str, str]

    @property
    def reasons(self) -> list[str]:
        return [f"{name}: {reason}" for name, reason in self.refused.items()]

    def required(self) -> dict[str, T]:
        if not self.found:
            raise Refusal(" ".join(self.reasons))
        return self.found


class GroupPortraits(NamedTuple):
    means: pd.DataFrame
    """Nodes x classes."""
    sizes: pd.Series
    predicted: bool
    """Whether the samples were grouped by their predictions, for want of true groups."""


@dataclass(frozen=True, eq=False)
class Validation:
    discovery: Discovery
    usable: Answers[NewCohort]

    @classmethod
    def of(cls, discovery: Discovery, offered: Sequence[Offered]) -> Self:
        cohorts, refused = new_cohorts(discovery, offered)
        (usable := Answers({each.name: each for each in cohorts}, refused)).required()
        return cls(discovery, usable)

    @property
    def cohorts(self) -> list[NewCohort]:
        return list(self.usable.found.values())

    def in_each(self, question: Callable[[NewCohort], T]) -> Answers[T]:
        answers = Answers[T]({}, {})
        for cohort in self.cohorts:
            try:
                answers.found[cohort.name] = question(cohort)
            except Refusal as refusal:
                answers.refused[cohort.name] = str(refusal)
        return answers

    @cached_property
    def left_out(self) -> pd.DataFrame:
        return pd.concat([each.left_out.assign(cohort=each.name) for each in self.cohorts], ignore_index=True)

    @cached_property
    def preservation(self) -> pd.DataFrame:
        """`Modules.preservation` of each `cohort`, with each module's `position`."""
        tables = {each.name: self.discovery.modules.preservation(each.cohort) for each in self.cohorts}
        return pd.concat(tables, names=["cohort", "position"]).reset_index()

    @cached_property
    def traits(self) -> list[Trait]:
        """The discovery's; without its sample table, those of the first new cohort."""
        return links.traits_of(self.discovery.cohort or self.cohorts[0].cohort)

    @cached_property
    def scored(self) -> tuple[Scored | None, list[Scored]]:
        discovery, scores = self.discovery, self.discovery.modules.scores
        own = Scored(discovery.name, known.samples, scores(known)) if (known := discovery.cohort) else None
        return own, [Scored(each.name, each.cohort.samples, scores(each.cohort)) for each in self.cohorts]

    def links(self, trait: Trait) -> pd.DataFrame:
        """As `links.links`, with each module's kind, id and name."""
        about = self.discovery.modules.about
        table = links.links(trait, about["kind"].to_numpy(), *self.scored)
        return about.merge(table.assign(trait=trait.name), left_index=True, right_on="position")

    def with_trait(self, trait: Trait) -> Answers[object]:
        """Which cohorts have it, and why the others do not."""
        if trait.groups:
            return self.in_each(lambda new: same_groups(new.cohort.samples, *trait))
        return self.in_each(
            lambda new: same_patients(new.cohort.samples, trait.name).require_events("A hazard ratio")
        )

    def stand_ins(self, trait: Trait) -> list[str]:
        """A sentence for each cohort whose variable was recognised by its groups, under another name."""
        names = (
            self.in_each(lambda new: same_variable(new.cohort.samples, *trait)).found if trait.groups else {}
        )
        return [
            f"In {cohort}, “{name}” was taken for “{trait.name}”, as it has the same groups."
            for cohort, name in names.items()
            if plain_name(name) != plain_name(trait.name)
        ]

    @cached_property
    def accuracies(self) -> Answers[Accuracy]:
        name, classes = self.discovery.classifier.variable, self.discovery.classes

        def accuracy(new: NewCohort) -> Accuracy:
            calls, truth = _predictions(new), same_groups(new.cohort.samples, name, classes)
            return Accuracy.of(classes, truth, calls, new.cohort.samples, name)

        return self.in_each(accuracy)

    @cached_property
    def portraits(self) -> Answers[GroupPortraits]:
        classes = self.discovery.classes

        def portraits(new: NewCohort) -> GroupPortraits:
            true = self.accuracies.found.get(new.name)
            groups = pd.Categorical(true.truth if true else _predictions(new), classes).copy()
            groups[(new.projected.samples["verdict"] == NOT_COMPARABLE).to_numpy()] = None
            return GroupPortraits(
                group_portraits(new.projected.metagenes, groups), groups.value_counts(), not true
            )

        return self.in_each(portraits)

    def prognoses(self, signature: Signature) -> Answers[Prognosis]:
        return self.in_each(lambda new: Prognosis.of(signature, new.cohort, signature.risks(new.cohort)))

    def samples(self, signature: Signature | None) -> pd.DataFrame:
        """A row for each that was kept: its verdict on the map, predicted and true group, and risk."""
        risks = self.in_each(lambda new: signature.risks(new.cohort)).found if signature else {}
        true, tables = self.accuracies.found if self.discovery.classes else {}, []
        for new in self.cohorts:
            table = pd.DataFrame({"sample": new.cohort.samples.index, "cohort": new.name})
            table = table.assign(verdict=NOT_COMPARABLE, predicted="", probability=np.nan, group=None)
            table = table.assign(risk="", risk_score=np.nan).assign(**risks.get(new.name, {}))
            if not isinstance(new.projection, str):
                table = table.assign(**new.projection.samples[["verdict", "predicted", "probability"]])
            tables.append(
                table.assign(group=np.asarray(true[new.name].truth, object)) if new.name in true else table
            )
        return pd.concat(tables, ignore_index=True)


def _predictions(new: NewCohort) -> np.ndarray:
    if (calls := (samples := new.projected.samples)["predicted"].to_numpy()).any():
        return calls
    why = new.projected.notes[-1] if new.projected.classifiable.any() else samples["reason"].iloc[0]
    raise Refusal(f"None of its samples got a prediction. {why}")
