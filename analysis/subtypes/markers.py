"""The genes that mark each subtype. The subtypes came from these genes, so there is no test."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.subtypes.partition import indicators

MOST_MARKERS = 50
LEAST_AUROC = 0.7
"""Keeps out genes that are very high in just a few of a subtype's samples."""
_CANDIDATES = 4 * MOST_MARKERS


def markers(logs: Array, labels: dict[int, Array]) -> pd.DataFrame:
    """For the labels of each k, the rows of genes x samples that are furthest above the next highest subtype.

    Columns: k, cluster, rank, row, log2_over_next, and log2_fold_change and auroc vs the rest.
    """
    table = pd.concat([each for k, own in labels.items() for each in _candidates(logs, own, k)])
    rows, places = np.unique(table["row"], return_inverse=True)
    ranks, areas = average_ranks(logs[rows]), np.empty(len(table))
    for (k, cluster), own in table.groupby(["k", "cluster"]).indices.items():
        size = (members := labels[k] == cluster).sum()
        areas[own] = (ranks[places[own]][:, members].mean(axis=1) - (size - 1) / 2) / (len(members) - size)
    table = table.assign(auroc=areas)[(table["log2_over_next"] > 0) & (areas >= LEAST_AUROC)]
    table = table.assign(rank=table.groupby(["k", "cluster"]).cumcount() + 1)
    return table[table["rank"] <= MOST_MARKERS].reset_index(drop=True)


def _candidates(logs: Array, labels: Array, k: int) -> Iterator[pd.DataFrame]:
    sums, sizes = logs @ indicators(labels, k), np.bincount(labels, minlength=k)
    means = sums / sizes
    next_highest, highest = np.sort(means, axis=1)[:, -2:].T
    for cluster, own in enumerate(means.T):
        lead = own - np.where(own == highest, next_highest, highest)
        rows = np.argsort(-lead, kind="stable")[:_CANDIDATES]
        rest = (sums[rows].sum(axis=1) - sums[rows, cluster]) / (len(labels) - sizes[cluster])
        changes = {"log2_over_next": lead[rows], "log2_fold_change": own[rows] - rest}
        yield pd.DataFrame({"k": k, "cluster": cluster, "row": rows, **changes})
