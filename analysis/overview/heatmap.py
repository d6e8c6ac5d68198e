"""Chosen genes across the samples: standardised, split into slices, and sorted or clustered within each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.strata import members
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import CONSTANT, left_out
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.util.deferred import hierarchy

MOST_GENES, MOST_NAMED = 500, 150
MOST_SAMPLES = 1500
_MOST_REORDERED = 300
"""Leaves. Their optimal order takes time as the cube of their number."""


class Ordering(NamedTuple):
    """Of genes or of samples. Each array has an entry for every one that is given."""

    slices: Array | None = None
    """Codes, in the order of the slices."""
    keys: Array | None = None
    """What each slice is sorted by, with NaN last. Without them it is clustered."""


class Slice(NamedTuple):
    code: int
    size: int
    tree: Array | None
    """SciPy's linkage matrix, whose leaves are in the order drawn."""


@dataclass(frozen=True, eq=False)
class GeneHeatmap:
    z_scores: Array
    genes: Array
    """Rows of the cohort, in the order drawn."""
    samples: Array
    constant: Array
    """Rows left out because they do not vary."""
    gene_slices: list[Slice]
    sample_slices: list[Slice]


def z_scores(cohort: Cohort, genes: Array, among: Array) -> Array:
    """Genes x the samples at `among`. A gene that does not vary among them has none."""
    logs = np.ma.masked_invalid(log_expression(cohort, genes)[:, among].astype(float))
    spread = logs.std(axis=1, ddof=1).filled(0)
    spread[(spread <= 1e-6) | (left_out(cohort)[genes] == CONSTANT)] = np.nan
    return np.asarray((logs - logs.mean(axis=1, keepdims=True)).filled(np.nan) / spread[:, None])


def gene_heatmap(
    cohort: Cohort,
    genes: Array,
    among: Array | None = None,
    rows: Ordering = Ordering(),  # noqa: B008
    columns: Ordering = Ordering(),  # noqa: B008
) -> GeneHeatmap:
    """Of all samples, or `among` those at some positions."""
    among = np.arange(cohort.n_samples) if among is None else among
    if len(genes) > MOST_GENES:
        raise Refusal(f"The heatmap takes up to {MOST_GENES} genes; this list has {len(genes):,}.")
    z = z_scores(cohort, genes, among)
    if not len(varying := np.flatnonzero(np.isfinite(z).any(axis=1))):
        raise Refusal("None of these genes varies among these samples.")
    # Taken slice by slice, so that each keeps its share.
    in_turn = np.arange(len(among)) if columns.slices is None else np.argsort(columns.slices, kind="stable")
    samples = np.sort(in_turn[evenly_spaced(len(among), MOST_SAMPLES)])
    filled = np.nan_to_num(z[np.ix_(varying, samples)])
    (down, gene_slices), (across, sample_slices) = (
        _arranged(filled, varying, rows),
        _arranged(filled.T, samples, columns),
    )
    constant = np.delete(genes, varying)
    return GeneHeatmap(
        z[np.ix_(down, across)], genes[down], among[across], constant, gene_slices, sample_slices
    )


def _arranged(values: Array, kept: Array, ordering: Ordering) -> tuple[Array, list[Slice]]:
    """`values` has a row for each of those `kept`. Clustering is Ward's, on Euclidean distance."""
    codes = np.zeros(len(kept), int) if ordering.slices is None else ordering.slices[kept]
    order, slices = [], []
    for own in members(codes):
        tree = None
        if ordering.keys is not None:
            own = own[np.argsort(ordering.keys[kept[own]], kind="stable")]
        elif len(own) > 1:
            tree = hierarchy.linkage(values[own], "ward", optimal_ordering=len(own) <= _MOST_REORDERED)
            own = own[hierarchy.leaves_list(tree)]
        order.append(kept[own])
        slices.append(Slice(int(codes[own[0]]), len(own), tree))
    return np.concatenate(order), slices
