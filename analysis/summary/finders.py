"""Which methods found a gene set: the richest of each one's gene lists, tested as on its own page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core.stored import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.genes.identifiers import identities
from exprism.analysis.genes.sets import Collection, collection, collection_of
from exprism.analysis.ranking import METHOD_TITLES
from exprism.analysis.summary.components import of_spots, of_supersets
from exprism.analysis.summary.fits import Fits

RANKED_TOP = 100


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


class _Lists(NamedTuple):
    method: str
    names: Sequence[str]
    ids: Array
    flags: Array | sparse.csr_array
    """Lists x genes."""
    genes: pd.DataFrame
    tested: bool = True
    noise: Array | None = None


def finders_of_set(fits: Fits, gene_set: str | Sequence[str]) -> pd.DataFrame:
    """A row of `Richest` for each method that can test a shipped set, or a list of human symbols."""
    if isinstance(gene_set, str):
        name, sets = gene_set, collection(collection_of(gene_set))
    else:
        name, sets = "", Collection.from_pairs([("", list(gene_set))], str)
    rows = {lists.method: _richest(lists, sets, name) for lists in _lists(fits) if lists.flags.shape[0]}
    if fits.sweep and (row := rows.get("sweep")):
        rows["sweep"] = row._replace(best=fits.sweep.feature_title(int(row.id)))
    return pd.DataFrame([row for row in rows.values() if row], columns=Richest._fields)


def _richest(lists: _Lists, sets: Collection, name: str) -> Richest | None:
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
        lists.method,
        lists.names[i],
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


def _lists(fits: Fits) -> Iterator[_Lists]:
    if fits.som:
        # Even on noise spots gather noisy genes, and some sets are rich in those.
        spots, noise = of_spots(fits.som), fits.som.genes["deviation"].to_numpy()
        yield _Lists("som", spots.names, spots.ids, spots.weights > 0, spots.genes, noise=noise)
    if sweep := fits.sweep:
        features, top = sweep.top_genes.shape
        entries = (
            np.ones(features * top, np.int32),
            sweep.top_genes.ravel().astype(int),
            np.arange(features + 1) * top,
        )
        flags = sparse.csr_array(entries, (features, len(sweep.design.genes)))
        yield _Lists("sweep", [""] * features, np.arange(features), flags, sweep.design.genes)
    if fits.supersets:
        # Supersets are wired from gene sets, so their top genes are rich in sets even on noise.
        parts = of_supersets(fits.supersets)
        names = [f"{name}, {side} weights" for side in ("positive", "negative") for name in parts.names]
        flags = np.vstack([parts.leading(1), parts.leading(-1)])
        yield _Lists(parts.method, names, np.tile(parts.ids, 2), flags, parts.genes, tested=False)
    if rank := fits.rank:
        genes = identities(fits.cohort.genes, rank.ranking.drop_duplicates("gene"))
        flags = np.array([genes["gene"].isin(rank.top(each, RANKED_TOP)["gene"]) for each in rank.methods])
        names = [f"{METHOD_TITLES[method]}, top {RANKED_TOP}" for method in rank.methods]
        yield _Lists("rank", names, np.array(rank.methods), flags, genes, tested=not rank.doubt)
    if result := fits.compare:
        settings, genes = result.settings, identities(fits.cohort.genes, result.genes)
        change = result.genes["log2_fold_change"].where((result.genes["fdr"] < LEVEL) | settings.circular)
        flags = np.array([side & (side.cumsum() <= 5 * RANKED_TOP) for side in (change > 0, change < 0)])
        names = [f"Most clearly higher in {name}" for name in (settings.case, settings.control)]
        yield _Lists("compare", names, np.array(["", ""]), flags, genes, tested=not settings.circular)
