"""Folding together the gene sets that were found for the same genes."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array

SHARED = 0.5
"""A set is redundant if this share of the genes that it was found for are those of a better set."""


def folded_into(names: pd.Series, genes: sparse.csr_array) -> Array:
    """For sets from best to worst, the name of the best one that makes each redundant, or "".

    `genes` is sets x genes, with an entry for each gene that a set was found for. A set that is folded takes
    in no others, so that a chain of overlaps cannot join unrelated sets.
    """
    members, holders, sizes = entries(genes), entries(genes.T.tocsr()), np.diff(genes.indptr)
    into, free = np.full(len(sizes), "", object), sizes > 0
    for row, name in enumerate(names):
        if free[row]:
            shared = np.bincount(
                np.concatenate([holders[gene] for gene in members[row]]), minlength=len(sizes)
            )
            free[row] = False
            redundant = free & (shared >= SHARED * sizes)
            into[redundant], free[redundant] = name, False
    return into


def entries(matrix: sparse.csr_array) -> list[Array]:
    """The columns in which each row has an entry."""
    return [matrix.indices[start:end] for start, end in pairwise(matrix.indptr.tolist())]
