"""A variable's groups as figures show them: in their order, in their colours, and without the hidden."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.design import StudyDesign, declared
from exprism.analysis.errors import Refusal
from exprism.analysis.util.cache import remembered
from exprism.dashboard.figures.draw import Entry
from exprism.dashboard.figures.figure import NEUTRAL, NO_GROUP, PALETTE


@remembered
def _few_groups(cohort: Cohort) -> dict[str, int]:
    """How many each grouping has, of those that take at most half of the palette."""
    sizes = {name: cohort.samples[name].nunique() for name in cohort.groupings}
    return {name: size for name, size in sizes.items() if 2 * size <= len(PALETTE)}


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    groups: pd.Categorical
    """Of every sample, hidden or not."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The colours that the user has given."""
    hidden: frozenset[str] | None = None
    """The groups that one figure leaves out, `NO_GROUP` among them. None where its editor has no say."""
    first_colour: int = 0
    """Its place in the palette."""

    @classmethod
    def of(cls, cohort: Cohort, name: str) -> Self:
        """Variables of a few groups take the palette in turn, so that blue does not stand for one of each."""
        samples, design = cohort.samples, declared(cohort.samples) or StudyDesign()
        sizes = _few_groups(cohort)
        before = takewhile(lambda other: other != name, sizes) if name in sizes else ()
        first = sum(sizes[other] for other in before) % len(PALETTE)
        return cls(name, variables.groups(samples, name), design.colours.get(name, {}), first_colour=first)

    @cached_property
    def colours(self) -> dict[str, str]:
        """Groups that were given none take the palette's remaining colours, in turn."""
        own = {group: self.chosen[group] for group in self.groups.categories if group in self.chosen}
        turned = PALETTE[self.first_colour :] + PALETTE[: self.first_colour]
        free = (colour for colour in turned if colour not in own.values())
        return {group: own.get(group) or next(free, NEUTRAL) for group in self.groups.categories}

    def among(self, samples: Array) -> Self:
        """For those at these positions, or where this mask holds."""
        return replace(self, groups=self.groups[samples])

    def shown(self) -> tuple[Array, Self]:
        """Which samples a plot of group beside group draws, and their groups. Set its `entries` too."""
        groups = self.groups.remove_categories(list(self.groups.categories.intersection(self._left_out)))
        drawn = np.where(self.groups.isna(), NO_GROUP not in self._left_out, groups.notna())
        if not drawn.any():
            raise Refusal(f"No sample of those shown has a value for {self.name}.")
        # Removing categories sorts those that are left.
        order = [group for group in self.groups.categories if group in groups[drawn]]
        return drawn, replace(self, groups=groups[drawn].set_categories(order), chosen=self.colours)

    def entries(self) -> list[Entry]:
        """What the editor can hide, by way of `shown`."""
        if self.hidden is None:
            return []
        present = self.groups.remove_unused_categories().categories
        colours = {group: self.colours[group] for group in present}
        colours |= {NO_GROUP: NEUTRAL} if self.groups.isna().any() else {}
        return [Entry(group, colour, group not in self._left_out) for group, colour in colours.items()]

    @property
    def _left_out(self) -> list[str]:
        return [NO_GROUP] if self.hidden is None else list(self.hidden)


Colouring: TypeAlias = Grouping | pd.Series
"""A sample variable as figures colour it: by its groups, or as a quantity."""
