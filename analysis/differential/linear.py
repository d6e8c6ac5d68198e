"""Weighted least squares for many genes at once, each with its own weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from exprism.analysis.core import Array

_VALUES_IN_BATCH = 60_000
"""Few enough for a batch's arrays to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Design:
    """A level for each block of samples, plus a coefficient for each column.

    The blocks are eliminated before solving, so that 49 patients cost little more than an intercept.
    """

    blocks: Array
    """Each sample's block, numbered from 0. All 0 is a plain intercept."""
    columns: Array
    """Samples x columns, independent of each other and of the blocks."""
    tested: int = 1
    """How many of the columns, the last ones, the null hypothesis sets to zero."""

    @classmethod
    def two_groups(cls, is_case: Array) -> "Design":
        return cls(np.zeros(len(is_case), int), is_case[:, None].astype(float))

    @property
    def n_samples(self) -> int:
        return len(self.blocks)

    @property
    def n_parameters(self) -> int:
        return int(self.membership.shape[1] + self.columns.shape[1])

    @property
    def residual_df(self) -> int:
        return self.n_samples - self.n_parameters

    @property
    def reduced(self) -> "Design":
        """That of the null hypothesis."""
        return Design(self.blocks, self.columns[:, : -self.tested], 0)

    def effect(self, coefficients: Array) -> Array:
        """Each gene's tested coefficient. Of several, the range of them and zero, which has no sign."""
        tested = coefficients[:, -self.tested :]
        return tested[:, 0] if self.tested == 1 else np.ptp(np.pad(tested, ((0, 0), (1, 0))), axis=1)

    @cached_property
    def membership(self) -> Array:
        """Samples x blocks."""
        return np.asarray(np.eye(self.blocks.max() + 1)[self.blocks])

    @cached_property
    def cells(self) -> Array:
        """A number for each sample, shared by replicates: samples that the design cannot tell apart."""
        return np.unique(np.column_stack([self.blocks, self.columns]), axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def replicates(self) -> Array:
        """The size of each sample's cell."""
        return np.asarray(np.bincount(self.cells)[self.cells])

    @cached_property
    def column_pairs(self) -> Array:
        return _row_products(self.columns, self.columns)

    @cached_property
    def columns_by_block(self) -> Array:
        return _row_products(self.membership, self.columns)

    def batches(self, n_genes: int) -> Iterator[slice]:
        size = max(_VALUES_IN_BATCH // self.n_samples, 1)
        return (slice(start, start + size) for start in range(0, n_genes, size))

    def fitted(self, response: Array) -> Array:
        """By ordinary least squares."""
        return response @ self.basis @ self.basis.T

    @cached_property
    def model(self) -> Array:
        """Samples x parameters."""
        return np.hstack([self.membership, self.columns])

    @cached_property
    def basis(self) -> Array:
        """Orthonormal, in the order of the `model`'s columns."""
        return np.asarray(np.linalg.qr(self.model)[0])


class Weighted:
    """A design under genes x samples weights. A weight of zero leaves a sample out."""

    def __init__(self, design: Design, weights: Array) -> None:
        self.design, self.weights = design, weights
        genes, width = len(weights), design.columns.shape[1]
        self.block_weights = np.maximum(weights @ design.membership, 1e-300)
        sums = (weights @ design.columns_by_block).reshape(*self.block_weights.shape, width)
        self.block_means = sums / self.block_weights[:, :, None]
        products = (weights @ design.column_pairs).reshape(genes, width, width)
        self.information = products - sums.transpose(0, 2, 1) @ self.block_means

    @cached_property
    def covariance(self) -> Array:
        """Of the columns' coefficients, for a response whose variance is one over its weight."""
        return np.asarray(np.linalg.inv(self.information))

    def log_determinant(self) -> Array:
        """Of X'WX, blocks included."""
        return np.asarray(np.log(self.block_weights).sum(axis=1) + np.linalg.slogdet(self.information)[1])

    def solve(self, response: Array) -> tuple[Array, Array]:
        """The coefficients, the blocks' levels first, and the fitted values."""
        weighted = self.weights * response
        block_sums = weighted @ self.design.membership
        scores = weighted @ self.design.columns - np.einsum("gb,gbc->gc", block_sums, self.block_means)
        coefficients = np.einsum("gcd,gd->gc", self.covariance, scores)
        levels = block_sums / self.block_weights - np.einsum("gbc,gc->gb", self.block_means, coefficients)
        fitted = levels[:, self.design.blocks] + coefficients @ self.design.columns.T
        return np.hstack([levels, coefficients]), fitted

    def leverage(self) -> Array:
        blocks = self.design.blocks
        centred = self.design.columns - self.block_means[:, blocks]
        within = ((centred @ self.covariance) * centred).sum(axis=2)
        return np.asarray(self.weights * (1 / self.block_weights[:, blocks] + within))


def estimates_table(design: Design, coefficients: Array, margin: Array, **columns: Array) -> pd.DataFrame:
    """What both engines give, a row per gene: `log2_fold_change`, the interval from `lower` to `upper`, and
    every coefficient in a column numbered by its place in the design. `margin` is NaN without a direction."""
    effect = design.effect(coefficients)
    named = pd.DataFrame(columns).assign(
        log2_fold_change=effect, lower=effect - margin, upper=effect + margin
    )
    return pd.concat([named, pd.DataFrame(coefficients)], axis=1)


def _row_products(a: Array, b: Array) -> Array:
    return np.asarray((a[:, :, None] * b[:, None, :]).reshape(len(a), a.shape[1] * b.shape[1]))
