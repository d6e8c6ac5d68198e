"""Recognising a sample that was measured twice: it lies far nearer to one sample than neighbours ever do."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.clustering import evenly_spaced

NEARER = 0.25
"""As a share of the squared distance between neighbours."""
_NEIGHBOUR = 5
"""The nearest few may be repeats themselves."""
_MOST_PROBES = 200


def repeats(known: Array, new: Array, known_noise: Array, new_noise: Array) -> Array:
    """New x known samples, given features x samples of each. Noise is what measuring adds to a distance."""
    if (n := known.shape[1]) <= _NEIGHBOUR + 1:
        return np.zeros((new.shape[1], n), bool)
    mean = known.mean(axis=1, keepdims=True, dtype=float)
    centred = known - mean
    lengths = np.square(centred).sum(axis=0) - known_noise

    def distances(points: Array, noise: Array) -> Array:
        away = -2 * points.T @ centred
        away += lengths  # In place, as this can be every sample against every other.
        away += (np.square(points).sum(axis=0) - noise)[:, None]
        return np.asarray(away)

    def spacing(columns: Array) -> Array:
        away = distances(centred[:, columns], known_noise[columns])
        away.sort(axis=1)
        return away[:, _NEIGHBOUR]

    away, usual = distances(new - mean, new_noise), np.median(spacing(evenly_spaced(n, _MOST_PROBES)))
    # Where samples differ by little more than noise, a repeat is no nearer than the rest.
    found = (away < NEARER * usual) & (new_noise[:, None] + known_noise < 4 * usual)
    columns = np.flatnonzero(found.any(axis=0))
    found[:, columns] &= away[:, columns] < NEARER * spacing(columns)
    return np.asarray(found)
