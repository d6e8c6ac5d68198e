"""Supersets and gene sets that differ between two groups of samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import Contrast, group_masks, require_sizes
from exprism.analysis.core.strata import centred_within
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.p_values import SMALLEST_P, adjusted_p
from exprism.analysis.stats.ranks import auroc, rank_sum_p
from exprism.analysis.survival.splits import HIGH, LOW, sides
from exprism.analysis.util.blocks import by_rows

FEWEST_IN_GROUP = 3
USUAL_SHIFT = 0.5


def between_groups(samples: pd.DataFrame, by: str, case: str, control: str | None) -> Contrast:
    """`control` is None for all the other groups."""
    contrast = Contrast.of(samples, *group_masks(variables.groups(samples, by), case, control), by)
    return _named(contrast, (case, control or "the rest"))


def between_halves(score: Array) -> Contrast:
    side = sides(score, "median")
    if not (side == HIGH).any():
        raise Refusal("This superset has one value in nearly all samples, so it has no two halves.")
    contrast = replace(Contrast.independent(side == HIGH, side == LOW), circular=True)
    return _named(contrast, ("high half", "low half"))


def _named(contrast: Contrast, names: tuple[str, str]) -> Contrast:
    require_sizes(names, contrast.sizes, FEWEST_IN_GROUP, "patient", "A comparison")
    return replace(contrast, names=names)


def differences(values: Array, between: Contrast) -> Array:
    """Each row's mean in the cases minus that in the controls, within strata."""
    return by_rows(lambda block: between.difference(between.means(block)), values)


def effects(values: Array, between: Contrast) -> Array:
    """`differences` in standard deviations."""
    spread = by_rows(lambda block: _spread(block, between), values)
    return np.divide(differences(values, between), spread, out=np.zeros(len(values)), where=spread > 1e-9)


def _spread(values: Array, between: Contrast) -> Array:
    """Each row's standard deviation over both groups, which does not depend on who is in which."""
    return centred_within(between.means(values), between.stratum).std(axis=1)


def _rank_tests(scores: Array, contrast: Contrast, shift: float) -> Array:
    """Rows x the AUC, the p of the first lying over `shift` SDs above the second, and that of below."""
    spread = _spread(scores, contrast)
    means, found = contrast.means(scores).astype(float), np.ones((len(scores), 3))
    found[:, 0] = auroc(means, contrast.is_case, contrast.stratum)
    tested = (spread > 1e-9) & (not contrast.circular)
    for column, higher in ((1, contrast.is_case), (2, ~contrast.is_case)):
        lowered = means[tested] - np.outer(shift * spread[tested], higher)
        found[tested, column] = rank_sum_p(lowered, higher, contrast.blocks)
    return found


def compare_scores(scores: Array, between: Contrast, shift: float = USUAL_SHIFT) -> pd.DataFrame:
    """A row per row of `scores`: effect (in standard deviations, as is `shift`), auc and direction.

    Unless the groups are circular there are also p_value, which allows for trying both directions, and fdr.
    The direction is up or down under 5% FDR or, without a test, for an effect beyond the shift.
    """
    effect = effects(scores, between)
    auc, above, below = by_rows(lambda block: _rank_tests(block, between, shift), scores).T
    table = pd.DataFrame({"effect": effect, "auc": auc})
    if between.circular:
        return table.assign(direction=np.select([effect > shift, effect < -shift], ["up", "down"], ""))
    p_value = np.clip(2 * np.minimum(above, below), SMALLEST_P, 1)
    fdr = adjusted_p(p_value)
    direction = np.where(fdr < LEVEL, np.where(above < below, "up", "down"), "")
    return table.assign(direction=direction, p_value=p_value, fdr=fdr)
