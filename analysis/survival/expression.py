"""The patients' expression as signatures and gene scores take it, and random genes to set beside them."""

from collections.abc import Iterator

import numpy as np

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.strata import centred_within
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import complete_logs, log_expression
from exprism.analysis.preprocess.gene_filter import INCOMPLETE, left_out
from exprism.analysis.stats.p_values import adjusted_p, two_sided_p
from exprism.analysis.survival.patients import Patients
from exprism.analysis.survival.screening import cox_z
from exprism.analysis.survival.splits import HIGH, NEITHER, sides_of_each

RANDOM_SIGNATURES = 1000
_LARGEST_POOL = 10_000
_BLOCK = 64
RANDOM_SETS = 400
_SET_POOL, _SET_BLOCK = 3000, 256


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


def random_strengths(cohort: Cohort, expressed: Array, size: int, patients: Patients) -> Array:
    """The |z| of the mean of random sets of `size` of the genes that are flagged; none if too few are."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(np.flatnonzero(expressed))[: max(_SET_POOL, 2 * size)])
    if len(rows) < max(2 * size, 20):
        return np.empty(0)
    members = rng.permuted(np.tile(np.arange(len(rows)) < size, (RANDOM_SETS, 1)), axis=1)
    drawn, scores = np.flatnonzero(members.any(axis=0)), np.zeros((RANDOM_SETS, patients.n))
    for block in np.array_split(drawn, len(drawn) // _SET_BLOCK + 1):
        scores += members[:, block] @ standardised(cohort, patients, rows[block]).astype(np.float32)
    return np.abs(cox_z(scores, patients))


def share_beaten(score: Array, strengths: Array, patients: Patients) -> float:
    """The share of `random_strengths` that are less prognostic than a score per sample."""
    own = abs(cox_z(score[None, patients.positions], patients)[0])
    return float(np.mean(strengths < own)) if len(strengths) else np.nan


def split_p_values(cohort: Cohort, rows: Array, patients: Patients, split: str) -> Array:
    """The log-rank p of each gene's high against its low patients. NaN where they cannot be split."""
    risk, p_values = patients.risk_sets(), []
    for block in np.array_split(rows, len(rows) // _SET_BLOCK + 1):
        logs = complete_logs(cohort, block).take(patients.positions, axis=1)
        side = sides_of_each(patients.stratum_quantiles(logs), split)[:, risk.order]
        z = risk.log_rank_z(side == HIGH, None if split == "median" else side != NEITHER)
        p_values.append(np.where((side == HIGH).any(axis=1), two_sided_p(z), np.nan))
    return np.concatenate(p_values)


def genome_wide_fdr(p_value: float, others: Array) -> float:
    """Benjamini and Hochberg's, of one gene among all the others."""
    return float(adjusted_p(np.r_[p_value, others])[0])
