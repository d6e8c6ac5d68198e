"""What a caller says of each gene in each sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, stdtr

from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.stats.fdr import SMALLEST_P


@dataclass(frozen=True, eq=False)
class Cells(Stored):
    """Tested genes x samples, NaN where a gene was not measured or a sample was not scored."""

    counts: Array
    expected: Array
    divergence: Array
    delta: Array
    statistic: Array
    """Below zero for a fall. Its size is the `score`."""
    error: Array
    """The standard error of the log count, for a caller that has one."""
    sizes: Array
    """This and the rest have a value per sample."""
    noise: Array
    """The variance about the expectation, as a multiple of the median reference sample's."""
    df: Array
    """The statistic's degrees of freedom. NaN where it is no test."""

    def p_values(self, rows: Array | slice | int, columns: Array | slice | int) -> Array:
        return two_sided(self.statistic[rows, columns], self.df[columns])


class Column(NamedTuple):
    """One new sample, over the genes that it measured."""

    expected: Array
    divergence: Array
    delta: Array
    statistic: Array
    error: Array
    aberrant: Array
    noise: float
    df: float
    lookalikes: int = 0
    """The reference samples that were set aside for being too like it."""


def two_sided(statistic: Array, df: Array | float) -> Array:
    return np.asarray(np.maximum(2 * stdtr(df, -np.abs(statistic, dtype=float)), SMALLEST_P))


def dependence_factor(tests: Array | int) -> Array:
    """What Benjamini and Yekutieli multiply an FDR by, so that it holds however genes are correlated."""
    return np.asarray(digamma(tests + 1) + np.euler_gamma)  # 1 + 1/2 + ... + 1/tests
