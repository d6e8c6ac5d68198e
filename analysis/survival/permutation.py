"""Permutation tests: the shuffles, and what is read from the statistics that they give."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, ROUNDING

PERMUTATIONS = 999
"""The standard errors on each side of an ordinary 95% interval."""


@dataclass(frozen=True)
class PermutationTest:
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


def rejection_threshold(null: Array) -> float:
    """What a statistic must exceed for a permutation p of `LEVEL` or less."""
    return float(np.sort(null)[-int(LEVEL * (len(null) + 1))])


def critical_value(null_z: Array) -> float:
    return max(rejection_threshold(np.abs(null_z)), ORDINARY_CRITICAL)


def percentile(observed: float, others: Array) -> float:
    """From 0 to 100. Ties count half."""
    if not len(others):
        return np.nan
    return float(50 * (np.mean(others < observed - ROUNDING) + np.mean(others <= observed + ROUNDING)))
