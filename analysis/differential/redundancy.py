"""Folding together the gene sets that were found for the same genes."""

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
    by_gene, sizes = genes.tocsc(), np.diff(genes.indptr)
    holders = np.split(by_gene.indices, by_gene.indptr[1:-1])
    into, free = np.full(len(sizes), "", object), sizes > 0
    for row, name in enumerate(names):
        if free[row]:
            own = genes.indices[genes.indptr[row] : genes.indptr[row + 1]]
            shared = np.bincount(np.concatenate([holders[gene] for gene in own]), minlength=len(sizes))
            free[row] = False
            redundant = free & (shared >= SHARED * sizes)
            into[redundant], free[redundant] = name, False
    return into
