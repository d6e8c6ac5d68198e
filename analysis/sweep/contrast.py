"""The two sides of a trait, in the patients that a sweep trained on and in those that it held out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import variables
from exprism.analysis.core.contrast import Contrast, contrast_variables
from exprism.analysis.core.stored import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Settings

FEWEST_HELD_OUT = 3
"""On each side and in the same strata, for the held-out samples to say anything."""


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
    everyone: Contrast
    is_held_out: Array
    """A flag for each of its units."""

    @cached_property
    def training(self) -> Contrast:
        return self.everyone.select(~self.is_held_out)

    @cached_property
    def held_out(self) -> Contrast:
        return self.everyone.select(self.is_held_out)

    @property
    def confirmable(self) -> bool:
        return self.held_out.matches >= FEWEST_HELD_OUT

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Cases and controls in training, and then held out."""
        return *self.training.sizes, *self.held_out.sizes


def trait_variables(samples: pd.DataFrame, settings: TraitSettings) -> list[str]:
    return [str(variables.variable(samples, settings.by).name), *contrast_variables(samples)]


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
    """`held_out` flags the samples that the sweep did not see."""
    groups = trait_groups(samples, settings)
    names = (groups.categories[0], groups.categories[1])
    is_case, is_control = ((groups.codes == code) & usable for code in (0, 1))
    everyone = Contrast.of(samples, is_case, is_control, settings.by)
    seen = everyone.patient[everyone.sums(~held_out) > 0]
    sides = Sides(names, everyone, ~np.isin(everyone.patient, seen))
    if sides.training.matches < fewest:
        within = f", matched by {' and '.join(everyone.design.within)}" if everyone.design.within else ""
        raise Refusal(
            f"This needs {fewest} training patients on each side{within}. There are "
            f"{sides.counts[0]:,} {names[0]} and {sides.counts[1]:,} {names[1]}."
        )
    return sides
