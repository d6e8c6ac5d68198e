"""The two sides of a trait, with one sample for each patient."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis import variables
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Settings
from exprism.analysis.stored import Array

FEWEST_HELD_OUT = 3
"""On each side, for the held-out samples to say anything."""


class TraitSettings(Settings):
    by: str = Field("", title="Variable", description="A measurement is split at its median.")
    case: str = Field("", title="Group", description="The group to tell from the others.")
    control: str = Field("", title="Against", description="Another group, or empty for all the others.")
    seed: int = Field(0, ge=0, le=2**31 - 1, title="Seed", description="For permutations and folds.")

    @property
    def side_names(self) -> tuple[str, str]:
        return self.case, self.control or f"not {self.case}"


@dataclass(frozen=True)
class Sides:
    names: tuple[str, str]
    is_case: Array
    training: Array
    """Positions of samples, as is `held_out`."""
    held_out: Array

    @property
    def confirmable(self) -> bool:
        return bool(np.bincount(self.is_case[self.held_out], minlength=2).min() >= FEWEST_HELD_OUT)

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Cases and controls in training, and then held out."""
        training, held_out = self.is_case[self.training], self.is_case[self.held_out]
        return int(training.sum()), int((~training).sum()), int(held_out.sum()), int((~held_out).sum())


def trait_variables(samples: pd.DataFrame, settings: TraitSettings) -> list[str]:
    return [str(variables.variable(samples, settings.by).name), *patient_variables(samples)]


def trait_groups(samples: pd.DataFrame, settings: TraitSettings) -> pd.Categorical:
    """Each sample's side, the case first."""
    values = variables.variable(samples, settings.by)
    if variables.is_measurement(values):
        middle = values.median()
        names = [f"{settings.by} above {middle:.4g}", f"{settings.by} up to {middle:.4g}"]
        is_case, is_control = values > middle, values <= middle
    else:
        labels = variables.as_text(values)
        names = list(settings.side_names)
        is_case = labels == settings.case
        is_control = labels == settings.control if settings.control else labels.notna() & ~is_case
    if names[0] == names[1]:
        raise Refusal("Choose two different groups.")
    return pd.Categorical.from_codes(np.select([is_case, is_control], [0, 1], -1), names)


def choose_sides(
    samples: pd.DataFrame, held_out: Array, settings: TraitSettings, fewest: int, usable: Array | bool = True
) -> Sides:
    """A patient with samples on both sides goes to the smaller: a permutation needs independent samples."""
    groups = trait_groups(samples, settings)
    is_case = groups.codes == 0
    known = np.random.default_rng(settings.seed).permutation(np.flatnonzero((groups.codes >= 0) & usable))
    in_larger = is_case[known] == (2 * is_case[known].sum() > len(known))
    known = known[np.argsort(in_larger, kind="stable")]
    chosen = np.sort(known[np.unique(patient_codes(samples)[known], return_index=True)[1]])
    names = (groups.categories[0], groups.categories[1])
    sides = Sides(names, is_case, chosen[~held_out[chosen]], chosen[held_out[chosen]])
    if min(sides.counts[:2]) < fewest:
        raise Refusal(
            f"This needs {fewest} training patients on each side. With one sample each, there are "
            f"{sides.counts[0]:,} {names[0]} and {sides.counts[1]:,} {names[1]}."
        )
    return sides


def auroc(scores: Array, is_case: Array) -> float:
    """The chance that a case scores above a control."""
    ranks, cases = pd.Series(scores).rank().to_numpy(), int(is_case.sum())
    return float((ranks[is_case].mean() - (cases + 1) / 2) / (len(ranks) - cases))
