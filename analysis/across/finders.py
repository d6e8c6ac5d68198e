"""Which methods found a gene set: the richest of each one's gene lists, against chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.across.components import Components, of_spots, of_supersets
from exprism.analysis.across.fits import Fits
from exprism.analysis.deferred import stats
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.differential.fdr import LEVEL
from exprism.analysis.genes.enrichment import matched_tails
from exprism.analysis.genes.identifiers import identities
from exprism.analysis.ranking import METHOD_TITLES, RankingResult
from exprism.analysis.som import SomResult
from exprism.analysis.stored import Array
from exprism.analysis.sweep import SweepResult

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
    lists_found: float
    lists: int


def finders_of_set(fits: Fits, symbols: Sequence[str]) -> pd.DataFrame:
    """For each method that has been run, its gene list that is richest in the set, by Fisher's test.

    `symbols` are human. The p is corrected for the number of that method's lists. `lists_found` counts
    those that pass.
    """
    rows = []
    if fits.som:
        rows.append(_richest_spot(fits.som, symbols))
    if fits.sweep:
        rows.append(_richest_feature(fits.sweep, symbols))
    if fits.supersets:
        rows.append(_richest_side(of_supersets(fits.supersets), symbols))
    if fits.rank:
        rows.append(_richest_ranking(fits.rank, fits.cohort.genes, symbols))
    if fits.compare:
        rows.append(_richest_change(fits.compare, fits.cohort.genes, symbols))
    return pd.DataFrame([row for row in rows if row], columns=Richest._fields)


def _richest(
    method: str, names: Sequence[str], ids: Array, lists: Array, genes: pd.DataFrame, symbols: Sequence[str]
) -> Richest | None:
    if not lists.shape[0]:
        return None
    known, inside = (
        (genes["human_symbol"] != "").to_numpy(np.int32),
        genes["human_symbol"].isin(symbols).to_numpy(np.int32),
    )
    overlaps, sizes, total = lists @ inside, lists @ known, max(known.sum(), 1)
    pairs, pair_of = np.unique(np.stack([overlaps, sizes]), axis=1, return_inverse=True)
    tails = stats.hypergeom.sf(pairs[0] - 1, total, inside.sum(), pairs[1])[pair_of.ravel()]
    return _best(method, names, ids, overlaps, sizes, sizes * inside.sum() / total, tails)


def _best(
    method: str, names: Sequence[str], ids: Array, overlaps: Array, sizes: Array, chance: Array, tails: Array
) -> Richest:
    p_values, i = np.minimum(tails * len(tails), 1), int(tails.argmin())
    passed = int((p_values < 0.05).sum())
    return Richest(
        method, names[i], str(ids[i]), overlaps[i], sizes[i], chance[i], p_values[i], passed, len(tails)
    )


def _richest_spot(som: SomResult, symbols: Sequence[str]) -> Richest | None:
    """Against genes that are as noisy: even on noise spots gather those, and some sets are rich in them."""
    spots, known = of_spots(som), (som.genes["human_symbol"] != "").to_numpy()
    if not (spots.names and known.any()):
        return None
    genes, lists = som.genes[known], spots.weights[:, known] > 0
    inside, noise = genes["human_symbol"].isin(symbols).to_numpy(), genes["deviation"].to_numpy()
    chance, tails = np.hstack([matched_tails(spot, inside[None], noise) for spot in lists])
    return _best(
        "som", spots.names, spots.ids, (lists & inside).sum(axis=1), lists.sum(axis=1), chance, tails
    )


def _richest_feature(sweep: SweepResult, symbols: Sequence[str]) -> Richest | None:
    features, top = sweep.top_genes.shape
    entries = (
        np.ones(features * top, np.int32),
        sweep.top_genes.ravel().astype(int),
        np.arange(features + 1) * top,
    )
    lists, rows = sparse.csr_array(entries, (features, len(sweep.design.genes))), np.arange(features)
    row = _richest("sweep", [""] * features, rows, lists, sweep.design.genes, symbols)
    return row and row._replace(best=sweep.feature_title(int(row.id)))


def _richest_side(components: Components, symbols: Sequence[str]) -> Richest | None:
    """With no test: supersets are wired from gene sets, so their top genes are rich in sets even on noise."""
    names = [f"{name}, {side} weights" for side in ("positive", "negative") for name in components.names]
    lists = np.vstack([components.leading(1), components.leading(-1)])
    row = _richest(components.method, names, np.tile(components.ids, 2), lists, components.genes, symbols)
    return _untested(row)


def _untested(row: Richest | None) -> Richest | None:
    return row and row._replace(p_value=np.nan, lists_found=np.nan)


def _richest_ranking(rank: RankingResult, known: pd.DataFrame, symbols: Sequence[str]) -> Richest | None:
    genes = identities(known, rank.ranking.drop_duplicates("gene"))
    lists = np.array([genes["gene"].isin(rank.top(method, RANKED_TOP)["gene"]) for method in rank.methods])
    names = [f"{METHOD_TITLES[method]}, top {RANKED_TOP}" for method in rank.methods]
    row = _richest("rank", names, np.array(rank.methods), lists, genes, symbols)
    return _untested(row) if rank.doubt else row


def _richest_change(
    result: DifferentialResult, known: pd.DataFrame, symbols: Sequence[str]
) -> Richest | None:
    settings = result.settings
    change = result.genes["log2_fold_change"].where((result.genes["fdr"] < LEVEL) | settings.circular)
    lists = np.array([side & (side.cumsum() <= 5 * RANKED_TOP) for side in (change > 0, change < 0)])
    names = [f"Most clearly higher in {name}" for name in (settings.case, settings.control)]
    row = _richest("compare", names, np.array(["", ""]), lists, identities(known, result.genes), symbols)
    return _untested(row) if settings.circular else row
