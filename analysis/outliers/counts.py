"""The counts that a caller learns from: checking that they are counts, choosing genes, and depth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.outliers.ridge.noise import log_counts, poisson_variance
from exprism.analysis.preprocess.gene_filter import CONTROL, INCOMPLETE, left_out
from exprism.analysis.preprocess.normalisation import FEWEST_REFERENCE_GENES, size_factors
from exprism.analysis.stats.repeats import repeats
from exprism.analysis.util.blocks import by_rows

LEAST_MEAN_COUNT = 10
WEAK, GAPS, NO_GENE = "weakly expressed", "missing values", "a spike-in"
_LARGEST_LOG = 30
_REPEAT_GENES = 1000


def require_counts(cohort: Cohort) -> None:
    """Estimated counts, such as RSEM's and Salmon's, may have fractions and are taken as they are."""
    values = cohort.values
    if cohort.units is not Units.COUNTS:
        problem = f"these values are {cohort.units.label}"
    elif np.nanmin(values) < 0:
        problem = "some of these values are below zero"
    elif (rescaled := _rescaled(values)) is not None:
        problem = f"these values look like {rescaled}"
    else:
        return
    row, column = _telling_cell(values)
    raise Refusal(
        f"Finding outliers needs raw read counts, and {problem}: {cohort.genes['gene'].iloc[row]} is "
        f"{values[row, column]:.6g} in {cohort.samples.index[column]}. Upload the counts from which these "
        "were made."
    )


def _telling_cell(values: Array) -> tuple[int, int]:
    """The first that is negative, or else that has a fraction, or else that is not zero."""
    signs = (lambda gene: gene < 0, lambda gene: gene > np.floor(gene), lambda gene: gene > 0)
    cells = (
        (row, int(sign(gene).argmax()))
        for sign in signs[0 if np.nanmin(values) < 0 else 1 :]
        for row, gene in enumerate(values)
        if sign(gene).any()
    )
    return next(cells, (0, 0))


def _rescaled(values: Array) -> str | None:
    """What values that were declared to be counts plainly are instead."""
    probe = values[:: len(values) // 2000 + 1]
    if (probe > np.floor(probe)).sum() <= (probe > 0).sum() / 2:
        return None
    if np.nanmax(values) < _LARGEST_LOG:
        return "logs"
    return "TPM or CPM" if np.allclose(np.nansum(values, axis=0, dtype=float), 1e6, rtol=0.002) else None


def few_samples(n: int) -> float:
    """How many of n may share a defect: two however few there are, since siblings may both have it."""
    return max(2, 0.05 * n)


def choose_genes(cohort: Cohort, every: bool = False) -> pd.DataFrame:
    """A row per gene: `IDENTITY`, mean_count, and why it is `left_out` or "".

    `every` keeps each gene that has a read.
    """
    tallies = [
        ((~np.isnan(block)).sum(axis=1), np.nansum(block, axis=1, dtype=float), (block == 0).sum(axis=1))
        for block in cohort.blocks
    ]
    measured, total, zeros = np.hstack(tallies)
    mean = total / np.maximum(measured, 1)
    expressed = (mean >= LEAST_MEAN_COUNT) & (zeros <= few_samples(cohort.n_samples))
    filtered = left_out(cohort)
    tested = mean > 0 if every else expressed
    why = np.select([filtered == CONTROL, filtered == INCOMPLETE, tested], [NO_GENE, GAPS, ""], WEAK)
    genes = cohort.genes[IDENTITY].reset_index(drop=True)
    return genes.assign(mean_count=mean.astype(np.float32), left_out=why.astype(object))


def tested_rows(genes: pd.DataFrame) -> Array:
    return np.flatnonzero(genes["left_out"] == "")


@dataclass(frozen=True, eq=False)
class Reference(Stored):
    planes: Array
    """The bytes of `counts`, all first bytes first: they compress far better so."""
    sizes: Array
    """Median-of-ratios size factors."""

    @classmethod
    def of(cls, counts: Array) -> Self:
        counts = np.ascontiguousarray(counts, "<f4" if counts.dtype == np.float32 else "<f8")
        planes = np.moveaxis(counts[..., None].view(np.uint8), -1, 0)
        reference = cls(np.ascontiguousarray(planes), size_factors(counts).astype(np.float32))
        vars(reference)["counts"] = counts
        return reference

    @cached_property
    def counts(self) -> Array:
        """Tested genes x samples, exactly as uploaded."""
        return np.stack(list(self.planes), axis=-1).view(f"<f{len(self.planes)}")[..., 0]

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.counts.sum(axis=1, dtype=float))

    @cached_property
    def _levels(self) -> Array:
        """The log geometric mean of each gene by which depth is judged. NaN for the rest."""
        positive = self.counts > 0
        everywhere = positive.all(axis=1)
        logs = by_rows(lambda genes: np.log(genes + (genes == 0)).sum(axis=1, dtype=float), self.counts)
        if everywhere.sum() >= FEWEST_REFERENCE_GENES:
            return np.where(everywhere, logs / positive.shape[1], np.nan)
        return np.asarray((logs - positive @ np.log(self.sizes)) / positive.sum(axis=1).clip(1))

    def repeated_by(self, counts: Array, sizes: Array, rows: Array) -> Array:
        """New x own samples, given the new ones' counts of `rows`. The highest genes are the least noisy."""
        high = np.argsort(-self.totals[rows])[:_REPEAT_GENES]
        known, new = log_counts(self.counts[rows[high]], self.sizes), log_counts(counts[high], sizes)
        noise = (poisson_variance(*each).sum(axis=0) for each in ((known, self.sizes), (new, sizes)))
        return repeats(known, new, *noise)

    def own_repeats(self) -> Array:
        return self.repeated_by(self.counts, self.sizes, np.arange(len(self.counts)))

    def size_of(self, counts: Array) -> float:
        """The size factor of a new sample, which may have gaps. Zero if most genes have no reads."""
        ratios = counts / np.exp(self._levels)
        ratios = ratios[~np.isnan(ratios)]
        return float(np.median(ratios)) if len(ratios) else 0.0
