"""Which genes a method may use: those that are expressed, vary, and are measured in most samples."""

import math

import numpy as np

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.genes.identifiers import is_control
from exprism.analysis.preprocess.expression import preprocessed

UNEXPRESSED, CONSTANT, INCOMPLETE, CONTROL = "unexpressed", "constant", "incomplete", "control"
LEAST_READS = 10
MOST_MISSING = 0.2


def fewest_expressing(n_samples: int, smallest_group: int | None) -> int:
    """A twentieth of the samples, but no fewer than 2 and no more than 10, or than the smallest group."""
    return min(int(np.clip(math.ceil(n_samples / 20), 2, 10)), smallest_group or n_samples)


def left_out(cohort: Cohort, smallest_group: int | None = None) -> Array:
    """For each gene, why it is left out, or "". A gene may be on in only the `smallest_group` compared."""
    # A correction moves the zeros by which a silent gene is known.
    cohort, fewest = cohort.uncorrected, fewest_expressing(cohort.n_samples, smallest_group)
    known = preprocessed(cohort).filters
    if fewest not in known:
        least = least_expressed(cohort)
        expressing, measured, varies = np.hstack(
            [
                (
                    (block >= least).sum(axis=1),
                    (~np.isnan(block)).sum(axis=1),
                    np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1),
                )
                for block in cohort.blocks
            ]
        )
        # Normalising would make a gene vary that has one value throughout, such as an array's floor.
        reasons = {
            CONTROL: is_control(cohort.genes["gene"]),
            UNEXPRESSED: expressing < np.minimum(fewest, measured),
            CONSTANT: (varies == 0) & (measured > 1),
            INCOMPLETE: cohort.n_samples - measured > max(MOST_MISSING * cohort.n_samples, 1),
        }
        known[fewest] = np.select(list(reasons.values()), list(reasons), "").astype(object)
    return known[fewest]


def usable_rows(cohort: Cohort) -> Array:
    return np.flatnonzero(left_out(cohort) == "")


def least_expressed(cohort: Cohort) -> Array:
    """For each sample, the uploaded value from which a gene counts as expressed. Arrays have none.

    It is 10 reads at the depth of the shallower samples. Where reads cannot be counted, the least value
    above zero stands for one, and the level is at least 1, as is usual for TPM.
    """
    scale, factors = preprocessed(cohort).scale, preprocessed(cohort).factors
    if not scale.has_zeros:
        return np.full(cohort.n_samples, -np.inf)
    plain = scale.unnormalised(cohort)
    probe = plain.linear(cohort.values[:: cohort.values.size // 2_000_000 + 1])
    positive = np.where(probe > 1e-3 * scale.pseudocount * cohort.units.logged, probe, np.inf)
    one_read = 1 if cohort.units is Units.COUNTS else float(np.median(positive.min(axis=0)))
    level = 1 if cohort.units.per_length else float(np.clip(LEAST_READS * one_read, 1, LEAST_READS))
    # Whatever the table's scale, its highest genes are expressed.
    level = min(level, float(np.quantile(probe[probe > 0], 0.75))) if (probe > 0).any() else level
    depths = 1 / factors.multipliers if factors.multipliers is not None else np.ones(cohort.n_samples)
    least = level * depths / np.quantile(depths[cohort.totals != 0] if cohort.totals.any() else depths, 0.25)
    return np.asarray(np.log2(least + plain.zeros) if cohort.units.logged else least)
