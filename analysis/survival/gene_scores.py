"""A gene or a gene set as one score per sample, and how it compares with random genes."""

import numpy as np

from exprism.analysis.cohort import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.normalise import log_expression
from exprism.analysis.stored import Array
from exprism.analysis.survival.expression import gene_flags, standardised
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.screening import screen

RANDOM_SETS = 400
_POOL = 3000


def gene_score(cohort: Cohort, rows: Array, patients: Patients) -> Array:
    """Per sample, the mean of its measured genes, each standardised over the patients.

    It is not fitted to survival, so an ordinary test holds.
    """
    logs = np.ma.masked_invalid(log_expression(cohort, rows))
    theirs = logs[:, patients.positions]
    spread = theirs.std(axis=1).filled(0)
    if not (varying := spread > 1e-6).any():
        raise Refusal("None of these genes varies among the patients.")
    genes = (logs - theirs.mean(axis=1, keepdims=True))[varying] / spread[varying, None]
    return np.asarray(np.ma.filled(genes.mean(axis=0), np.nan), float)


def share_of_random_beaten(cohort: Cohort, score: Array, size: int, patients: Patients) -> float:
    """Of random sets of `size` expressed genes, the share whose mean is less prognostic than `score`."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(np.flatnonzero(gene_flags(cohort, patients)[1]))[: max(_POOL, 2 * size)])
    if len(rows) < max(2 * size, 20):
        return np.nan
    members = rng.permuted(np.tile(np.arange(len(rows)) < size, (RANDOM_SETS, 1)), axis=1)
    scores = np.tile(score, (1 + RANDOM_SETS, 1))
    scores[1:, patients.positions] = members @ standardised(cohort, patients, rows)
    z = np.abs(screen(scores, patients).z)
    return float(np.mean(z[1:] < z[0]))
