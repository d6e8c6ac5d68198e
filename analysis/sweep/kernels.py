"""The compiled loops of labelling. Only jobs import this."""

from functools import cache

import numpy as np
from numba import njit
from scipy import sparse, special

from exprism.analysis.core import Array

SWAPS_PER_EDGE = 10


def normal_scores(weights: Array, genes: Array) -> Array:
    """These genes x features: the normal score of each weight's rank. Ties share their mean rank."""
    bits = np.array(weights, np.float16).view(np.uint16)
    return _ranked(bits, genes, _scores_by_half_rank(len(genes))).T.copy()


@cache
def _scores_by_half_rank(genes: int) -> Array:
    return np.asarray(special.ndtri(np.arange(2 * genes) / (2 * genes)), np.float32)


@njit(cache=True)
def _ranked(bits: Array, genes: Array, table: Array) -> Array:
    """A counting sort: half precision has only 65,536 values."""
    out = np.empty((len(bits), len(genes)), np.float32)
    keys, counts = np.empty(len(genes), np.uint16), np.zeros(2**16, np.uint16)
    for feature in range(len(bits)):
        for i, gene in enumerate(genes):
            size = np.int32(bits[feature, gene]) & 0x7FFF
            keys[i] = 0x8000 - size if bits[feature, gene] & 0x8000 else 0x8000 + size
            counts[keys[i]] += 1
        low, high, below = np.int64(keys.min()), np.int64(keys.max()) + 1, 0
        used = counts[low:high]
        for key in range(len(used)):
            tied = used[key]
            used[key] = 2 * below + tied
            below += tied
        for i in range(len(genes)):
            out[feature, i] = table[counts[keys[i]]]
        used[:] = 0
    return out


def rewired(edges: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """XSwap (Hanhijärvi et al. 2009): two edges trade genes, unless that would double an edge."""
    pairs = edges.tocoo(copy=True)
    draws = rng.integers(0, pairs.nnz, (SWAPS_PER_EDGE * pairs.nnz, 2), np.int32)
    _swap(pairs.row, pairs.col, edges.astype(bool).toarray(), draws)
    return sparse.csr_array((pairs.data, (pairs.row, pairs.col)), edges.shape)


@njit(cache=True)
def _swap(sets: Array, genes: Array, joined: Array, draws: Array) -> None:
    for a, b in draws:
        if not (joined[sets[a], genes[b]] or joined[sets[b], genes[a]]):
            joined[sets[a], genes[a]] = joined[sets[b], genes[b]] = False
            joined[sets[a], genes[b]] = joined[sets[b], genes[a]] = True
            genes[a], genes[b] = genes[b], genes[a]
