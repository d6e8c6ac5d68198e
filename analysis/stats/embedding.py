"""Laying samples out in a plane."""

import warnings

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.method import Progress
from exprism.analysis.util.compiling import tells_of_compiling

_APPROXIMATES_FROM = 4096
"""UMAP's approximate search for neighbours takes longer to compile than the exact one does to run."""


@tells_of_compiling
def umap_layout(scores: Array, neighbours: int, seed: int, progress: Progress) -> Array:
    """Samples x 2, from samples x features."""
    progress(0.15, "Loading UMAP")
    import umap

    progress(0.6, "Embedding the samples")
    neighbours = min(neighbours, len(scores) - 1)
    model = umap.UMAP(n_neighbors=neighbours, random_state=seed, n_jobs=1)
    model.compatibility_layout = True  # Not an argument before 0.6, which an Intel Mac cannot have.
    if len(scores) >= _APPROXIMATES_FROM:
        from sklearn.neighbors import NearestNeighbors

        distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(scores).kneighbors(scores)
        model.set_params(precomputed_knn=(nearest, distances))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn")  # That it could not place further samples.
        return np.asarray(model.fit_transform(scores))
