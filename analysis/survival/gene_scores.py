"""A gene or a gene set as one score per sample, and how it compares with random genes."""

import numpy as np

from exprism.analysis.cohort import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.normalise import log_expression
from exprism.analysis.stored import Array
from exprism.analysis.survival import Patients, screen

RANDOM_SETS = 400
_POOL = 3000


def _standardised(cohort: Cohort, rows: Array, patients: Patients) -> Array:
    """The genes that vary among the patients, in their standard deviations. Normal tissue takes no part."""
    logs = np.ma.masked_invalid(log_expression(cohort, rows))
    theirs = logs[:, patients.positions]
    spread = theirs.std(axis=1).filled(0)
    varying = spread > 1e-6
    return (logs - theirs.mean(axis=1, keepdims=True))[varying] / spread[varying, None]


def gene_score(cohort: Cohort, rows: Array, patients: Patients) -> Array:
    """The mean of the standardised genes. It is not fitted to survival, so an ordinary test holds."""
    genes = _standardised(cohort, rows, patients)
    if not len(genes):
        raise Refusal("None of these genes varies among the patients.")
    return np.asarray(np.ma.filled(genes.mean(axis=0), np.nan), float)


def share_of_random_beaten(cohort: Cohort, score: Array, size: int, patients: Patients) -> float:
    """Of random sets of `size` genes, the share whose mean goes less strongly with survival than `score`."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(cohort.n_genes)[: max(_POOL, 2 * size)])
    pool = np.ma.filled(_standardised(cohort, rows, patients), 0)
    members = rng.permuted(np.tile(np.arange(len(pool)) < size, (RANDOM_SETS, 1)), axis=1)
    z = np.abs(screen(np.vstack([np.nan_to_num(score), members.astype(np.float32) @ pool]), patients).z)
    return float(np.mean(z[1:] < z[0]))
