"""Whether the samples cluster better than one normal cloud of the same covariance does."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.subtypes.partition import clusterings, distances, silhouettes

DRAWS = 99
LEVEL = 0.01
"""Stricter than usual, as a subtype that is not there sends a whole study astray."""
_COLUMNS = ["silhouette", "null_silhouette", "null_lowest", "null_highest", "p_value"]


def rotated(components: Array, rng: np.random.Generator) -> Array:
    """Samples x components, with the same singular values and random centred, orthonormal sample axes.

    Given its singular values, that is exactly how a normal cloud's components are distributed, whatever
    its covariance and however few the samples (Langsrud 2005).
    """
    noise = rng.standard_normal(components.shape)
    axes = np.linalg.qr(noise - noise.mean(axis=0)).Q
    return np.asarray(axes * np.linalg.norm(components, axis=0), np.float32)


def separation(points: Array, second: Array) -> float:
    """Along the line between two clusters' centroids, the share of the variance that lies between them.

    Silhouettes miss a clean gap in a small cohort where one side is diverse, as tumours beside normals are.
    """
    if min(second.sum(), (~second).sum()) < 2:
        return 0.0
    along = points @ (points[second].mean(axis=0) - points[~second].mean(axis=0))
    return float(np.corrcoef(along, second)[0, 1] ** 2)


def _statistics(points: Array, most: int, smallest: int) -> list[float]:
    """The mean silhouette for k = 2 to `most`, and last the `separation` of two, on an unbounded scale."""
    apart, everyone = distances(points, points), np.arange(len(points))
    found = clusterings(points, apart, most, smallest, points)
    means = [float(silhouettes(apart, labels, everyone, k).mean()) for k, labels in enumerate(found, 2)]
    return [*means, -np.log(max(1 - separation(points, found[0] == 1), 1e-9))]


def against_one_cloud(components: Array, most: int, smallest: int, rng: np.random.Generator) -> pd.DataFrame:
    """By k: silhouette; null_silhouette, null_lowest and null_highest; and a p that allows for every k."""
    if most < 2:
        return pd.DataFrame(columns=_COLUMNS, dtype=float)
    draws = (rotated(components, rng) for _ in range(DRAWS))
    table = np.array([_statistics(points, most, smallest) for points in (components, *draws)])
    # The cohort is standardised along with the draws, so that under the null it is one of them.
    z = (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-12)
    *p_values, of_separation = permutation_p(z[0], z[1:].max(axis=1))
    p_values[0] = min(p_values[0], of_separation)
    real, null = table[0, :-1], table[1:, :-1]
    columns = real, null.mean(axis=0), null.min(axis=0), null.max(axis=0), np.array(p_values)
    return pd.DataFrame(np.transpose(columns), pd.RangeIndex(2, most + 1, name="k"), _COLUMNS)
