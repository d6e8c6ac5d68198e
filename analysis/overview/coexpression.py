"""How genes go with one gene: over all samples, and within batches, strata and kinds of tissue."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.contrast import FEWEST_PATIENTS
from exprism.analysis.core.specimens import patient_codes, specimens
from exprism.analysis.core.strata import crossed, strata_levels
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, adjusted_p, two_sided_p
from exprism.analysis.util.deferred import stats

TISSUE = "tissue type (tumour or normal)"
_CELLS_AT_ONCE = 500_000
_SPEARMAN_VARIANCE = 1.06
"""Of Fisher's z, over that for Pearson's r (Fieller et al. 1957)."""


@dataclass(frozen=True, eq=False)
class Design:
    """Of the samples that are correlated."""

    patient: Array
    block: Array
    within: tuple[str, ...]
    """What the blocks are."""
    by_sample: bool
    """Whether all come from one patient, so that samples stand as the replicates."""

    @classmethod
    def of(cls, samples: pd.DataFrame, positions: Array) -> Self:
        levels = strata_levels(samples) | {TISSUE: specimens(samples)["normal"].to_numpy()}
        patient = crossed(patient_codes(samples)[positions])
        by_sample = bool(patient.max() + 1 < FEWEST_PATIENTS)
        design = cls(np.arange(len(patient)) if by_sample else patient, np.zeros_like(patient), (), by_sample)
        for name, codes in levels.items():
            design = design.split(name, codes[positions])
        return design

    def split(self, name: str, codes: Array) -> Self:
        """Also within these levels, unless they divide no block."""
        finer = crossed(self.block, codes)
        within = (*self.within, name) if finer.max() > self.block.max() else self.within
        return type(self)(self.patient, finer, within, self.by_sample)


def _sums(values: Array, codes: Array) -> Array:
    return np.asarray(values @ sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes))))


def _weighted_r(x: Array, rows: Array, weights: Array, blocks: Array) -> Array:
    totals = np.maximum(_sums(weights, blocks), 1e-300)
    a, b = (each - (_sums(weights * each, blocks) / totals)[:, blocks] for each in (x, rows))
    aa, bb, ab = (np.einsum("ij,ij,ij->i", weights, *pair) for pair in ((a, a), (b, b), (a, b)))
    return np.asarray(np.clip(ab / np.sqrt(np.where(np.minimum(aa, bb) > 1e-10, aa * bb, np.nan)), -1, 1))


def correlations(x: Array, rows: Array, design: Design, ranked: bool = False) -> pd.DataFrame:
    """Of `x` with each row of genes x samples, over the samples that have both: Pearson's, or of ranks.

    A patient's samples share one weight. `r` is over all samples, and `adjusted_r` is the partial
    correlation given the blocks. The interval (Fisher's z) and p are of that, with `n` patients.
    """
    x, rows = x.astype(float)[None], rows.astype(float)
    if ranked:
        x, rows = (stats.rankdata(each, axis=1, nan_policy="omit") for each in (x, rows))
    present = np.isfinite(x) & np.isfinite(rows)
    own = _sums(present, design.patient)
    x, rows, weights = np.nan_to_num(x), np.nan_to_num(rows), present / np.maximum(own, 1)[:, design.patient]
    r = _weighted_r(x, rows, weights, np.zeros_like(design.block))
    adjusted = _weighted_r(x, rows, weights, design.block) if design.within else r
    n = (own > 0).sum(axis=1)
    df = n - (_sums(present, design.block) > 0).sum(axis=1) - 1.0
    df[df < 2] = np.nan
    bounded = np.clip(adjusted, -1 + 1e-15, 1 - 1e-15)
    margin = ORDINARY_CRITICAL * np.sqrt((_SPEARMAN_VARIANCE if ranked else 1) / (df - 1))
    lower, upper = (np.tanh(np.arctanh(bounded) + side * margin) for side in (-1, 1))
    p_value = two_sided_p(bounded * np.sqrt(df / (1 - bounded**2)), df)
    return pd.DataFrame(
        {"r": r, "adjusted_r": adjusted, "ci_lower": lower, "ci_upper": upper, "p_value": p_value, "n": n}
    )


def correlated_genes(cohort: Cohort, row: int, ranked: bool = False) -> tuple[pd.DataFrame, Design]:
    """`correlations` and their FDR for every other expressed gene, indexed by row, the strongest first."""
    design, usable = Design.of(cohort.samples, np.arange(cohort.n_samples)), usable_rows(cohort)
    if row not in usable or len(usable) < 2:
        raise Refusal(
            "This gene is unexpressed, constant or often missing, so nothing is correlated with it."
        )
    x, others = log_expression(cohort, np.array([row]))[0], usable[usable != row]
    parts = np.array_split(others, len(others) * cohort.n_samples // _CELLS_AT_ONCE + 1)
    table = pd.concat(correlations(x, log_expression(cohort, part), design, ranked) for part in parts)
    table = table.set_axis(others).assign(fdr=adjusted_p(table["p_value"].to_numpy()))
    if table["p_value"].isna().all():
        within = f", and one more for each further {' and '.join(design.within)}" * bool(design.within)
        raise Refusal(f"A correlation needs at least 4 patients{within}.")
    return table.dropna().sort_values("adjusted_r", key=np.abs, ascending=False, kind="stable"), design
