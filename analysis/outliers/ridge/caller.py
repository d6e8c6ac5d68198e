"""The default caller: a leave-one-out ridge expectation, and a moderated t test against it."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import stdtrit

from exprism.analysis.core import Array, Stored
from exprism.analysis.method import Progress
from exprism.analysis.outliers.abeille.divergence import (
    RatioMoments,
    delta_against,
    delta_count,
    divergence_score,
)
from exprism.analysis.outliers.cells import Cells, Column, dependence_factor
from exprism.analysis.outliers.counts import Reference
from exprism.analysis.outliers.related import unbatched, with_batch_effects
from exprism.analysis.outliers.ridge.leave_one_out import LeaveOneOutRidge
from exprism.analysis.outliers.ridge.noise import (
    POWER_CELLS,
    Noise,
    even_power,
    log_counts,
    poisson_variance,
    residual_at,
    sample_noise,
    t_statistic,
    unlogged,
)
from exprism.analysis.outliers.ridge.taming import (
    FIRST_CLIP,
    LATER_CLIP,
    LEAST_EXPECTED,
    PASSES,
    clip,
    expected_logs,
    last_regression,
)
from exprism.analysis.stats.p_values import two_sided_p
from exprism.analysis.util.blocks import by_rows


@dataclass(frozen=True, eq=False)
class Ridge(Stored):
    """It keeps what went into the last pass, from which every expectation follows."""

    reference: Reference
    families: Array
    clipped: Array
    """Which cells were clipped, as packed bits."""
    clipped_to: Array
    scale: Array
    blend_noise: Array
    """Each sample's `noise` in the regression."""
    noise: Noise
    power: float
    moments: RatioMoments
    fdr: float
    batches: Array = field(default_factory=unbatched)

    @classmethod
    def fit(
        cls, reference: Reference, families: Array, batches: Array, fdr: float, progress: Progress
    ) -> Self:
        """Alternates the regression and the variances, clipping outlying cells between the passes."""
        sizes, logs = reference.sizes, log_counts(reference.counts, reference.sizes)
        regression, families = last_regression(logs, sizes, families, reference.own_repeats(), progress)
        expected = expected_logs(regression, families)
        noise = Noise.fit(logs, expected, sizes)
        clipped, some = regression.logs != logs, np.arange(0, len(logs), logs.size // POWER_CELLS + 1)
        residuals = logs[some] - expected[some]
        errors = noise.errors(residuals, poisson_variance(expected[some], sizes), families, some)
        ridge = cls(
            reference=reference,
            families=families,
            clipped=np.packbits(clipped),
            clipped_to=regression.logs[clipped],
            scale=regression.scale,
            blend_noise=regression.noise,
            noise=noise,
            power=even_power(residuals, errors),
            moments=RatioMoments.of(reference.counts, unlogged(expected, sizes)),
            fdr=fdr,
            batches=batches,
        )
        vars(ridge)["_regression"] = regression  # As it would be made again, at much of the fit's cost.
        return ridge

    @cached_property
    def _logs(self) -> Array:
        logs = log_counts(self.reference.counts, self.reference.sizes)
        logs[np.unpackbits(self.clipped, count=logs.size).view(bool).reshape(logs.shape)] = self.clipped_to
        return logs

    @cached_property
    def _regression(self) -> LeaveOneOutRidge:
        return LeaveOneOutRidge(self._logs, self.scale, self.blend_noise)

    @cached_property
    def cells(self) -> Cells:
        counts, sizes, rows = self.reference.counts, self.reference.sizes, np.arange(len(self.scale))
        fitted = expected_logs(self._regression, self.families)
        vars(self).pop("_regression", None)  # It is half as large as the cells, and only new samples need it.
        residuals = log_counts(counts, sizes)
        residuals -= fitted
        error = self.noise.errors(residuals, poisson_variance(fitted, sizes), self.families, rows)
        expected = unlogged(fitted, sizes)
        del fitted
        moved = with_batch_effects(counts, expected, sizes, self.batches, self.families)
        if moved is not expected:
            residuals, expected = log_counts(counts, sizes) - log_counts(moved, sizes), moved
        statistic = by_rows(partial(t_statistic, power=self.power), residuals, error)
        del residuals
        others = len(sizes) - np.bincount(self.families)[self.families]
        return Cells(
            counts=counts,
            expected=expected,
            divergence=by_rows(divergence_score, counts, expected),
            delta=by_rows(delta_count, counts, expected),
            statistic=statistic,
            error=error,
            sizes=sizes,
            noise=self.noise.samples,
            df=others - 1 + self.noise.prior_df,
        )

    def calls(self) -> Array:
        """Genes x samples: which pass the Benjamini-Yekutieli procedure within their sample."""
        columns = zip(self.cells.statistic.T, self.cells.df, strict=True)
        critical = np.array([self._critical(t.copy(), df) for t, df in columns], self.cells.statistic.dtype)
        return by_rows(lambda t: np.abs(t) >= critical, self.cells.statistic)

    def score(self, counts: Array, rows: Array, size: float) -> Column:
        """A new sample, from its counts of the genes at `rows`."""
        sizes, noise, n = np.array([size], np.float32), self.noise, len(self.families)
        logs = log_counts(counts, sizes)
        if len(rows) == len(self.scale):
            ridge = self._regression
        else:
            ridge = LeaveOneOutRidge(self._logs[rows], self.scale[rows], self.blend_noise)
        clipped = clip(logs, ridge.centre, FIRST_CLIP * ridge.spread)
        alike = ridge.lookalikes_of(clipped) | self.reference.repeated_by(counts[:, None], sizes, rows)[0]
        alike = np.isin(self.families, self.families[alike])
        set_aside = np.flatnonzero(alike & (alike.sum() <= n / 2))
        for _ in range(PASSES):
            fitted = ridge.expected_of(clipped, set_aside).clip(LEAST_EXPECTED)
            counting = poisson_variance(fitted, sizes)[:, None]
            squares = (logs - fitted)[:, None] ** 2
            own = sample_noise(squares, noise.biological[rows], counting) / noise.typical
            error = np.sqrt(noise.variance[rows] * noise.inflation(counting, own, rows)[:, 0])
            clipped = clip(logs, fitted, LATER_CLIP * error)
        statistic, df = t_statistic(logs - fitted, error, self.power), n - 1 + noise.prior_df
        expected = unlogged(fitted, sizes)
        return Column(
            expected=expected,
            divergence=self.moments.divergence_of(counts, expected, rows),
            delta=delta_against(self.reference.totals[rows] / n, expected),
            statistic=statistic,
            error=error,
            aberrant=np.abs(statistic) >= self._critical(statistic, df),
            noise=float(own[0]),
            df=df,
            lookalikes=len(set_aside),
        )

    def limits(self, cells: Cells, column: int, rows: Array) -> tuple[Array, Array]:
        """The counts at or beyond which these genes would be called, the rest staying as they are.

        NaN where no count would be.
        """
        t, sizes = cells.statistic[:, column], cells.sizes[column]
        ordered = np.sort(np.abs(t[~np.isnan(t)]))[::-1]
        steps = self._steps(len(ordered), int((ordered > 1.5).sum()) + 1, cells.df[column])
        critical = np.empty(len(rows))
        for i, own in enumerate(np.abs(t[rows])):
            others = np.delete(ordered, np.argmax(ordered == own))[: len(steps) - 1]
            critical[i] = steps[np.flatnonzero(np.r_[True, others >= steps[1:]])[-1]]
        fitted = log_counts(cells.expected[rows, column], sizes)
        low, high = (
            unlogged(fitted + residual_at(side * critical, cells.error[rows, column], self.power), sizes)
            for side in (-1, 1)
        )
        return np.where(low >= 0, low, np.nan), high

    def _steps(self, tests: int, ranks: int, df: float) -> Array:
        """The |t| that Benjamini and Yekutieli ask of the first gene, the second and so on."""
        levels = np.arange(1, min(ranks, tests) + 1) * self.fdr / (tests * dependence_factor(tests))
        return np.asarray(-stdtrit(df, levels / 2))

    def _critical(self, statistic: Array, df: float) -> float:
        """The least |t| that is called in a sample. Only the far tail needs p-values for this."""
        tests = len(statistic)
        step = self.fdr / (tests * dependence_factor(tests))
        tail = np.sort(np.abs(statistic[np.abs(statistic) >= -stdtrit(df, tests * step / 2)]))[::-1]
        passed = tail[two_sided_p(tail, df) <= step * np.arange(1, len(tail) + 1)]
        return float(passed[-1]) if len(passed) else np.inf
