"""Whether new samples are of the reference's tissue, judged by the atlas.

A platform moves a sample away from every profile alike, whereas another tissue moves it towards one of them.
So the measure is a sample's lead: its best correlation with any profile, less its best with the reference's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.genes import atlas
from exprism.analysis.stored import Array

SAME, OTHER, UNCHECKED = "same", "other", "not checked"
LEAD_LIMIT = 0.1
LEAST_R = 0.5
"""The atlas does not know a reference whose samples are less like its closest profiles than this."""
_LEAST_SHARE = 0.03
"""Of the reference, for a further tissue to count as one of its own."""
_MOST_SAMPLES = 400


@dataclass(frozen=True)
class Tissues:
    """What the atlas takes a reference for."""

    profiles: tuple[str, ...]
    limit: float
    """The lead beyond which a sample may be other tissue."""

    @classmethod
    def of(cls, genes: pd.DataFrame, means: Array, node_means: Array) -> Self | None:
        """From what every stored map holds: a gene's value is its mean plus that of its node's genes."""
        rows, n = atlas.rows_in_atlas(genes), node_means.shape[1]
        chosen = np.random.default_rng(0).permutation(n)[:_MOST_SAMPLES]
        values = means[rows, None] + node_means[:, chosen][genes["node"].to_numpy()[rows]]
        r = atlas.correlations(genes.iloc[rows], values)
        if len(rows) < atlas.FEWEST_GENES or r.max(axis=1).median() < LEAST_R:
            return None
        best = r.idxmax(axis=1)
        own = [best.mode()[0]]
        while True:
            leads = _leads(r, own)
            beyond = best[leads > LEAD_LIMIT].value_counts()
            if beyond.empty or beyond.iloc[0] < max(2, _LEAST_SHARE * len(r)):
                return cls(tuple(own), max(LEAD_LIMIT, float(np.quantile(leads, 0.95, method="lower"))))
            own.append(beyond.index[0])


def check_tissues(tissues: Tissues | None, genes: pd.DataFrame, levels: Array) -> pd.DataFrame:
    """A row per sample: `tissue` (same, other or not checked), what it `resembles` most, and by what lead."""
    table = pd.DataFrame(
        {"tissue": UNCHECKED, "resembles": "", "tissue_lead": np.nan}, range(levels.shape[1])
    )
    if tissues:
        r = atlas.correlations(genes, levels).dropna()
        leads = _leads(r, list(tissues.profiles))
        table.loc[r.index, "tissue"] = np.where(leads > tissues.limit, OTHER, SAME)
        table.loc[r.index, "resembles"] = r.idxmax(axis=1).map(atlas.title)
        table.loc[r.index, "tissue_lead"] = leads
    return table


def is_other_batch(tissues: Tissues | None, checked: pd.DataFrame) -> bool:
    """A batch's median varies far less than one sample, so half the lead is enough."""
    leads = checked["tissue_lead"].dropna()
    return bool(tissues and len(leads) and leads.median() > tissues.limit / 2)


def _leads(r: pd.DataFrame, own: list[str]) -> pd.Series:
    return r.max(axis=1) - r[own].max(axis=1)
