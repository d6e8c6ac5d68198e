"""What speaks for and against each number of subtypes, and which to suggest."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.subtypes.null import LEVEL
from exprism.analysis.subtypes.partition import distances, indicators

LEAST_STABILITY = 0.7
DEEP_VALLEY = 0.7
"""An even gradient that is cut in two has 1, and a normal cloud 1.3."""


def valleys(points: Array, labels: Array, k: int) -> Array:
    """k x k: how many of two clusters' samples lie midway between them, over how many lie at their centres.

    The line between the centroids is cut into three parts of half its length, centred on each and midway.
    """
    centroids = np.array([points[labels == cluster].mean(axis=0) for cluster in range(k)])
    depths = np.zeros((k, k))
    for i, j in zip(*np.triu_indices(k, 1), strict=True):
        line = centroids[j] - centroids[i]
        along = (points[(labels == i) | (labels == j)] - centroids[i]) @ line / max(line @ line, 1e-12)
        first, midway, second = np.histogram(along, [-0.25, 0.25, 0.75, 1.25])[0]
        depths[i, j] = depths[j, i] = midway / max(np.sqrt(first * second), 1)
    return depths


def cohesion(points: Array, labels: Array, k: int) -> float:
    """In the worst cluster, the share of samples that are nearer the centroid of their fellows than another.

    It is near 0 for a cluster of strays that share nothing but being far from the rest.
    """
    sizes = np.bincount(labels, minlength=k)
    away = distances(points, indicators(labels, k).T @ points / sizes[:, None])
    away[np.arange(len(labels)), labels] *= sizes[labels] / np.maximum(sizes[labels] - 1, 1)
    held = (away.argmin(axis=1) == labels) & (sizes[labels] > 1)
    return float((np.bincount(labels, held, k) / sizes).min())


def objections(by_k: pd.DataFrame, smallest: int) -> Array:
    """Why each k is not suggested, or ""."""
    reasons = {
        "too few samples to test": by_k["p_value"].isna(),
        "not significant": by_k["p_value"] > LEVEL,
        "unstable": by_k["stability"] < LEAST_STABILITY,
        "a cluster is too small": by_k["smallest"] < smallest,
        "a cluster is scattered": by_k["cohesion"] <= 0.5,
        "no gap between the clusters": by_k["valley"] > DEEP_VALLEY,
    }
    return np.select(list(reasons.values()), list(reasons), "").astype(object)


def suggested_k(by_k: pd.DataFrame) -> int:
    """Of those with no objection, the k whose gain in silhouette over the null, times stability, is most."""
    gain = (by_k["silhouette"] - by_k["null_silhouette"]) / (1 - by_k["null_silhouette"])
    merit = gain * by_k["stability"]
    allowed = merit[by_k["objection"] == ""]
    return int(allowed.idxmax()) if len(allowed) else 1
