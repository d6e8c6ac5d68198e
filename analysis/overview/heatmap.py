"""Chosen genes across the samples, standardised and clustered."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import CONSTANT, left_out
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced

MOST_GENES = 150
MOST_SAMPLES = 1500


@dataclass(frozen=True, eq=False)
class GeneHeatmap:
    z_scores: Array
    genes: Array
    """Rows of the cohort, in the order drawn."""
    samples: Array
    constant: Array
    """Rows left out because they do not vary."""


def gene_heatmap(cohort: Cohort, genes: Array, among: Array | None = None) -> GeneHeatmap:
    """Of all samples, or `among` those at some positions."""
    among = np.arange(cohort.n_samples) if among is None else among
    if len(genes) > MOST_GENES:
        raise Refusal(f"The heatmap takes up to {MOST_GENES} genes; this list has {len(genes):,}.")
    logs = np.ma.masked_invalid(log_expression(cohort, genes)[:, among].astype(float))
    spread = logs.std(axis=1, ddof=1).filled(0)
    varying = (spread > 1e-6) & (left_out(cohort)[genes] != CONSTANT)
    if not varying.any():
        raise Refusal("None of these genes varies in this cohort.")
    samples = evenly_spaced(len(among), MOST_SAMPLES)
    z_scores = ((logs - logs.mean(axis=1, keepdims=True))[varying] / spread[varying, None])[:, samples]
    rows, columns = cluster_order(z_scores.filled(0)), cluster_order(z_scores.filled(0).T)
    ordered = z_scores.filled(np.nan)[np.ix_(rows, columns)]
    return GeneHeatmap(ordered, genes[varying][rows], among[samples[columns]], genes[~varying])
