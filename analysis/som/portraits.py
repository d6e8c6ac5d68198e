"""Comparing portraits. Each function takes nodes x samples, of reference or of projected samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, strata
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.max_t import max_t_p_values


class Difference(NamedTuple):
    difference: Array
    """Per node, the first group's mean minus the second's, within strata."""
    p_value: Array
    """Per node, corrected over the whole map. NaN where the groups are too small to test."""


def group_portraits(metagenes: Array, groups: pd.Categorical) -> pd.DataFrame:
    """Nodes x groups: the mean portrait of each group that has a sample."""
    present = groups.remove_unused_categories()
    members = _membership(present)
    return pd.DataFrame(metagenes @ (members / members.sum(axis=0)), columns=present.categories)


def difference_portrait(metagenes: Array, contrast: Contrast, seed: int = 0) -> Difference:
    """The map is trained without labels, so permuting them afterwards is a valid test."""
    if not min(contrast.sizes):
        raise Refusal("Each side of a difference needs at least one sample.")
    difference = contrast.difference(contrast.means(metagenes))
    return Difference(difference, max_t_p_values(metagenes, contrast, seed))


def portrait_correlations(a: Array, b: Array) -> Array:
    """Pearson's r, columns of a x columns of b. A flat portrait has 0 with every other."""
    return np.clip(unit_rows(np.asarray(a).T) @ unit_rows(np.asarray(b).T).T, -1, 1)


def silhouettes(metagenes: Array, groups: pd.Categorical, patients: Array | None = None) -> Array:
    """Per sample, its mean r with its group minus that with the closest other, over other patients' samples.

    NaN for a sample that has no group, or nobody else in it or in another.
    """
    present = groups.remove_unused_categories()
    members, unit = _membership(present), unit_rows(metagenes.T)
    totals, sizes = unit @ (unit.T @ members), np.tile(members.sum(axis=0), (len(unit), 1))
    for own in strata.members(np.arange(len(unit)) if patients is None else patients):
        totals[own] -= unit[own] @ unit[own].T @ members[own]
        sizes[own] -= members[own].sum(axis=0)
    means = pd.DataFrame(totals / np.where(sizes > 0, sizes, np.nan))
    return np.asarray(means.where(members > 0).max(axis=1) - means.where(members == 0).max(axis=1), float)


def paired_correlations(a: Array, b: Array) -> Array:
    """Pearson's r of each row of a with the same row of b."""
    return np.clip(np.einsum("ij,ij->i", unit_rows(a), unit_rows(b)), -1, 1)


def metagene_table(metagenes: Array, samples: tuple[str, ...]) -> pd.DataFrame:
    """A `node` column, then a column a sample. Where a sample has that name, the first is `node_`."""
    name = "node"
    while name in samples:
        name += "_"
    table = pd.DataFrame(metagenes, columns=list(samples))
    table.insert(0, name, np.arange(len(table)))
    return table


def _membership(groups: pd.Categorical) -> Array:
    return (groups.codes[:, None] == np.arange(len(groups.categories))).astype(np.float32)
