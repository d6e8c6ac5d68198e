"""Whether samples fall into clusters at all (SigClust; Liu et al. 2008)."""

import numpy as np
from threadpoolctl import threadpool_limits

from exprism.analysis.core.stored import Array
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.p_values import permutation_p

DRAWS = 99
_MOST_SAMPLES = 1000


def sigclust_p(components: Array, k: int, seed: int) -> float:
    """Of k-means leaving so little of the variance, were samples x principal components one normal cloud."""
    from sklearn.cluster import KMeans

    def cluster_index(points: Array) -> float:
        return float(KMeans(k, n_init=2, random_state=seed).fit(points).inertia_ / points.var(axis=0).sum())

    real = components[evenly_spaced(len(components), _MOST_SAMPLES)].astype(float)
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):
        clouds = [cluster_index(rng.normal(0, real.std(axis=0), real.shape)) for _ in range(DRAWS)]
        return float(permutation_p(-cluster_index(real), -np.array(clouds)))
