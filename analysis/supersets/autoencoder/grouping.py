"""Which gene sets feed which superset: those whose scores rise and fall together."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.deferred import hierarchy

MOST_SETS = 10


@dataclass(frozen=True)
class Groups:
    """Both are supersets x `MOST_SETS`."""

    sets: Array
    signs: Array
    """1, or -1 for a set that falls as the others rise. 0 pads a smaller group."""


def group_sets(set_scores: Array, wanted: int) -> Groups:
    """Cuts Ward's tree of sets x samples, on the distance √(1 − |r|), and keeps each cluster's central sets.

    Where a small collection has too few clusters, the closest pairs of sets follow, as far as there are any.
    """
    units = unit_rows(set_scores)
    r = units @ units.T
    np.fill_diagonal(r, 1)
    above = ~np.tri(len(r), dtype=bool)
    distances = np.sqrt(np.maximum(1 - np.abs(r[above]), 0))
    labels = hierarchy.fcluster(hierarchy.linkage(distances, "ward"), wanted, "maxclust")
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if lacking := wanted - len(clusters):
        clusters.extend(np.argwhere(above)[np.argsort(distances, kind="stable")[:lacking]])
    sets, signs = np.zeros((2, len(clusters), MOST_SETS), np.int64)
    for row, cluster in enumerate(clusters):
        central, sides = _central(r[np.ix_(cluster, cluster)])
        sets[row, : len(central)], signs[row, : len(central)] = cluster[central], sides
    return Groups(sets, signs)


def _central(r: Array) -> tuple[Array, Array]:
    """The sets that agree best with the whole cluster, and their signs, of which most are positive."""
    medoid = np.abs(r).sum(axis=1).argmax()
    agreement = r @ np.where(r[medoid] < 0, -1, 1)
    central = np.argsort(-np.abs(agreement), kind="stable")[:MOST_SETS]
    signs = np.where(agreement[central] < 0, -1, 1)
    return central, -signs if signs.sum() < 0 else signs
