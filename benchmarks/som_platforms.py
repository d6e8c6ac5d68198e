"""Simulated changes of platform, and batches with a skewed mix, for the benchmarks of projection."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exprism.analysis.core import Cohort, Units
from exprism.analysis.preprocess.expression import log_expression


class Platform(NamedTuple):
    offsets: float
    """The SD of a probe's level about its gene's, in log2."""
    slopes: float
    """The SD of the log of a probe's response."""
    floor: float
    """The quantile of all levels at which background equals signal."""
    noise: float
    """In each gene's typical SD."""
    dead: float = 0
    """The share of probes that show only noise."""
    genes: int = 12000
    ratios: bool = False


PLATFORMS = {
    "a newer array": Platform(1, 0.3, 0.2, 0.3),
    "an older array": Platform(1.5, 0.5, 0.4, 0.5, 0.15, 8500),
    "a poor array": Platform(2, 0.6, 0.5, 0.7, 1 / 3, 8500),
    "clean ratios": Platform(0, 0, 0, 0, ratios=True),
    "two-colour ratios": Platform(1.5, 0.5, 0.3, 0.5, 0.15, 8500, ratios=True),
}


def measured_on(cohort: Cohort, platform: Platform, rng: np.random.Generator) -> Cohort:
    named = np.flatnonzero(cohort.genes["symbol"] != "")
    rows = np.sort(rng.permutation(named)[: min(platform.genes, len(named) * 9 // 10)])
    logs, per_gene = log_expression(cohort)[rows].astype(np.float64), (len(rows), 1)
    means, usual = logs.mean(axis=1, keepdims=True), np.median(logs.std(axis=1))
    alive = rng.random(per_gene) >= platform.dead
    slopes = alive * rng.lognormal(0, platform.slopes, per_gene)
    levels = np.where(alive, means, rng.permutation(means) - 2) + rng.normal(0, platform.offsets, per_gene)
    logs = np.logaddexp2(levels + slopes * (logs - means), np.quantile(levels, platform.floor))
    # Arrays differ in quality, and compress every change.
    logs += rng.normal(0, platform.noise * usual, logs.shape) * rng.lognormal(0, 0.25, logs.shape[1])
    logs *= 0.7
    if platform.ratios:
        logs -= logs.mean(axis=1, keepdims=True) + rng.normal(0, 0.7, per_gene)
    genes = cohort.genes.iloc[rows].reset_index(drop=True)
    units = Units.LOG_RATIO if platform.ratios else Units.LOG
    return replace(cohort, values=logs.astype(np.float32), genes=genes, units=units)


def skewed(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """15 to 60 samples. Each subtype, and the want of one, is drawn at a rate of its own."""
    kinds = cohort.samples["subtype"].fillna("").factorize()[0]
    rates = rng.dirichlet(np.full(kinds.max() + 1, 2))[kinds]
    size = min(rng.integers(15, 61), cohort.n_samples * 2 // 3)
    return cohort.select(np.sort(rng.choice(cohort.n_samples, size, replace=False, p=rates / rates.sum())))
