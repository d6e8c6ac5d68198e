"""Which samples may define subtypes. Replicates would make clusters of their own, and so would outliers."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.subtypes.partition import distances

FEWEST_SAMPLES = 6
_NEIGHBOUR = 5
_PATIENTS_NEAREST = 0.2
"""Two samples of a patient count as one if each is within this share of the samples nearest the other."""
_REPLICATE_RATIO = 0.7
"""Of the distance to the fifth neighbour."""
_MANY_SETS = 10
_REPLICATE_DIFFERENCE = 0.25
"""The median log2 difference between technical replicates, over well-expressed genes, is less."""
_COUNTING_NOISE = 1.5
"""Lanes of one library differ by less than this many times the Poisson variance."""
_FEWEST_READS, _FEWEST_COUNTED = 5, 50
FAR = 1.75
"""An outlier is this many times as far from its neighbours as they are from theirs."""


def smallest_subtype(n: int) -> int:
    return int(np.clip(n // 6, 3, _NEIGHBOUR + 1))


def resequenced(counts: Array) -> Array:
    """Samples x samples, from samples x genes: flags the pairs that differ by counting noise alone."""
    counts = counts[:, np.median(counts, axis=0) >= _FEWEST_READS].astype(float)
    if counts.shape[1] < _FEWEST_COUNTED:
        return np.zeros((len(counts), len(counts)), bool)
    totals = np.maximum(counts.sum(axis=1), 1)
    # The square root of a Poisson count has variance 1/4, whatever its mean.
    roots, noise = np.sqrt(counts / totals[:, None]), counts.shape[1] / (4 * totals)
    lanes = np.square(distances(roots, roots)) < _COUNTING_NOISE * np.add.outer(noise, noise)
    # A library of hardly any reads is within its noise of everything.
    deep = totals >= counts.shape[1] * _FEWEST_READS
    return np.asarray(lanes & deep & deep[:, None])


def unit_codes(logs: Array, patients: Array, known: Array | bool = False) -> Array:
    """A code for each row of samples x genes, shared by replicates and by a patient's like samples.

    A patient's tumour and normal tissue stay apart. `known` flags pairs that are known to be replicates.
    """
    from scipy.sparse.csgraph import connected_components

    def joined(links: Array) -> Array:
        return np.asarray(connected_components(links, directed=False)[1])

    centred = logs - logs.mean(axis=0)
    apart = distances(centred, centred)
    spacing = np.sort(apart, axis=1)[:, min(_NEIGHBOUR, len(logs) - 1)]
    spacing = np.minimum(spacing, np.median(spacing))
    twins = apart <= _REPLICATE_RATIO * np.minimum.outer(spacing, spacing)
    if joined(twins).max() + 1 < _MANY_SETS:
        # A few tight sets may as well be tissues or conditions, unless their samples are all but identical.
        for i, j in np.argwhere(twins):
            level = logs[i] + logs[j]
            gaps = np.abs(logs[i] - logs[j])[level >= np.median(level)]
            twins[i, j] = np.median(gaps) < _REPLICATE_DIFFERENCE
    twins |= known
    own = patients[:, None] == patients
    if own.all():
        return joined(twins)
    alike = own & (apart <= np.nanquantile(np.where(own, np.nan, apart), _PATIENTS_NEAREST, axis=1)[:, None])
    return joined(twins | (alike & alike.T))


def outlying(logs: Array, units: Array, chosen: Array) -> Array:
    """Flags the rows of samples x genes that lie far from all but a few of those `chosen`, one a unit.

    Each is judged by its neighbours' own spacing, as tumours lie further apart than normal tissues do.
    """
    count = smallest_subtype(len(chosen)) - 1
    centred = logs - logs[chosen].mean(axis=0)
    apart = distances(centred, centred[chosen])
    apart[units[:, None] == units[chosen]] = np.inf
    neighbours = np.argsort(apart, axis=1)[:, :count]
    spacing = np.take_along_axis(apart, neighbours[:, -1:], axis=1)[:, 0]
    usual = np.maximum(np.median(spacing[chosen][neighbours], axis=1), np.median(spacing[chosen]))
    return np.asarray(spacing > FAR * usual)
