"""What a caller says of each gene in each sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from exprism.analysis.core import Array, Stored
from exprism.analysis.stats.p_values import two_sided_p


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
        return two_sided_p(self.statistic[rows, columns], self.df[columns])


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


def dependence_factor(tests: Array | int) -> Array:
    """What Benjamini and Yekutieli multiply an FDR by, so that it holds however genes are correlated."""
    return np.asarray(digamma(tests + 1) + np.euler_gamma)  # 1 + 1/2 + ... + 1/tests
