"""The masked layers, compiled. Importing this module imports numba.

`starts` and `sets` are the genes x sets mask in CSR form. Going gene by gene reads the large matrix in order
and jumps about only in the small one, which fits the processor's cache. Samples run along the last axis, so
each edge is one short vector operation.
"""

import numpy as np
from numba import njit

from exprism.analysis.core import Array

compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


@compiled
def to_sets(starts: Array, sets: Array, weights: Array, by_gene: Array, n_sets: int) -> Array:
    by_set = np.zeros((n_sets, by_gene.shape[1]), np.float32)
    for gene in range(len(by_gene)):
        for edge in range(starts[gene], starts[gene + 1]):
            weight, row = weights[edge], sets[edge]
            for sample in range(by_gene.shape[1]):
                by_set[row, sample] += weight * by_gene[gene, sample]
    return by_set


@compiled
def along_edges(starts: Array, sets: Array, by_gene: Array, by_set: Array) -> Array:
    """For each edge, the inner product of its gene's row and its set's."""
    products = np.empty(len(sets), np.float32)
    for gene in range(len(by_gene)):
        for edge in range(starts[gene], starts[gene + 1]):
            total, row = np.float32(0), sets[edge]
            for sample in range(by_gene.shape[1]):
                total += by_gene[gene, sample] * by_set[row, sample]
            products[edge] = total
    return products


@compiled
def decoding_error(
    starts: Array, sets: Array, weights: Array, bias: Array, by_set: Array, by_gene: Array
) -> tuple[float, Array, Array, Array]:
    """The mean squared error of decoding `by_gene`, and its gradients for the weights, bias and `by_set`.

    Each gene is decoded and done with in turn, which spares several passes over a genes x samples matrix.
    """
    n_samples, squares, factor = by_gene.shape[1], 0.0, np.float32(2 / by_gene.size)
    for_weights, for_bias, for_sets = np.empty_like(weights), np.empty_like(bias), np.zeros_like(by_set)
    miss = np.empty(n_samples, np.float32)
    for gene in range(len(by_gene)):
        for sample in range(n_samples):
            miss[sample] = bias[gene, 0] - by_gene[gene, sample]
        for edge in range(starts[gene], starts[gene + 1]):
            weight, row = weights[edge], sets[edge]
            for sample in range(n_samples):
                miss[sample] += weight * by_set[row, sample]
        total = square = np.float32(0)
        for sample in range(n_samples):
            total += miss[sample]
            square += miss[sample] * miss[sample]
        for_bias[gene, 0] = factor * total
        squares += float(square)
        for edge in range(starts[gene], starts[gene + 1]):
            weight, row, total = factor * weights[edge], sets[edge], np.float32(0)
            for sample in range(n_samples):
                total += miss[sample] * by_set[row, sample]
                for_sets[row, sample] += weight * miss[sample]
            for_weights[edge] = factor * total
    return squares / by_gene.size, for_weights, for_bias, for_sets
