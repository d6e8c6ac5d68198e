"""Network projection: how far a feature's weights on each gene set stand from those of rewired sets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import SMALLEST_SET, Collection
from exprism.analysis.stats.p_values import two_sided_p
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.sweep.design import Design


@dataclass(frozen=True, eq=False)
class Network:
    """The sets that can be tested, joined to the genes of a sweep."""

    background: Background
    genes: Array
    """Those of the sweep that take part."""
    edges: sparse.csr_array
    """Sets x `genes`. After the named sets, a small collection has one that holds all other genes."""
    moments: Array
    """The scaled training mean and standard deviation of each of `genes`."""

    @classmethod
    def of(cls, sets: Collection, design: Design) -> Self:
        background = Background.of(sets.symbols_of(design.genes), sets)
        if background.names.empty:
            raise Refusal(
                f"No set of this collection has {SMALLEST_SET} of the sweep’s genes "
                f"({', '.join(labels(design.genes).head(3))} …). Upload gene sets that use the cohort’s "
                "identifiers."
            )
        places, rows = np.unique(background.places, return_index=True)
        edges, rows = background.membership, rows[places >= 0]
        if (others := edges.sum(axis=0) == 0).any():
            edges = sparse.vstack([edges, sparse.csr_array(others[None])])
        moments = np.array([design.means, design.genes["sd"] / design.genes["range"]])
        edges = sparse.csr_array(edges, dtype=np.float32).sorted_indices()
        return cls(background, rows, edges, moments[:, rows])

    @property
    def names(self) -> pd.Index:
        return self.background.names

    @property
    def sizes(self) -> Array:
        return np.diff(self.edges.indptr)[: len(self.names)]

    def z(self, weights: Array) -> Array:
        """Sets x features, from `genes` x features: (a set's sum of weights − mean) / SD (Way et al. 2020).

        The mean and SD are in closed form, over all networks with the same degrees.
        """
        by_degree, p, size_of_set = self._null
        q = p * (1 - p)
        sums, squares = by_degree @ weights, by_degree @ (weights * weights)
        total = np.maximum(q @ np.diff(by_degree.indptr).astype(np.float32), 1e-12)[:, None]
        # The second term is what fixing each set's size takes away.
        variance = q @ squares - np.square(q @ sums) / total
        spread = np.sqrt(np.maximum(variance, 1e-4 * squares.sum(axis=0) / len(weights) + 1e-30))
        z = (self.edges @ weights - (p @ sums)[size_of_set]) / spread[size_of_set]
        return np.asarray(z[: len(self.names)])

    def ranked_z(self, normal_scores: Array, algorithm: str) -> Array:
        """The same for the normal scores of an algorithm's weights.

        Sets differ in their genes' means and spreads. Even on noise the size of a weight follows those, and
        so does its level in NMF, which does not centre. Both trends are taken out.
        """
        trends = self._trends
        if algorithm == "nmf":
            normal_scores = normal_scores - trends @ (trends.T @ normal_scores)
        sizes = trends @ (trends.T @ np.square(normal_scores))
        np.sqrt(np.maximum(sizes, 0.1, out=sizes), out=sizes)
        return self.z(np.divide(normal_scores, sizes, out=sizes))

    def feature_z(self, weights: Array, algorithm: str) -> Array:
        """For one feature's weights on all the sweep's genes."""
        ranks = average_ranks(weights[self.genes].astype(float))
        scores = special.ndtri((ranks + 0.5) / len(ranks))[:, None].astype(np.float32)
        return self.ranked_z(scores, algorithm)[:, 0]

    @cached_property
    def _trends(self) -> Array:
        mean, sd = self.moments - self.moments.mean(axis=1, keepdims=True)
        terms = np.column_stack([np.vander(mean, 4), sd, sd * sd, sd * mean])
        return np.asarray(np.linalg.qr(terms).Q, np.float32)

    @cached_property
    def _null(self) -> tuple[sparse.csr_array, Array, Array]:
        """The maximum-entropy network: an edge has odds a(set) b(gene), fitted to give every degree.

        Gives degrees x genes, an edge's probability as sizes x degrees, and each set's row in that.
        """
        set_degrees, gene_degrees = np.diff(self.edges.indptr), self.edges.sum(axis=0)
        sizes, size_of_set, sets = np.unique(set_degrees, return_inverse=True, return_counts=True)
        degrees, degree_of_gene, genes = np.unique(gene_degrees, return_inverse=True, return_counts=True)
        a, b = sizes / np.sqrt(self.edges.nnz), degrees / np.sqrt(self.edges.nnz)
        for _ in range(200):
            a = sizes / ((b / (1 + np.outer(a, b))) @ genes)
            b = degrees / (sets @ (a[:, None] / (1 + np.outer(a, b))))
        ones = np.ones(len(self.genes), np.float32)
        by_degree = sparse.csr_array((ones, (degree_of_gene, np.arange(len(ones)))))
        return by_degree, (1 - 1 / (1 + np.outer(a, b))).astype(np.float32), size_of_set


def critical_z(tests: int) -> float:
    """Two-sided, at `LEVEL` after Bonferroni's correction."""
    return float(-special.ndtri(LEVEL / 2 / max(tests, 1)))


def bonferroni_p(z: Array, tests: Array | int) -> Array:
    return np.minimum(two_sided_p(z) * tests, 1)
