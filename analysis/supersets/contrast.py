"""Supersets and gene sets that differ between two groups of samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from exprism.analysis import variables
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.deferred import stats
from exprism.analysis.differential.fdr import SMALLEST_P
from exprism.analysis.errors import Refusal
from exprism.analysis.stored import Array
from exprism.analysis.survival.splits import HIGH, LOW, sides
from exprism.analysis.wording import counted

FEWEST_IN_GROUP = 3
LEVEL = 0.05
USUAL_SHIFT = 0.5


@dataclass(frozen=True, eq=False)
class Sides:
    first: Array
    second: Array
    """Positions in the cohort."""
    names: tuple[str, str]
    circular: bool
    """Whether the groups were made from expression, so that no test of expression between them is valid."""
    repeats: int = 0
    """Samples left out because their patient already has one in that group."""

    def __post_init__(self) -> None:
        for name, members in zip(self.names, (self.first, self.second), strict=True):
            if len(members) < FEWEST_IN_GROUP:
                raise Refusal(
                    f"“{name}” has {counted(len(members), 'patient')}, and a comparison needs at least "
                    f"{FEWEST_IN_GROUP} in each group."
                )

    @classmethod
    def of_groups(cls, samples: pd.DataFrame, by: str, first: str, second: str | None) -> Self:
        """`second` is None for all the other groups."""
        groups, patients = variables.groups(samples, by), patient_codes(samples)
        in_first = np.asarray(groups == first)
        in_second = ~in_first & (groups.codes >= 0) if second is None else np.asarray(groups == second)
        a, b = (
            np.sort(np.flatnonzero(members)[np.unique(patients[members], return_index=True)[1]])
            for members in (in_first, in_second)
        )
        repeats = int(in_first.sum() + in_second.sum()) - len(a) - len(b)
        return cls(a, b, (first, second or "the rest"), variables.from_expression(by), repeats)

    @classmethod
    def of_halves(cls, score: Array) -> Self:
        side = sides(score, "median")
        if not (side == HIGH).any():
            raise Refusal("This superset has one value in nearly all samples, so it has no two halves.")
        return cls(np.flatnonzero(side == HIGH), np.flatnonzero(side == LOW), ("high half", "low half"), True)

    def shuffled(self, seed: int) -> Self:
        mixed = np.random.default_rng(seed).permutation(np.r_[self.first, self.second])
        return type(self)(mixed[: len(self.first)], mixed[len(self.first) :], self.names, self.circular)

    def difference(self, values: Array) -> Array:
        """Each row's mean in the first group minus that in the second."""
        a, b = (
            values.take(members, axis=1).mean(axis=1, dtype=float) for members in (self.first, self.second)
        )
        return a - b

    def spread(self, values: Array) -> Array:
        """Each row's standard deviation over both groups, which does not depend on who is in which."""
        return values.take(np.r_[self.first, self.second], axis=1).astype(float).std(axis=1)

    def effect(self, values: Array) -> Array:
        spread, difference = (by_blocks(measure, values) for measure in (self.spread, self.difference))
        return np.divide(difference, spread, out=np.zeros(len(values)), where=spread > 1e-9)


def by_blocks(measure: Callable[[Array], Array], values: Array) -> Array:
    """A measure of each row, taken a few rows at a time, as its working copies would not fit in memory."""
    return np.concatenate([measure(block) for block in np.array_split(values, values.size // 200_000 + 1)])


def _wins(a: Array, b: Array) -> float:
    """Mann and Whitney's U of two sorted samples."""
    if len(a) > len(b):
        return len(a) * len(b) - _wins(b, a)
    return float(np.searchsorted(b, a, "left").sum() + np.searchsorted(b, a, "right").sum()) / 2


def _p_above(a: Array, b: Array) -> float:
    """The one-sided asymptotic test of sorted samples, as SciPy's, which would rank them again."""
    both, pairs = np.sort(np.concatenate([a, b]), kind="stable"), len(a) * len(b)
    n, steps = len(both), np.flatnonzero(both[1:] != both[:-1])
    ties = np.diff(steps, prepend=-1, append=n - 1).astype(float) if len(steps) < n - 1 else np.ones(1)
    variance = pairs / 12 * (n + 1 - (ties**2 - 1) @ ties / (n * (n - 1)))
    return float(ndtr((pairs / 2 + 0.5 - _wins(a, b)) / np.sqrt(variance))) if len(steps) else 1


def _rank_tests(scores: Array, between: Sides, shift: float) -> Array:
    """Rows x the AUC, the p of the first lying over `shift` SDs above the second, and that of below."""
    first, second = (
        np.sort(scores.take(side, axis=1)).astype(float) for side in (between.first, between.second)
    )
    found = np.ones((len(scores), 3))
    for row, a, b, spread in zip(found, first, second, between.spread(scores), strict=True):
        row[0] = _wins(a, b) / (len(a) * len(b))
        if spread > 1e-9 and not between.circular:
            row[1:] = _p_above(a - shift * spread, b), _p_above(b - shift * spread, a)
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
    fdr = stats.false_discovery_control(p_value)
    direction = np.where(fdr < LEVEL, np.where(above < below, "up", "down"), "")
    return table.assign(direction=direction, p_value=p_value, fdr=fdr)
