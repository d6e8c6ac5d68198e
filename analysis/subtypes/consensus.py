"""Consensus clustering (Monti et al. 2003): many clusterings, each without some samples, and their vote."""

from typing import NamedTuple

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.splitting import draw_patients
from exprism.analysis.subtypes.partition import clusterings, distances, indicators
from exprism.analysis.util.deferred import optimize

RESAMPLES = 100
HELD_OUT = 0.2


class Consensus(NamedTuple):
    labels: Array
    """Each sample's cluster, from 0 for the largest."""
    confidence: Array
    """The share of the clusterings made without a sample that put it in its cluster."""
    stability: float
    """The adjusted Rand index between two of the clusterings, with its terms averaged over all pairs."""
    votes: Array
    """Resamples x samples: each clustering, in the numbers of `labels`."""


def resampled(
    points: Array, units: Array, core: Array, most: int, smallest: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Every sample's cluster, as k x resamples x samples from k = 2; and who was held out of each.

    Only the samples at `core` are clustered. Those that share a code in `units` are held out together.
    """
    apart = distances(points[core], points[core])
    votes = np.empty((most - 1, RESAMPLES, len(points)), np.int8)
    held_out = np.empty((RESAMPLES, len(points)), bool)
    fewest = round(smallest * (1 - 2 * HELD_OUT))  # A small subtype often loses more than its share.
    for i in range(RESAMPLES):
        kept = ~draw_patients(units[core], HELD_OUT, rng, fewest=1)
        held_out[i] = ~np.isin(units, units[core[kept]])
        votes[:, i] = clusterings(points[core[kept]], apart[kept][:, kept], most, fewest, points)
    return votes, held_out


def consensus_matrix(votes: Array) -> Array:
    """Samples x samples: the share of the clusterings in which they fall together."""
    flags = indicators(votes.T, votes.max() + 1).reshape(votes.shape[1], -1)
    return np.asarray(flags @ flags.T / len(votes))


def consensus(votes: Array, held_out: Array, core: Array, k: int) -> Consensus:
    """Clusters are matched to those of the clustering nearest the consensus matrix, and the majority wins."""
    together, flags = consensus_matrix(votes[:, core]), indicators(votes[:, core], k)
    agreement = (np.tensordot(together, flags, (1, 1)).transpose(1, 0, 2) * flags).sum(axis=(1, 2))
    misfits = np.square(flags.sum(axis=1)).sum(axis=1) - 2 * agreement
    typical = int(np.argmin(misfits))
    names = [optimize.linear_sum_assignment(own.T @ flags[typical], maximize=True)[1] for own in flags]
    votes = np.take_along_axis(np.array(names, np.int8), votes, axis=1)
    labels = np.array([(votes == cluster).sum(axis=0) for cluster in range(k)]).argmax(axis=0)
    if len(np.unique(labels[core])) < k:  # A cluster that wins no majority would leave fewer than k.
        labels = votes[typical]
    ranks = np.argsort(np.argsort(-np.bincount(labels, minlength=k), kind="stable")).astype(np.int8)
    confidence = ((votes == labels) & held_out).sum(axis=0) / np.maximum(held_out.sum(axis=0), 1)
    pairs = together[np.triu_indices(len(core), 1)].astype(float)
    stability = float(pairs.var() / max(pairs.mean() * (1 - pairs.mean()), 1e-12))
    return Consensus(ranks[labels], confidence, stability, ranks[votes])
