"""Ordering rows by similarity, and testing whether samples fall into clusters at all."""

import numpy as np
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Array
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.util.deferred import hierarchy

DRAWS = 99
_MOST_SAMPLES = 1000


def cluster_order(rows: Array) -> Array:
    """The leaves of Ward's hierarchical clustering, on Euclidean distance."""
    if len(rows) < 3:
        return np.arange(len(rows))
    return np.asarray(hierarchy.leaves_list(hierarchy.linkage(rows, "ward")))


def evenly_spaced(total: int, most: int) -> Array:
    """All positions below `total`, or `most` of them at even steps."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def sigclust_p(components: Array, k: int, seed: int) -> float:
    """SigClust (Liu et al. 2008): the p of k-means fitting samples x components so well, were they normal."""
    from sklearn.cluster import KMeans

    def cluster_index(points: Array) -> float:
        return float(KMeans(k, n_init=2, random_state=seed).fit(points).inertia_ / points.var(axis=0).sum())

    real = components[evenly_spaced(len(components), _MOST_SAMPLES)].astype(float)
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):
        clouds = [cluster_index(rng.normal(0, real.std(axis=0), real.shape)) for _ in range(DRAWS)]
        return float(permutation_p(-cluster_index(real), -np.array(clouds)))
