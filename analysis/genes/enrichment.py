"""Over-representation of gene sets in a gene list. Every page's test, and its background, is this one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.genes.sets import SMALLEST_SET, Collection
from exprism.analysis.stats.p_values import adjusted_p
from exprism.analysis.util.deferred import stats

NOISE_STRATA = 20
FEW_SETS = 20
"""Fewer do not stand for the annotated genes: among themselves, one set's gain would be the others' loss."""
_MOSTLY_CODING = 0.9


@dataclass(frozen=True, eq=False)
class Background:
    """The genes that a list is taken to be drawn from, and the sets that can be tested among them.

    They are a method's genes that are in some such set: unannotated ones would make any list of well-studied
    genes look enriched. A few sets are tested among all its genes, or the coding ones if theirs are coding.
    """

    names: pd.Index
    membership: sparse.csr_array
    """Those sets x the background's genes."""
    places: Array
    """For each of the method's genes, its place in the background or -1. Those of one symbol share one."""

    @classmethod
    def of(cls, universe: Iterable[str], sets: Collection) -> Self:
        """`universe` has the symbols of the method's genes, as `Collection.symbols_of` gives them."""
        every = pd.Index(list(universe))
        symbols = every[every != ""].unique()
        membership = sets.over(symbols)
        membership.eliminate_zeros()
        tested = np.flatnonzero(membership.sum(axis=1) >= SMALLEST_SET)
        kept = membership[tested].sum(axis=0) > 0
        if 0 < len(tested) < FEW_SETS:
            coding = np.array(list(map(sets.catalogue.is_coding, symbols)))
            kept |= coding | (coding[kept].mean() < _MOSTLY_CODING)
        return cls(sets.names[tested], membership[tested][:, kept], symbols[kept].get_indexer(every))

    @property
    def size(self) -> int:
        return int(self.membership.shape[1])

    @property
    def sizes(self) -> Array:
        return np.asarray(self.membership.sum(axis=1))

    def lists(self, flags: Array | sparse.csr_array) -> sparse.csr_array:
        """Lists x the background's genes, from lists x the method's."""
        known = np.flatnonzero(self.places >= 0)
        entries = np.ones(len(known), np.int32), (known, self.places[known])
        to_background = sparse.csr_array(entries, (len(self.places), self.size))
        joined = sparse.csr_array(flags, dtype=np.int32) @ to_background
        return sparse.csr_array(joined.sign())

    def tails(self, overlaps: Array, sizes: Array, drawn: Array) -> Array:
        """One-sided Fisher's p. Thousands of tests share a few hundred tails, and each is slow to sum."""
        kinds, kind_of = np.unique(np.broadcast_arrays(overlaps, sizes, drawn), axis=1, return_inverse=True)
        return np.asarray(stats.hypergeom.sf(kinds[0] - 1, self.size, kinds[1], kinds[2])[kind_of.ravel()])

    def test(self, flags: Array, noise: Array | None = None) -> pd.DataFrame:
        """As `over_representation`, given a flag for each of the method's genes."""
        chosen = self.lists(flags[None]).toarray()[0] > 0
        overlap = self.membership @ chosen.astype(np.int32)
        expected = self.sizes * chosen.sum() / max(self.size, 1)
        p_value, unmatched = self.tails(overlap, self.sizes, chosen.sum()), {}
        if noise is not None:
            known = pd.Series(noise).groupby(self.places).mean().drop(-1, errors="ignore").to_numpy()
            unmatched = {"fisher_p_value": p_value}
            expected, p_value = matched_tails(chosen, self.membership, known)
        table = pd.DataFrame(
            {
                "set": self.names,
                "size": self.sizes,
                "overlap": overlap,
                "expected": expected,
                "fold": np.divide(overlap, expected, out=np.zeros(len(overlap)), where=expected > 0),
                "p_value": p_value,
                "fdr": adjusted_p(p_value),
                **unmatched,
            }
        )
        return table.sort_values(["p_value", "set"], ignore_index=True)


def over_representation(
    hits: Iterable[str], universe: Iterable[str], sets: Collection, noise: Array | None = None
) -> pd.DataFrame:
    """One-sided Fisher tests of every set, with Benjamini-Hochberg FDR, the best first.

    `hits` and `universe` are symbols. Columns: set, size, overlap, expected, fold, p_value, fdr. Given the
    `noise` of each gene of the universe, the test is that of `matched_tails`, and Fisher's is kept as
    fisher_p_value.
    """
    symbols = pd.Index(list(universe))
    return Background.of(symbols, sets).test(symbols.isin(list(hits)), noise)


def matched_tails(hits: Array, membership: Array | sparse.csr_array, noise: Array) -> tuple[Array, Array]:
    """For sets x genes, the expected overlap with the flagged `hits`, and the p of one as large.

    The null swaps each gene for one about as noisy. The overlap is then a sum of hypergeometric counts, whose
    tail is at most that of a binomial of the same mean (Hoeffding 1956).
    """
    strata = np.ceil(pd.Series(noise).rank(pct=True) * NOISE_STRATA)
    expected = membership @ pd.Series(hits).groupby(strata).transform("mean").to_numpy(float)
    draws = np.maximum(np.minimum(membership.sum(axis=1), hits.sum()), 1)
    return expected, stats.binom.sf(membership @ hits.astype(int) - 1, draws, np.minimum(expected / draws, 1))
