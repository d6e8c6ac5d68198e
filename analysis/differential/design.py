"""The design matrix of two groups with covariates, and the same with the groups shuffled."""

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import MOST_INFLATION
from exprism.analysis.differential.linear import Design
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.linear_models import model_matrix
from exprism.analysis.util.wording import listed

MOST_COLUMNS = 60
"""Coefficients, not counting those of the covariate with the most groups."""


def design_matrix(
    is_case: Array, factors: dict[str, Array], measures: dict[str, Array], asked: tuple[str, ...]
) -> tuple[Design, list[str]]:
    """With remarks on those covariates that the user `asked` for."""
    blocking = max(factors, key=lambda name: factors[name].max(), default="")
    blocks = factors.get(blocking, np.zeros(len(is_case), int))
    terms = {name: pd.Categorical(codes) for name, codes in factors.items() if name != blocking}
    terms |= {name: (x - x.mean()) / (x.std() or 1) for name, x in measures.items()}
    model = np.eye(blocks.max() + 1)[blocks]
    n_blocks, labels = model.shape[1], is_case.astype(float)
    remarks = []
    if blocking in asked and n_blocks == 1:
        remarks.append(f"“{blocking}” is the same in all these samples, so it changes nothing.")
    for name, values in terms.items():
        width = model.shape[1]
        for column in model_matrix({name: values}).to_numpy().T:
            if _adds_to(model, column):
                model = np.column_stack([model, column])
            if model.shape[1] - n_blocks > MOST_COLUMNS:
                raise Refusal(f"“{name}” has too many groups to fit beside “{blocking}”. Adjust for less.")
        if model.shape[1] == width and name in asked:
            remarks.append(f"“{name}” is constant here or follows from other covariates: it changes nothing.")
        elif name in measures:
            remarks.append(f"“{name}” was taken as a continuous covariate, not as groups.")
    names = listed(f"“{name}”" for name in [*factors, *measures])
    if not _adds_to(model, labels):
        raise Refusal(
            f"The two groups are confounded with {names}: knowing that tells which group a sample is in, so "
            "their effects cannot be told apart. Adjust for less, and read the result with that in mind."
        )
    if (labels - model @ np.linalg.lstsq(model, labels)[0]).var() < labels.var() / MOST_INFLATION:
        raise Refusal(
            f"The two groups are nearly confounded with {names}: knowing that all but tells which group a "
            "sample is in, and fold changes would be extrapolated far beyond the data. Adjust for "
            "less, and read the result with that in mind."
        )
    design = Design(blocks, np.column_stack([model[:, n_blocks:], labels]))
    if design.residual_df < 1:
        raise Refusal(
            f"Adjusting for {names} uses up all {len(labels):,} samples, and leaves none to measure the "
            "noise with. Adjust for less."
        )
    return design, remarks


def shuffled(design: Design, seed: int) -> Design | None:
    """The design with the labels shuffled within each block. None if no other labelling turns up."""
    rng = np.random.default_rng(seed)
    true = design.columns[:, -1]
    in_order = np.argsort(design.blocks, kind="stable")
    others = np.hstack([design.membership, design.columns])
    for _ in range(20):
        labels = np.empty_like(true)
        labels[in_order] = true[np.lexsort((rng.random(len(true)), design.blocks))]
        # This rules out the true labels, their mirror image, and a copy of a covariate.
        if _adds_to(others, labels):
            return Design(design.blocks, np.column_stack([design.columns[:, :-1], labels]))
    return None


def _adds_to(model: Array, column: Array) -> bool:
    """Whether a column is more than a combination of the model's."""
    return bool(np.abs(column - model @ np.linalg.lstsq(model, column)[0]).max() > 1e-6)
