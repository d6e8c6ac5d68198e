"""Which methods found a gene set: the richest of each one's gene lists, tested as on its own page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.genes.sets import Collection, collection, collection_of
from exprism.analysis.method import GeneLists, Results


class Richest(NamedTuple):
    """Of a method's gene lists, the one that is richest in a set."""

    method: str
    best: str
    id: str
    overlap: int
    list_size: int
    by_chance: float
    p_value: float
    """Corrected for the number of lists."""
    lists_found: float
    lists: int
    list_p_value: float
    fdr: float
    """These two are the set's in that list's own table of the collection."""


def finders_of_set(
    results: Results, gene_set: str | Sequence[str], sets: Collection | None = None
) -> pd.DataFrame:
    """A row of `Richest` for each method that can test a set, shipped or of `sets`, or human symbols."""
    if isinstance(gene_set, str):
        name, sets = gene_set, sets or collection(collection_of(gene_set))
    else:
        name, sets = "", Collection.from_pairs([("", list(gene_set))], str)
    lists = {step: result.gene_lists(results.cohort) for step, result in results.items()}
    rows = [_richest(step, own, sets, name) for step, own in lists.items() if own and len(own.ids)]
    return pd.DataFrame(filter(None, rows), columns=Richest._fields)


def _richest(method: str, lists: GeneLists, sets: Collection, name: str) -> Richest | None:
    background, flags = Background.of(sets.symbols_of(lists.genes), sets), sparse.csr_array(lists.flags)
    if name not in background.names:
        return None
    row = [background.names.get_loc(name)]
    alone = replace(background, names=background.names[row], membership=background.membership[row])
    if lists.noise is None:
        drawn = background.lists(flags)
        tails = background.tails(drawn @ alone.membership.toarray()[0], alone.sizes, drawn.sum(axis=1))
    else:
        tails = np.array([alone.test(each, lists.noise)["p_value"][0] for each in flags.toarray()])
    p_values, i = np.minimum(tails * len(tails), 1), int(tails.argmin())
    own = background.test(flags[[i]].toarray()[0], lists.noise).set_index("set").loc[name]
    found = Richest(
        method,
        lists.name_of(i),
        str(lists.ids[i]),
        overlap=int(own["overlap"]),
        list_size=int(flags[[i]].sum()),
        by_chance=own["expected"],
        p_value=p_values[i],
        lists_found=int((p_values < LEVEL).sum()),
        lists=len(tails),
        list_p_value=own["p_value"],
        fdr=own["fdr"],
    )
    untested = dict.fromkeys(
        () if lists.tested else ("p_value", "lists_found", "list_p_value", "fdr"), np.nan
    )
    return found._replace(**untested)  # type: ignore[arg-type]
