"""Removing a batch's shift from log expression, as limma's `removeBatchEffect` (Ritchie et al. 2015).

Each gene is fitted by least squares as y = Xb + Bc, where X holds what is kept and B the batches, and Bc is
subtracted. Where batches are unbalanced, that also spreads the error of b over whole batches, and groups
that do not differ come out apart. So X holds a variable only for the genes in which
it has an effect within batches.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Normalisation, Units
from exprism.analysis.core.correction import Correction
from exprism.analysis.core.declaring import same_groups
from exprism.analysis.core.strata import members
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.batch_design import (
    BatchDesign,
    adjusting_for,
    beyond,
    indicators,
    is_adjusted_for,
    joined,
)
from exprism.analysis.preprocess.describing import normalising
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.stats.linear_models import posterior_variance, variance_prior
from exprism.analysis.stats.p_values import adjusted_p, f_test_p
from exprism.analysis.util.wording import counted

_CELLS_AT_ONCE = 2_000_000
_FEWEST_FOR_PRIOR, _MOST_PRIOR_DF = 10, 1000


def corrected(cohort: Cohort, batch: str, keep: Sequence[str] = ()) -> Cohort:
    """A cohort of normalised log values without the batch's shift. It keeps the original's, for tests."""
    if cohort.correction:
        raise Refusal("This cohort has been corrected already. Correct the one that it was made from.")
    require_reads(cohort)
    keep = tuple(dict.fromkeys(keep))
    design = BatchDesign.of(cohort.samples, batch, keep)
    samples, logs = adjusting_for(cohort.samples, batch), log_expression(cohort)
    affected = affected_genes(logs, usable_rows(cohort), design)
    for rows in _blocks(np.arange(len(logs)), cohort.n_samples):
        cells = np.ix_(rows, design.positions)
        logs[cells] -= batch_shifts(logs[cells], design, affected[rows])
    methods = f"{normalising(cohort)} {_methods(cohort, batch, design, affected)}"
    original = Correction(cohort.values, cohort.units, cohort.normalisation, batch, keep, methods)
    units = cohort.units if cohort.units.logged else Units.LOG_TPM if cohort.units.per_length else Units.LOG
    return replace(
        cohort,
        values=logs,
        samples=samples,
        units=units,
        normalisation=Normalisation.NONE,
        correction=original,
    )


def require_same_correction(before: Cohort, edited: Cohort) -> None:
    """Refuses an edit after which tests would no longer adjust for the batches that were removed."""
    if not before.correction:
        return
    batch, remedy = (
        before.correction.batch,
        "Change the cohort that it was made from, and correct that again.",
    )
    if edited.normalisation is not before.normalisation:
        raise Refusal(f"This cohort was normalised before it was corrected. {remedy}")
    if not (
        is_adjusted_for(edited.samples, batch) and same_groups(before.samples[batch], edited.samples[batch])
    ):
        raise Refusal(
            f"This cohort was corrected for “{batch}”, so its batches and its role must stay. {remedy}"
        )


def batch_shifts(logs: Array, design: BatchDesign, affected: Array) -> Array:
    """Bc for genes x the design's samples, each gene from the samples that have a value.

    `affected` flags, for each gene, the design's parts that are in its X. A shift that a gene's missing
    values leave confounded with those is not removed.
    """
    shifts, contrasts, measured = np.zeros(logs.shape), design.contrasts, ~np.isnan(logs)
    patterns = np.packbits(np.hstack([affected, measured]), axis=1)
    for rows in members(pd.factorize(np.array([each.tobytes() for each in patterns], object))[0]):
        if (seen := measured[rows[0]]).any():
            parts = [part for part, flag in zip(design.parts, affected[rows[0]], strict=True) if flag]
            kept = joined(len(seen), *parts)[seen]
            free = contrasts[seen] - kept @ np.linalg.lstsq(kept, contrasts[seen], rcond=1e-8)[0]
            left, sizes, right = np.linalg.svd(free, full_matrices=False)
            real = sizes > 1e-8
            shifts[rows] = logs[rows][:, seen] @ (left[:, real] / sizes[real]) @ right[real] @ contrasts.T
    return shifts


def affected_genes(logs: Array, rows: Array, design: BatchDesign) -> Array:
    """Genes x the design's parts: whether a moderated F test within batches finds it, at 5% FDR over `rows`.

    A variable is tested beside the others. Where they can only be told from noise together, or interact,
    all are flagged.
    """
    flags, count = np.zeros((len(logs), len(design.parts)), bool), len(design.terms)
    first = np.unique(design.units, return_index=True)[1]
    batches, parts = indicators(design.batches[first]), [part[first] for part in design.parts]
    residual = len(first) - int(np.linalg.matrix_rank(np.hstack([batches, *parts])))
    if not (residual and parts):
        # With no replicates to judge by, what the user asked to keep is kept.
        return ~flags
    others = [[part for j, part in enumerate(parts[:count]) if j != i] for i in range(len(parts))]
    tested = [beyond(part, np.hstack([batches, *rest])) for part, rest in zip(parts, others, strict=True)]
    tested.append(beyond(np.hstack(parts), batches))
    squares = _sums_of_squares(logs, rows, design, tested)
    variance = np.maximum(squares[:, -1] - squares[:, -2], 0) / residual
    variance, df = _moderated(variance, residual)
    found = np.zeros((len(rows), len(tested)), bool)
    for i, basis in enumerate(tested):
        if width := basis.shape[1]:
            found[:, i] = adjusted_p(f_test_p(squares[:, i] / width / variance, width, df)) < LEVEL
    found, jointly = found[:, :-1], found[:, -1]
    found[:, :count] |= (found[:, count:].any(axis=1) | (jointly & ~found.any(axis=1)))[:, None]
    flags[rows] = found
    return flags


def batch_share(logs: Array, design: BatchDesign) -> tuple[float, float]:
    """The share of the genes' variance that the batch explains beside what is kept, and that by chance."""
    model, total, of_batch, of_model = beyond(design.kept, joined(len(design.batches))), 0.0, 0.0, 0.0
    basis = beyond(design.contrasts, design.kept)
    for block in _blocks(np.arange(len(logs)), len(basis)):
        values = logs[np.ix_(block, design.positions)].astype(float)
        values -= values.mean(axis=1, keepdims=True)
        total += np.square(values).sum()
        of_batch += np.square(values @ basis).sum()
        of_model += np.square(values @ model).sum()
    noise = (total - of_batch - of_model) / (len(basis) - 1 - basis.shape[1] - model.shape[1])
    return float(of_batch / total), float(basis.shape[1] * noise / total)


def _blocks(rows: Array, n_samples: int) -> list[Array]:
    return np.array_split(rows, len(rows) * n_samples // _CELLS_AT_ONCE + 1)


def _sums_of_squares(logs: Array, rows: Array, design: BatchDesign, bases: list[Array]) -> Array:
    """Of the units' means within batches: on each basis, and last in all. A gap is its batch's mean."""
    batches, sums = design.batches[np.unique(design.units, return_index=True)[1]], []
    for block in _blocks(rows, len(design.positions)):
        values = pd.DataFrame(logs[np.ix_(block, design.positions)].T, dtype=float)
        means = values.groupby(design.units).mean()
        within = (means - means.groupby(batches).transform("mean")).fillna(0).to_numpy().T
        sums.append(
            np.column_stack([np.square(x).sum(axis=1) for x in (*(within @ b for b in bases), within)])
        )
    return np.vstack(sums)


def _moderated(variance: Array, df: int) -> tuple[Array, float]:
    """Shrunk towards that of all genes, with the degrees of freedom that this gives (Smyth 2004)."""
    variance = np.maximum(variance, 1e-8)
    if len(variance) < _FEWEST_FOR_PRIOR:
        return variance, df
    prior, gained = variance_prior(
        variance, np.full(len(variance), df), np.ones((len(variance), 1)), _MOST_PRIOR_DF
    )
    return posterior_variance(variance, df, prior, gained), gained + df


def _methods(cohort: Cohort, batch: str, design: BatchDesign, affected: Array) -> str:
    names = [*design.terms, *([] if design.interaction is None else ["their interaction"])]
    kept = ", ".join(
        f"{name} in {counted(int(genes), 'gene')}"
        for name, genes in zip(names, affected.sum(axis=0), strict=True)
    )
    unlabelled = int(cohort.samples[batch].iloc[design.positions].isna().sum())
    alone = cohort.n_samples - len(design.positions)
    sentences = {
        f"The shifts between {design.batches.max() + 1} batches of “{batch}” were estimated in "
        f"{counted(len(design.positions), 'sample')} and subtracted from each gene’s "
        f"{log_label(cohort.units)} by least squares, as by limma’s removeBatchEffect.": True,
        "A variable was kept in a gene’s model where a moderated F test found its effect within batches "
        f"({LEVEL:.0%} FDR): {kept}.": kept,
        f"The {unlabelled:,} unlabelled samples were taken as one batch.": unlabelled,
        f"{counted(alone, 'sample')} alone in a batch, or without labels, stayed uncorrected.": alone,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
