"""The design matrix of a contrast, or the reason why it cannot be estimated."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.strata import MOST_INFLATION
from exprism.analysis.differential.hypothesis import Column, Values, columns_of
from exprism.analysis.differential.linear import Design
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import listed, marked

MOST_COLUMNS = 60
"""Coefficients of covariates, not counting those of the one with the most groups."""


class Matrix(NamedTuple):
    design: Design
    names: tuple[str, ...]
    """Of the coefficients, with groups' names `marked`. The first is the intercept."""
    scales: Array
    remarks: tuple[str, ...]

    def coefficients(self, estimates: Array) -> Array:
        """In the variables' own units, and with each block's level as its difference from the first's."""
        whole = np.array(estimates, float)
        whole[:, 1 : self.design.membership.shape[1]] -= whole[:, :1]
        return np.asarray(whole / self.scales)


def design_matrix(
    fixed: list[Column], tested: list[Column], covariates: dict[str, Values], asked: tuple[str, ...]
) -> Matrix:
    """`fixed` are part of the question, but not tested. Remarks are on the covariates `asked` for."""
    factors = {name: each for name, each in covariates.items() if isinstance(each, pd.Categorical)}
    blocking = max(factors, key=lambda name: len(factors[name].unique()), default="")
    blocks = factors.get(blocking, pd.Categorical([""] * len(tested[0].values))).remove_unused_categories()
    levels = [marked(f"{blocking}={level}") for level in blocks.categories]
    membership = np.eye(len(levels))[blocks.codes]
    kept, remarks = _independent(membership, fixed), []
    if blocking in asked and len(levels) == 1:
        remarks.append(f"“{blocking}” is the same in all these samples, so it changes nothing.")
    for name, values in covariates.items():
        if name == blocking:
            continue
        added = _independent(beside(membership, kept), columns_of(name, values, f"{name}="), MOST_COLUMNS + 1)
        if len(kept := kept + added) > len(fixed) + MOST_COLUMNS:
            raise Refusal(f"“{name}” has too many groups to fit beside “{blocking}”. Adjust for less.")
        if not added and name in asked:
            remarks.append(f"“{name}” is constant here or follows from other covariates: it changes nothing.")
        elif name not in factors:
            remarks.append(f"“{name}” was taken as a continuous covariate, not as groups.")
    names = listed(f"“{name}”" for name in covariates)
    _require_estimable(beside(np.ones(len(blocks)), fixed), beside(membership, kept), tested, names)
    columns = kept + tested
    design = Design(blocks.codes.astype(int), np.column_stack([each.values for each in columns]), len(tested))
    if design.residual_df < 1:
        cause, cure = (
            (f"Adjusting for {names}", "Adjust for less") if names else ("The test", "It needs more")
        )
        raise Refusal(
            f"{cause} uses up all {design.n_samples:,} samples, and leaves none to estimate the variance. "
            f"{cure}."
        )
    return Matrix(
        design,
        ("Intercept", *(f"{level} vs {levels[0]}" for level in levels[1:]), *(each.name for each in columns)),
        np.r_[np.ones(len(levels)), [each.scale for each in columns]],
        tuple(remarks),
    )


def _require_estimable(plain: Array, adjusted: Array, tested: list[Column], names: str) -> None:
    if len(_independent(plain, tested)) < len(tested):
        raise Refusal(
            "This interaction cannot be estimated: each of its variables must vary within the other's "
            "groups, and neither may follow from the other."
        )
    advice = "Adjust for less, and read the result with that in mind."
    if len(_independent(adjusted, tested)) < len(tested):
        raise Refusal(
            f"What is tested is confounded with {names}: that determines each sample’s group, so their "
            f"effects cannot be separated. {advice}"
        )
    values = np.column_stack([each.values for each in tested])
    if information_kept(values, plain, adjusted) < 1 / MOST_INFLATION:
        raise Refusal(
            f"What is tested is nearly confounded with {names}: that almost determines each sample’s group, "
            f"and fold changes would be extrapolated far beyond the data. {advice}"
        )


def information_kept(tested: Array, plain: Array, adjusted: Array) -> float:
    """The share of the tested columns' variation that adjusting leaves, in their worst combination."""
    axes, sizes, _ = np.linalg.svd(residuals(plain, tested), full_matrices=False)
    if len(sizes) < tested.shape[1] or sizes.min() < 1e-6:
        return 0
    return float(np.linalg.svd(residuals(adjusted, axes), compute_uv=False).min() ** 2)


def residuals(model: Array, values: Array) -> Array:
    return np.asarray(values - model @ np.linalg.lstsq(model, values, rcond=None)[0])


def beside(model: Array, columns: list[Column]) -> Array:
    return np.column_stack([model, *(each.values for each in columns)])


def _independent(model: Array, columns: list[Column], most: int | None = None) -> list[Column]:
    """Those that are more than a combination of the model's and of the earlier ones."""
    kept: list[Column] = []
    for column in columns:
        if len(kept) != most and _adds_to(beside(model, kept), column.values):
            kept.append(column)
    return kept


def _adds_to(model: Array, values: Array) -> bool:
    return bool(np.abs(residuals(model, values)).max() > 1e-6)


def shuffled(design: Design, seed: int, among: Array | None = None) -> Design | None:
    """With the tested columns' rows permuted within each block, `among` some units. None if no other
    labelling turns up."""
    rng = np.random.default_rng(seed)
    units = np.arange(design.n_samples) if among is None else np.flatnonzero(among)
    in_order = units[np.argsort(design.blocks[units], kind="stable")]
    rest = design.reduced
    for _ in range(20):
        labels = design.columns[:, -design.tested :].copy()
        labels[in_order] = labels[units[np.lexsort((rng.random(len(units)), design.blocks[units]))]]
        # This rules out the true labels, their mirror image, and a copy of a covariate.
        if (
            _adds_to(design.model, labels)
            and information_kept(labels, np.ones((len(labels), 1)), rest.model) > 1e-6
        ):
            return Design(design.blocks, np.hstack([rest.columns, labels]), design.tested)
    return None
