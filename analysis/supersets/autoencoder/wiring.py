"""Which genes and gene sets make up the network, and which gene feeds which set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.genes.sets import COLLECTIONS, collection
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import left_out
from exprism.analysis.supersets.settings import SupersetSettings
from exprism.analysis.util.wording import counted

SMALLEST_SET, LARGEST_SET = 15, 500
FEWEST_SETS = 5
KAPPA_LEVEL = 1e-7
LEAST_MEAN = 1
"""Of log2(CPM + 1) or log2(TPM + 1). Other units have no level that means "not expressed"."""


@dataclass(frozen=True, eq=False)
class Wiring(Stored):
    genes: pd.DataFrame
    """A row of `IDENTITY` for each."""
    sets: tuple[str, ...]
    starts: Array
    edge_sets: Array
    """With `starts`, the genes x sets mask in CSR form."""
    redundant: int
    """How many sets of the right size were dropped for being like a larger one."""

    @property
    def sizes(self) -> Array:
        return np.bincount(self.edge_sets, minlength=len(self.sets))

    def matrix(self, weights: Array | None = None) -> sparse.csr_array:
        """Genes x sets, with a weight, or else 1, on each edge."""
        values = np.ones(len(self.edge_sets)) if weights is None else weights
        parts = (values.astype(np.float32), self.edge_sets.astype(np.int32), self.starts.astype(np.int32))
        return sparse.csr_array(parts, shape=(len(self.genes), len(self.sets)))


def wire(cohort: Cohort, settings: SupersetSettings) -> tuple[Wiring, Array]:
    """The wiring, and its genes' rows in the cohort. A set's size counts only genes that the network has."""
    known = collection(settings.sets)
    rows = _usable_genes(cohort, known.symbols, settings.max_genes)
    membership = known.membership[:, known.symbols.get_indexer(cohort.genes["human_symbol"].iloc[rows])]
    sizes = membership.sum(axis=1)
    sized = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= LARGEST_SET))
    kept = sized[representatives(membership[sized], settings.kappa)]
    if len(kept) < FEWEST_SETS:
        raise Refusal(
            f"Supersets need at least {FEWEST_SETS} distinct gene sets with {SMALLEST_SET} to {LARGEST_SET} "
            f"usable genes, and “{COLLECTIONS[settings.sets]}” has {len(kept)}. Of its genes this cohort has "
            f"{counted(len(rows), 'usable gene')}: expressed, varying, and with a value in most samples."
        )
    mask = membership[kept].T.tocsr()
    wired = np.diff(mask.indptr) > 0
    mask, rows = mask[wired].sorted_indices(), rows[wired]
    wiring = Wiring(
        genes=cohort.genes.iloc[rows][IDENTITY].reset_index(drop=True),
        sets=tuple(known.names[kept]),
        starts=mask.indptr.astype(np.uint32),
        edge_sets=mask.indices.astype(np.uint16),
        redundant=len(sized) - len(kept),
    )
    return wiring, rows


def _usable_genes(cohort: Cohort, symbols: pd.Index, most: int) -> Array:
    rows = np.flatnonzero(cohort.genes["human_symbol"].isin(symbols) & (left_out(cohort) == ""))
    logs = complete_logs(cohort, rows)
    genes = pd.DataFrame({"mean": logs.mean(axis=1), "sd": logs.std(axis=1)}, index=rows)
    genes["symbol"] = cohort.genes["human_symbol"].to_numpy()[rows]
    floor = LEAST_MEAN if cohort.units is Units.COUNTS or cohort.units.per_length else -np.inf
    genes = genes[(genes["mean"] > floor) & (np.ptp(logs, axis=1) > 0)]
    best_expressed = genes.sort_values("mean", ascending=False, kind="stable").drop_duplicates("symbol")
    return np.sort(best_expressed.nlargest(most, "sd").index.to_numpy(int))


def kappas(shared: Array, size: int, sizes: Array, n_genes: int) -> tuple[Array, Array]:
    """Cohen's kappa of one set with each other, (shared − E) / (mean size − E), and its one-sided p."""
    expected = size * (sizes / n_genes)
    excess = shared - expected
    kappa = excess / np.maximum((size + sizes) / 2 - expected, 1e-12)
    variance = expected * (1 - size / n_genes) * (1 - sizes / n_genes)
    return kappa, special.ndtr(-excess / np.sqrt(np.maximum(variance, 1e-12)))


def representatives(membership: sparse.csr_array, limit: float) -> Array:
    """The rows of sets x genes that remain when, from the largest down, each drops those that are like it."""
    sizes, by_gene = membership.sum(axis=1), membership.T.tocsr()
    dropped, kept = np.zeros(len(sizes), bool), []
    for row in np.argsort(-sizes, kind="stable"):
        if not dropped[row]:
            kept.append(row)
            genes = membership.indices[membership.indptr[row] : membership.indptr[row + 1]]
            shared = np.bincount(by_gene[genes].indices, minlength=len(sizes))
            kappa, p_value = kappas(shared, sizes[row], sizes, membership.shape[1])
            dropped |= (kappa > limit + 1e-9) & (p_value < KAPPA_LEVEL)
    return np.sort(np.array(kept, int))
