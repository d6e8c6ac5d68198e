"""The variance of a residual, by gene, by sample and from Poisson counting, and its t statistic.

Residuals are on the scale ln(count / size factor + 8), as genes x samples.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import chdtr

from exprism.analysis.core import Array, Stored
from exprism.analysis.stats.linear_models import variance_prior
from exprism.analysis.stats.ranks import row_medians
from exprism.analysis.util.blocks import by_rows, row_blocks

PSEUDOCOUNT = 8.0
_FEWEST_READS = 3.0
"""Where fewer are expected the delta method fails, and would make much of a handful of reads."""
_LARGEST_SQUARE = 36.0
"""In judging a sample's noise, no gene counts for more than six standard deviations."""
_NOISE_BOUNDS = (0.05, 1e4)
_LEAST_VARIANCE = 1e-6
_MOST_PRIOR_DF = 200.0
_POWERS = np.arange(7) / 20
_TAIL = 0.005
POWER_CELLS = 400_000
"""Enough to fit the power to."""


def log_counts(counts: Array, sizes: Array) -> Array:
    """ln(count / size factor + `PSEUDOCOUNT`)."""
    values = counts / sizes
    values += PSEUDOCOUNT  # In place, as new memory costs more than the logs.
    return np.asarray(np.log(values, out=values), np.float32)


def unlogged(logs: Array, sizes: Array) -> Array:
    return by_rows(lambda rows: sizes * (np.exp(rows) - PSEUDOCOUNT), logs)


def poisson_variance(expected: Array, sizes: Array) -> Array:
    """Poisson variance on the log scale, by the delta method."""

    def variance(rows: Array) -> Array:
        mean = sizes * np.maximum(np.exp(rows) - PSEUDOCOUNT, _FEWEST_READS)
        return np.asarray(mean / (mean + PSEUDOCOUNT * sizes) ** 2)

    return by_rows(variance, expected)


def sample_noise(squares: Array, biological: Array, counting: Array) -> Array:
    """For each column, the factor on the biological variance that explains its residuals (Fisher scoring)."""
    noise = np.ones(squares.shape[1], np.float32)
    for _ in range(30):
        score, information = np.zeros((2, len(noise)), np.float32)
        for rows in row_blocks(squares):
            share = biological[rows, None] * noise
            total = share + counting[rows]
            share /= total
            excess = np.minimum(squares[rows] / total, _LARGEST_SQUARE) - 1
            score += np.einsum("ji,ji->i", share, excess)
            information += np.einsum("ji,ji->i", share, share)
        before, noise = noise, np.clip(noise * np.clip(1 + score / information, 0.2, 20), *_NOISE_BOUNDS)
        if np.abs(noise / before - 1).max() < 0.01:
            break
    return noise


@dataclass(frozen=True, eq=False)
class Noise(Stored):
    samples: Array
    """Each sample's biological variance, as a multiple of the median sample's."""
    typical: float
    """What `sample_noise` gave the median sample."""
    biological: Array
    usual: Array
    """Each gene's biological variance plus its mean counting variance."""
    cap: Array
    """No sample adds more than this to a gene's variance, so that one outlier cannot hide another."""
    kept: float
    """The share of a normal variance that the cap leaves."""
    pooled: Array
    """Each gene's capped squares, summed with those that its prior is worth."""
    prior_df: float

    @classmethod
    def fit(cls, logs: Array, expected: Array, sizes: Array) -> Self:
        """Var(residual) = gene's biological variance × sample's factor + Poisson, moderated (Smyth 2004)."""
        n = logs.shape[1]
        squares = by_rows(lambda seen, fitted: np.square(seen - fitted), logs, expected)
        counting = poisson_variance(expected, sizes)
        variance = np.minimum(squares.mean(axis=1), 4.4 * row_medians(squares)).clip(_LEAST_VARIANCE)
        mean_counting = counting.mean(axis=1)
        biological = np.maximum(variance - mean_counting, 0.2 * variance)
        noise = sample_noise(squares, biological, counting)
        typical, usual = float(np.median(noise)), biological + mean_counting
        for rows in row_blocks(squares):
            squares[rows] *= usual[rows, None] / (biological[rows, None] * noise / typical + counting[rows])
        limit = float(np.clip(n / 4, 4, 16))
        kept = float(chdtr(3, limit) + limit * (1 - chdtr(1, limit)))
        for _ in range(2):
            cap = limit * variance
            capped = by_rows(lambda rows, most: np.minimum(rows, most).mean(axis=1), squares, cap[:, None])
            variance = (capped / kept).clip(_LEAST_VARIANCE)
        trend = _trend(logs.mean(axis=1), by_rows(lambda rows: rows.var(axis=1), expected))
        prior, prior_df = variance_prior(variance, np.array([n - 1]), trend, _MOST_PRIOR_DF)
        per_gene = (biological, usual, cap, prior_df * prior + n * variance)
        biological, usual, cap, pooled = (values.astype(np.float32) for values in per_gene)
        return cls(noise / typical, typical, biological, usual, cap, kept, pooled, prior_df)

    @property
    def variance(self) -> Array:
        """Each gene's moderated variance, in a typical sample."""
        return self.pooled / (self.prior_df + len(self.samples))

    def inflation(self, counting: Array, noise: Array, rows: Array | slice = slice(None)) -> Array:
        """Each cell's variance over that of its gene in a typical sample."""
        return np.asarray((self.biological[rows, None] * noise + counting) / self.usual[rows, None])

    def errors(self, residuals: Array, counting: Array, families: Array, rows: Array) -> Array:
        """Each cell's standard error, from the samples outside its family, for the genes at `rows`."""
        n, size = len(families), np.bincount(families)[families]
        related = np.flatnonzero(size > 1)
        members = sparse.csr_array((np.ones(len(related), np.float32), (families[related], related)), (n, n))
        df = (self.prior_df + n - size).astype(np.float32)

        def errors(residuals: Array, counting: Array, rows: Array) -> Array:
            inflation = self.inflation(counting, self.samples, rows)
            own = np.minimum(np.square(residuals) / inflation, self.cap[rows, None]) / self.kept
            if len(related):
                own[:, related] = (members @ own.T)[families[related]].T
            rest = np.maximum(self.pooled[rows, None] - own, _LEAST_VARIANCE)
            return np.asarray(np.sqrt(inflation * rest / df))

        return by_rows(errors, residuals, counting, rows)


def _trend(level: Array, explained: Array) -> Array:
    """Genes x terms: the prior variance follows a gene's level, and how much of it other genes explain."""
    x, u = (v.astype(float) - v.mean() for v in (level, np.log(explained + _LEAST_VARIANCE)))
    return np.stack([np.ones_like(x), x, x**2, x**3, u, u**2, u * x], axis=1)


def t_statistic(residuals: Array, errors: Array, power: float) -> Array:
    """(exp(λr) − 1) / (λ SE) − λ SE / 2: a residual r under the Box-Cox power λ, less the bias of that."""
    if power == 0:
        return np.asarray(residuals / errors)
    return np.asarray(np.expm1(power * residuals) / (power * errors) - power * errors / 2)


def residual_at(statistic: Array, errors: Array, power: float) -> Array:
    """The inverse of `t_statistic`. Very low, where no residual gives so low a statistic."""
    if power == 0:
        return np.asarray(statistic * errors)
    return np.asarray(np.log(np.maximum(1 + power * errors * (statistic + power * errors / 2), 1e-9)) / power)


def even_power(residuals: Array, errors: Array) -> float:
    """The power at which the outermost half per cent begins equally far out on either side.

    The log of a negative binomial count has a long lower tail, which a t test would take for outliers. A
    cube root mends that, but would skew log-normal data, so the power is fitted to the cohort.
    """
    tails = [
        np.quantile(t_statistic(residuals, errors, float(power)), [_TAIL, 1 - _TAIL]) for power in _POWERS
    ]
    return float(_POWERS[np.abs(np.sum(tails, axis=1)).argmin()])
