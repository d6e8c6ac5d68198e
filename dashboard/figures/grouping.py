"""A variable's groups as figures show them: in their order, in their colours, and without the hidden."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import dist
from typing import Self

import numpy as np
import pandas as pd
from plotly.colors import hex_to_rgb

from exprism.analysis.core import Array, variables
from exprism.analysis.core.design import StudyDesign, declared
from exprism.analysis.errors import Refusal
from exprism.dashboard.figures.draw import Entry
from exprism.dashboard.figures.figure import NEUTRAL, NO_GROUP, PALETTE


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    groups: pd.Categorical
    """Of every sample, hidden or not."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The colours that the user has given."""
    hidden: frozenset[str] | None = None
    """The groups that one figure leaves out, `NO_GROUP` among them. None where its editor has no say."""

    @classmethod
    def of(cls, samples: pd.DataFrame, name: str) -> Self:
        design = declared(samples) or StudyDesign()
        return cls(name, variables.groups(samples, name), design.colours.get(name, {}))

    @cached_property
    def colours(self) -> dict[str, str]:
        """Groups that were given none take the palette's remaining colours, in turn."""
        own = {group: self.chosen[group] for group in self.groups.categories if group in self.chosen}
        free = (colour for colour in PALETTE if colour not in own.values())
        return {group: own.get(group) or next(free, NEUTRAL) for group in self.groups.categories}

    def apart_from(self, taken: Iterable[str]) -> Self:
        """In the colours least like those that a figure already has, unless the user has chosen some."""
        if self.chosen or not (used := list(map(hex_to_rgb, taken))):
            return self
        # Telling a variable's own groups apart matters most, so nearness to the others counts half.
        apart = {colour: 2 * min(dist(hex_to_rgb(colour), each) for each in used) for colour in PALETTE}
        chosen = {}
        for group in self.groups.categories[: len(PALETTE)]:
            chosen[group] = own = max(apart, key=apart.__getitem__)
            apart = {
                c: min(far, dist(hex_to_rgb(c), hex_to_rgb(own))) for c, far in apart.items() if c != own
            }
        return replace(self, chosen=chosen)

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
