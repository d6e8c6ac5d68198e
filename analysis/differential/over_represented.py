"""Gene sets that are over-represented among a contrast's significant genes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Cohort
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.preranked import named_genes, testable_sets
from exprism.analysis.differential.redundancy import entries, folded_into
from exprism.analysis.differential.result import DifferentialResult
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import Collection

UP, DOWN, CHANGED = "up", "down", "changed"


def over_represented(
    result: DifferentialResult, cohort: Cohort, sets: Collection, cutoffs: Cutoffs
) -> pd.DataFrame:
    """A row for each list (up and down, or else changed) and each set with two genes of it, the best first.

    Columns: list, list_size, those of `over_representation`, genes and folded_into. The background is the
    genes with an FDR. Well-expressed genes pass a cut-off more easily, so each is set against genes as well
    expressed. Genes are taken to be independent, and so p is too small for a co-regulated set.
    """
    if result.settings.circular:
        raise Refusal(CIRCULAR)
    genes = named_genes(result, cohort, sets).dropna(subset="fdr").sort_values("p_value", kind="stable")
    calls, background = cutoffs.calls(genes), Background.of(genes.index, sets)
    rows = background.names.get_indexer(testable_sets(sets, genes.index)[0])
    background = replace(background, names=background.names[rows], membership=background.membership[rows])
    lists = {UP: calls > 0, DOWN: calls < 0} if result.directional else {CHANGED: calls != 0}
    tables = []
    for name, flags in lists.items():
        if (table := background.test(flags, genes["mean"].to_numpy()).query("overlap > 1")).empty:
            continue
        hits = sparse.csr_array(sets.over(genes.index[flags])[sets.names.get_indexer(table["set"])])
        hits.eliminate_zeros()
        names, parts = labels(genes[flags]).to_numpy(), entries(hits)
        tables.append(
            table.assign(
                list=name,
                list_size=flags.sum(),
                genes=[" ".join(names[np.sort(part)]) for part in parts],
                folded_into=folded_into(table["set"], hits),
            )
        )
    if not tables:
        raise Refusal(f"No set has two genes that pass {cutoffs} together, so there is no list to test.")
    table = pd.concat(tables).sort_values("p_value", kind="stable", ignore_index=True)
    return table[list(dict.fromkeys(["list", "list_size", *table]))]
