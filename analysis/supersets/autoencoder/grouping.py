"""Which gene sets feed which superset: those whose scores rise and fall together."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.util.deferred import hierarchy

MOST_SETS = 10
LONE_SHARE = 0.1
"""Of the supersets. A signal in one set alone, such as an amplicon's, would be lost in a cluster."""
REPRESENTED_R = 0.9
MAIN_COMPONENTS = 30


@dataclass(frozen=True)
class Groups:
    """Both are supersets x `MOST_SETS`."""

    sets: Array
    signs: Array
    """1, or -1 for a set that falls as the others rise. 0 pads a smaller group."""


def lone_count(supersets: int, sets: int) -> int:
    return int(LONE_SHARE * supersets) if sets > supersets else 0


def group_sets(sums: Array, sizes: Array, wanted: int) -> Groups:
    """From sets x samples, each the sum of that many centred genes.

    Ward's tree of the sets, on the distance √(1 − |r|), is cut, and each cluster keeps its central sets.
    Lone sets follow or, where there are too few sets, the closest pairs as far as there are any.
    """
    units, n_lone = unit_rows(sums), lone_count(wanted, len(sums))
    r = units @ units.T
    np.fill_diagonal(r, 1)
    above = ~np.tri(len(r), dtype=bool)
    distances = np.sqrt(np.maximum(1 - np.abs(r[above]), 0))
    labels = hierarchy.fcluster(hierarchy.linkage(distances, "ward"), wanted - n_lone, "maxclust")
    groups = [_central(r, np.flatnonzero(labels == label)) for label in np.unique(labels)]
    if n_lone:
        starts = unit_rows(np.array([signs @ units[sets] for sets, signs in groups]))
        lone = _lone_sets(r, np.abs(starts @ units.T).max(axis=0), _own_variance(sums, units) / sizes, n_lone)
        groups += [_central(r, np.array([each])) for each in lone]
    if lacking := wanted - len(groups):
        groups += [
            _central(r, pair) for pair in np.argwhere(above)[np.argsort(distances, kind="stable")[:lacking]]
        ]
    padded = np.zeros((2, len(groups), MOST_SETS), np.int64)
    for row, (sets, signs) in enumerate(groups):
        padded[:, row, : len(sets)] = sets, signs
    return Groups(*padded)


def _central(r: Array, cluster: Array) -> tuple[Array, Array]:
    """The sets that agree best with the whole cluster, and their signs, of which most are positive."""
    within = r[np.ix_(cluster, cluster)]
    medoid = np.abs(within).sum(axis=1).argmax()
    agreement = within @ np.where(within[medoid] < 0, -1, 1)
    central = np.argsort(-np.abs(agreement), kind="stable")[:MOST_SETS]
    signs = np.where(agreement[central] < 0, -1, 1)
    return cluster[central], -signs if signs.sum() < 0 else signs


def _own_variance(sums: Array, units: Array) -> Array:
    """What the main components of all the sets leave of each."""
    axes = principal_components(units, min(MAIN_COMPONENTS, min(units.shape) // 4), 0)[2]
    return np.asarray((sums - sums @ axes.T @ axes).var(axis=1))


def _lone_sets(r: Array, represented: Array, signal: Array, count: int) -> list[int]:
    """Those of most signal that no superset stands for yet; failing that, the least represented."""
    lone = []
    for _ in range(count):
        lone.append(int(np.where(represented < REPRESENTED_R, signal, -represented).argmax()))
        represented = np.maximum(represented, np.abs(r[lone[-1]]))
    return lone
