"""Supersets and gene sets that differ between two groups of samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import centred_within, shuffles
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.fdr import SMALLEST_P, adjusted_p
from exprism.analysis.stats.ranks import auroc, rank_sum_p
from exprism.analysis.survival.splits import HIGH, LOW, sides
from exprism.analysis.util.wording import counted

FEWEST_IN_GROUP = 3
USUAL_SHIFT = 0.5


@dataclass(frozen=True, eq=False)
class Sides:
    contrast: Contrast
    names: tuple[str, str]
    circular: bool
    """Whether the groups were made from expression, so that no test of expression between them is valid."""

    def __post_init__(self) -> None:
        for name, size in zip(self.names, self.contrast.sizes, strict=True):
            if size < FEWEST_IN_GROUP:
                raise Refusal(
                    f"“{name}” has {counted(size, 'patient')}, and a comparison needs at least "
                    f"{FEWEST_IN_GROUP} in each group."
                )

    @classmethod
    def of_groups(cls, samples: pd.DataFrame, by: str, first: str, second: str | None) -> Self:
        """`second` is None for all the other groups."""
        groups = variables.groups(samples, by)
        in_first = np.asarray(groups == first)
        in_second = ~in_first & (groups.codes >= 0) if second is None else np.asarray(groups == second)
        contrast = Contrast.of(samples, in_first, in_second, by)
        return cls(contrast, (first, second or "the rest"), variables.from_expression(by))

    @classmethod
    def of_halves(cls, score: Array) -> Self:
        side = sides(score, "median")
        if not (side == HIGH).any():
            raise Refusal("This superset has one value in nearly all samples, so it has no two halves.")
        return cls(Contrast.independent(side == HIGH, side == LOW), ("high half", "low half"), True)

    @property
    def samples(self) -> tuple[Array, Array]:
        """The positions in the cohort of each group's."""
        is_case = self.contrast.is_case[self.contrast.unit]
        return self.contrast.positions[is_case], self.contrast.positions[~is_case]

    def shuffled(self, seed: int) -> Self:
        is_case = self.contrast.is_case
        (order,) = shuffles(len(is_case), 1, np.random.default_rng(seed), self.contrast.blocks)
        return replace(self, contrast=replace(self.contrast, is_case=is_case[order]))

    def difference(self, values: Array) -> Array:
        """Each row's mean in the first group minus that in the second, within strata."""
        return self.contrast.difference(self.contrast.means(values))

    def spread(self, values: Array) -> Array:
        """Each row's standard deviation over both groups, which does not depend on who is in which."""
        return centred_within(self.contrast.means(values), self.contrast.stratum).std(axis=1)

    def effect(self, values: Array) -> Array:
        spread, difference = (by_blocks(measure, values) for measure in (self.spread, self.difference))
        return np.divide(difference, spread, out=np.zeros(len(values)), where=spread > 1e-9)


def by_blocks(measure: Callable[[Array], Array], values: Array) -> Array:
    """A measure of each row, taken a few rows at a time, as its working copies would not fit in memory."""
    return np.concatenate([measure(block) for block in np.array_split(values, values.size // 200_000 + 1)])


def _rank_tests(scores: Array, between: Sides, shift: float) -> Array:
    """Rows x the AUC, the p of the first lying over `shift` SDs above the second, and that of below."""
    contrast, spread = between.contrast, between.spread(scores)
    means, found = contrast.means(scores).astype(float), np.ones((len(scores), 3))
    found[:, 0] = auroc(means, contrast.is_case, contrast.stratum)
    tested = (spread > 1e-9) & (not between.circular)
    for column, higher in ((1, contrast.is_case), (2, ~contrast.is_case)):
        lowered = means[tested] - np.outer(shift * spread[tested], higher)
        found[tested, column] = rank_sum_p(lowered, higher, contrast.blocks)
    return found


def compare_scores(scores: Array, between: Sides, shift: float = USUAL_SHIFT) -> pd.DataFrame:
    """A row per row of `scores`: effect (in standard deviations, as is `shift`), auc and direction.

    Unless the groups are circular there are also p_value, which allows for trying both directions, and fdr.
    The direction is up or down under 5% FDR or, without a test, for an effect beyond the shift.
    """
    effect = between.effect(scores)
    auc, above, below = by_blocks(lambda block: _rank_tests(block, between, shift), scores).T
    table = pd.DataFrame({"effect": effect, "auc": auc})
    if between.circular:
        return table.assign(direction=np.select([effect > shift, effect < -shift], ["up", "down"], ""))
    p_value = np.clip(2 * np.minimum(above, below), SMALLEST_P, 1)
    fdr = adjusted_p(p_value)
    direction = np.where(fdr < LEVEL, np.where(above < below, "up", "down"), "")
    return table.assign(direction=direction, p_value=p_value, fdr=fdr)
