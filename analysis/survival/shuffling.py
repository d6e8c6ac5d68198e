"""Permutation tests: the shuffles, and what is read from the statistics that they give."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core.stored import Array

PERMUTATIONS = 999
ORDINARY_CRITICAL = 1.959963984540054
"""The standard errors on each side of an ordinary 95% interval."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Shuffled:
    """A permutation test, which takes the place of the ordinary log-rank test."""

    p_value: float
    test: str
    critical: float = ORDINARY_CRITICAL
    """The standard errors on each side of an interval that allows for the same search or fit."""
    searched: bool = False
    """Whether it differs from the ordinary test only in allowing for other scores that were offered."""


def in_batches(orders: Array, rows: int) -> list[Array]:
    """Shuffles in batches that stay small in memory when each is applied to so many rows."""
    return np.array_split(orders, min(len(orders), orders.size * rows // 200_000 + 1))


def permutation_p(observed: Array | float, null: Array) -> Array:
    """The share of shuffles that did at least as well, counting the real data as one of them."""
    beaten = np.searchsorted(np.sort(null), np.asarray(observed) - _ROUNDING)
    return np.asarray((1 + len(null) - beaten) / (1 + len(null)))


def five_percent_point(null: Array) -> float:
    """What a statistic must exceed for a permutation p of 0.05 or less."""
    return float(np.sort(null)[-((len(null) + 1) // 20)])


def critical_value(null_z: Array) -> float:
    return max(five_percent_point(np.abs(null_z)), ORDINARY_CRITICAL)


def percentile(observed: float, others: Array) -> float:
    """From 0 to 100. Ties count half."""
    if not len(others):
        return np.nan
    return float(50 * (np.mean(others < observed - _ROUNDING) + np.mean(others <= observed + _ROUNDING)))
