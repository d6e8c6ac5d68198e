"""A feature's top genes, and the gene sets that they hold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from exprism.analysis.core import Array
from exprism.analysis.genes.enrichment import Background

TOP = 50
FEWEST_IN_SET = 5


def top_size(genes: int) -> int:
    """`TOP`, unless that is much of all the genes."""
    return min(TOP, genes // 5)


def top_weights(weights: Array) -> sparse.csr_array:
    """Features x genes: each feature scaled to length 1, with only its largest weights of either sign."""
    values, size = weights.astype(np.float32), top_size(weights.shape[1])
    top = np.argpartition(-np.abs(values), size, axis=1)[:, :size]
    kept = np.take_along_axis(values, top, 1) / np.linalg.norm(values, axis=1, keepdims=True)
    matrix = sparse.csr_array((kept.ravel(), top.ravel(), np.arange(len(top) + 1) * size), values.shape)
    matrix.eliminate_zeros()
    return matrix


@dataclass(frozen=True, eq=False)
class TopGenes:
    background: Background
    squares: sparse.csr_array
    """Lists x the background's genes: the positive top genes of each feature, then the negative ones."""

    @classmethod
    def of(cls, weights: Array, background: Background) -> Self:
        top = top_weights(weights).tocoo()
        places = background.places[top.col]
        known, lists = places >= 0, top.row + len(weights) * (top.data < 0)
        entries = np.square(top.data[known]), (lists[known], places[known])
        return cls(background, sparse.csr_array(entries, (2 * len(weights), background.size)))

    @property
    def features(self) -> int:
        return int(self.squares.shape[0]) // 2

    def overlap(self, sets: Array, sign: int) -> Array:
        """For each feature, how many of its top genes of this sign are in its one of `sets`."""
        lists = self.squares[: self.features] if sign > 0 else self.squares[self.features :]
        return np.asarray(lists.sign().multiply(self.background.membership[sets]).sum(axis=1), np.uint8)

    def sets(self) -> pd.DataFrame:
        """A row for each `set` with at least `FEWEST_IN_SET` of a `feature`'s top genes of one sign.

        `overlap` counts them and `share` is their part of its squared weight. `z` is the normal quantile of
        one-sided Fisher's p, with the genes' sign.
        """
        background = self.background
        counts = (self.squares.sign() @ background.membership.T).tocoo()
        enough = counts.data >= FEWEST_IN_SET
        lists, sets, overlap = counts.row[enough], counts.col[enough], counts.data[enough].astype(int)
        z, share = np.zeros((2, len(sets)))
        if len(sets):
            p = background.tails(overlap, background.sizes[sets], np.diff(self.squares.indptr)[lists])
            z = -special.ndtri(p.clip(1e-300, 0.5)) * np.where(lists < self.features, 1, -1)
            share = (self.squares @ background.membership.T)[lists, sets]
        columns = {"feature": lists % self.features, "set": sets, "overlap": overlap}
        return pd.DataFrame(columns | {"z": z, "share": share})
