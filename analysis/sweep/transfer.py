"""Scoring another cohort with a model as it stands."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import match
from exprism.analysis.preprocess.gene_filter import MOST_MISSING
from exprism.analysis.stats.products import vecdot
from exprism.analysis.sweep.design import Design
from exprism.analysis.sweep.model import Model, encode

LEAST_OVERLAP = 0.3
"""Of the genes for a model to be scored, and of its squared weight for a feature."""
FEWEST_TO_STANDARDISE = 8


@dataclass(frozen=True, eq=False)
class Transfer:
    scores: Array
    """Features x samples. NaN for a feature whose genes are mostly absent."""
    shared_genes: int
    shared_weight: Array
    """Of each feature's squared weights, the share on shared genes."""
    standardised: bool


def transfer(
    model: Model, design: Design, units: Units, other: Cohort, standardise: bool | None = None
) -> Transfer:
    """`standardise` gives each gene the training mean and spread: by default, if units or levels differ."""
    genes, rows = design.genes, match(design.genes, other.genes)
    logs = design.scale.factors(other).logs(other.values[rows])
    logs[rows < 0] = np.nan
    shared = np.isnan(logs).mean(axis=1) <= MOST_MISSING
    if shared.mean() < LEAST_OVERLAP:
        raise Refusal(
            f"That cohort has only {shared.sum():,} of the model’s {len(genes):,} genes. At least "
            f"{LEAST_OVERLAP:.0%} are needed."
        )
    means, spreads = (genes[name].to_numpy(np.float32)[shared, None] for name in ("mean", "sd"))
    own_means = np.nanmean(logs[shared], axis=1, keepdims=True)
    batch = other.n_samples >= FEWEST_TO_STANDARDISE
    if standardise is None:
        shift = float(np.median(np.abs(own_means - means) / spreads))
        standardise = other.units != units or shift > (1 if batch else 2)
    if standardise:
        if not batch:
            raise Refusal(
                "Samples whose units or levels differ from the model’s must be standardised among "
                f"themselves, which takes at least {FEWEST_TO_STANDARDISE}. That cohort has "
                f"{other.n_samples}."
            )
        own_spreads = np.maximum(np.nanstd(logs[shared], axis=1, keepdims=True), 1e-3)
        logs[shared] = (logs[shared] - own_means) / own_spreads * spreads + means

    weights, linear_map = np.asarray(model.weights, np.float32), model.linear_map()
    share = np.square(weights[:, shared]).sum(axis=1) / np.square(weights).sum(axis=1)
    if model.spec.algorithm != "nmf":
        # A sum over fewer genes would draw every score towards the middle.
        present = vecdot(linear_map[:, shared], weights[:, shared]) / vecdot(linear_map, weights)
        linear_map = linear_map / np.maximum(present, LEAST_OVERLAP / 2)[:, None]
    values = design.scaled(logs)[:, shared]
    scores = encode(model.spec.algorithm, linear_map[:, shared], model.offset, values, design.means[shared])
    scores[share < LEAST_OVERLAP] = np.nan
    return Transfer(scores, int(shared.sum()), share, standardise)
