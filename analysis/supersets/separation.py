"""How well groups of points stand apart: the paper's three indices."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist

from exprism.analysis.core.stored import Array
from exprism.analysis.stats.clustering import evenly_spaced

MOST_POINTS = 2000


class Separation(NamedTuple):
    dunn: float
    """The least distance between groups over the greatest within one."""
    silhouette: float
    """The mean of the groups' mean silhouettes."""
    iid: float
    """The mean distance between group medians over the mean of the groups' distances to their median."""


def separation(points: Array, codes: Array) -> Separation:
    """Points with a negative code, or alone in their group, take no part. NaN without two groups."""
    used = np.flatnonzero(codes >= 0)
    used = used[evenly_spaced(len(used), MOST_POINTS)]
    used = used[np.bincount(codes[used])[codes[used]] > 1]
    groups, codes = np.unique(codes[used], return_inverse=True)
    if len(groups) < 2:
        return Separation(np.nan, np.nan, np.nan)
    points, members = points[used].astype(np.float64), codes[:, None] == np.arange(len(groups))
    distances, together, sizes = cdist(points, points), codes[:, None] == codes, members.sum(axis=0)

    totals = distances @ members
    own = totals[members] / (sizes[codes] - 1)
    other = np.where(members, np.inf, totals / sizes).min(axis=1)
    silhouettes = (other - own) / np.maximum(np.maximum(own, other), 1e-30)

    medians = np.array([np.median(points[group], axis=0) for group in members.T])
    radii = np.linalg.norm(points - medians[codes], axis=1) @ members / sizes
    return Separation(
        float(distances[~together].min() / max(distances[together].max(), 1e-30)),
        float((silhouettes @ members / sizes).mean()),
        float(pdist(medians).mean() / max(radii.mean(), 1e-30)),
    )
