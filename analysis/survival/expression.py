"""The patients' expression as signatures take it, and random signatures to set beside them."""

from collections.abc import Iterator

import numpy as np

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import centred_within
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import INCOMPLETE, left_out
from exprism.analysis.survival.patients import Patients

RANDOM_SIGNATURES = 1000
_LARGEST_POOL = 10_000
_BLOCK = 64


def gene_flags(cohort: Cohort, patients: Patients) -> tuple[Array, Array]:
    """Which genes are usable (they vary, and have most values), and which are also expressed in half."""
    above_floor, why = np.zeros(cohort.n_genes), left_out(cohort)
    for start in range(0, cohort.n_genes, _BLOCK):
        block = cohort.values[start : start + _BLOCK].take(patients.positions, axis=1)
        above_floor[start : start + _BLOCK] = (block > np.fmin.reduce(block, axis=1)[:, None]).mean(axis=1)
    return (above_floor > 0) & (why != INCOMPLETE), (above_floor >= 0.5) & (why == "")


def standardised(cohort: Cohort, patients: Patients, rows: Array) -> Array:
    """Genes x patients: log expression in SDs from its stratum's mean. No outcome takes part."""
    logs = np.ascontiguousarray(complete_logs(cohort, rows)[:, patients.positions], np.float64)
    logs -= logs.mean(axis=1, keepdims=True)
    logs /= np.maximum(logs.std(axis=1, keepdims=True), 1e-12)
    return centred_within(logs, patients.strata) if patients.strata.any() else logs


def random_signatures(
    cohort: Cohort, patients: Patients, expressed: Array, size: int, rng: np.random.Generator
) -> Iterator[Array]:
    """The expression of each; none if there are too few genes to draw from.

    Only expressed genes are drawn, as silent ones would make any real list look good.
    """
    rows = np.sort(rng.permutation(np.flatnonzero(expressed))[:_LARGEST_POOL])
    if len(rows) < max(2 * size, 20):
        return
    pool = standardised(cohort, patients, rows)
    for _ in range(RANDOM_SIGNATURES):
        yield pool[rng.choice(len(pool), size, replace=False)]
