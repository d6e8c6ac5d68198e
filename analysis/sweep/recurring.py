"""The features that many models find, each given once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Stored
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.products import vecdot
from exprism.analysis.sweep.settings import ALGORITHMS

ALIKE = 0.5
"""The share of their top genes from which two features are versions of one."""
REDUNDANT = 0.3
MARGIN = 1.25
"""Over the coherence of permuted data, for having only one permutation."""
MOST_RECURRING = 150
_FEATURES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Recurring(Stored):
    table: pd.DataFrame
    """As `distinct_recurring` gives it."""
    weights: Array
    """Those features x genes."""
    permuted_r: float
    """The highest `coherence` of any feature of permuted data."""


def coherence(signs: sparse.csr_array, values: Array) -> Array:
    """The mean correlation between each feature's top genes, given their signs, in samples x genes."""
    sums, genes = signs @ unit_rows(values.T), np.diff(signs.indptr)
    return np.asarray((vecdot(sums, sums) - genes) / np.maximum(genes * (genes - 1), 1))


def distinct_recurring(
    features: pd.DataFrame, signs: sparse.csr_array, top: int, permuted_r: float
) -> pd.DataFrame:
    """`features` has model, algorithm, k and `mean_r`. `signs` is features x genes: ±1 on the `top` genes.

    A feature recurs if it has its like at another size. The one whose likes share most genes with it stands
    for them. Features of noise recur too, so `mean_r` must also be well above that of permuted data.
    Columns: its `feature` row, `mean_r`, the `models` that find it, `least_k`, `most_k` and `algorithms`.
    """
    # A principal component is the same at every size, so only the largest model votes.
    pca = (features["algorithm"] == "pca").to_numpy()
    rows = np.flatnonzero(~pca | (features["k"] == features["k"][pca].max()))
    mean_r = features["mean_r"].to_numpy()[rows]
    signs = signs[rows]
    likes = _likes(signs, ALIKE * top).join(features.iloc[rows].reset_index(drop=True), on="like")
    likes = likes.sort_values("shared").drop_duplicates(["feature", "model"], keep="last")
    support = likes.groupby("feature").agg(
        models=("model", "size"), shared=("shared", "sum"), least_k=("k", "min"), most_k=("k", "max")
    )
    support = support.query("least_k < most_k").sort_values("shared", ascending=False, kind="stable")
    chosen: list[int] = []
    passed_over = mean_r <= MARGIN * permuted_r
    for feature in support.index:
        if not passed_over[feature] and len(chosen) < MOST_RECURRING:
            chosen.append(feature)
            passed_over |= np.abs(signs @ signs[[feature]].toarray()[0]) >= REDUNDANT * top
    finders = likes[likes["feature"].isin(chosen)].groupby("feature")["algorithm"].unique()
    table = support.loc[chosen].drop(columns="shared")
    table["algorithms"] = [" ".join(name for name in ALGORITHMS if name in finders[i]) for i in chosen]
    table.insert(0, "feature", rows[chosen])
    table.insert(1, "mean_r", mean_r[chosen].astype(float).round(2))
    return table.sort_values("models", ascending=False, kind="stable", ignore_index=True)


def _likes(signs: sparse.csr_array, fewest: float) -> pd.DataFrame:
    """Every `feature` and `like`, itself included, with the genes `shared` on one side less those opposed."""
    by_gene, parts = signs.T.tocsr(), []
    for start in range(0, signs.shape[0], _FEATURES_AT_ONCE):
        shared = np.abs((signs[start : start + _FEATURES_AT_ONCE] @ by_gene).toarray())
        rows, likes = (shared >= fewest).nonzero()
        parts.append(pd.DataFrame({"feature": start + rows, "like": likes, "shared": shared[rows, likes]}))
    return pd.concat(parts, ignore_index=True).astype(int)
