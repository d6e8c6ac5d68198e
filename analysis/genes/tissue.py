"""Whether new samples are of the reference's tissue, judged by the atlas.

A platform moves a sample away from every profile alike, whereas another tissue moves it towards one of them.
So the measure is a sample's lead: its best correlation with any profile, less its best with the reference's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes import atlas
from exprism.analysis.util.wording import listed

SAME, OTHER, UNCHECKED = "same", "other", "not checked"
LEAD_LIMIT = 0.1
NORMAL_LEAD_LIMIT = 0.02
"""For normal tissue on a map of cancers. Tumours often look like another cancer, but seldom normal."""
BATCH_LEAD_LIMIT, NORMAL_BATCH_LEAD_LIMIT = 0.05, 0.03
"""For a batch's median. That varies little, but arrays lean a little towards the normal profiles."""
LEAST_R = 0.5
"""The atlas does not know samples that are less like its closest profiles than this."""
_LEAST_SHARE = 0.03
"""Of the reference, for a further tissue to count as one of its own."""
_MANY_TISSUES = 4
"""In a reference of so many, whatever two samples resemble most is one more."""
_MOST_SAMPLES = 400


@dataclass(frozen=True)
class Tissues:
    """What the atlas takes a reference for."""

    profiles: tuple[str, ...]
    slack: float
    """By which the limits widen where over a twentieth of the reference's own samples would pass them."""

    @classmethod
    def of(cls, genes: pd.DataFrame, levels: Array) -> Self | None:
        """Given the reference's genes x samples. None if the atlas does not know it."""
        rows = atlas.rows_in_atlas(genes)
        chosen = np.random.default_rng(0).permutation(levels.shape[1])[:_MOST_SAMPLES]
        r = atlas.correlations(genes.iloc[rows], levels[np.ix_(rows, chosen)])
        if len(rows) < atlas.FEWEST_GENES or r.max(axis=1).median() < LEAST_R:
            return None
        matches = r.idxmax(axis=1).value_counts()
        own = [matches.index[0]]
        while len(own) < _MANY_TISSUES:
            leads = _leads(r, own)
            beyond = leads["best"][leads["excess"] > 1].value_counts()
            if beyond.empty or beyond.iloc[0] < max(2, _LEAST_SHARE * len(r)):
                break
            own.append(beyond.index[0])
        else:
            own = list(dict.fromkeys([*own, *matches.index[matches > 1]]))
        return cls(tuple(own), max(1, float(_leads(r, own)["excess"].quantile(0.95, interpolation="lower"))))

    @property
    def title(self) -> str:
        """Its cancers, or else its tissues: a cohort of tumours is not known by the normals in it."""
        main = [name for name in self.profiles if name in atlas.CANCERS]
        return listed(map(atlas.title, main if self.profiles[0] in main else self.profiles), 3)

    def includes(self, resembles: str) -> bool:
        return resembles in map(atlas.title, self.profiles)

    def doubt(self, resembles: str, lead: float) -> str:
        return (
            f"It may be other tissue: it resembles {resembles} more than the reference’s {self.title} "
            f"(Spearman’s ρ is higher by {lead:.2f})."
        )


def resemblance(genes: pd.DataFrame, values: Array) -> pd.Series:
    """The title of the profile that each sample is most like, or "" where it is like none."""
    r = atlas.correlations(genes, values).fillna(0)
    return r.idxmax(axis=1).map(atlas.title).where(r.max(axis=1) >= LEAST_R, "")


def contrast(own: Tissues | None, resembles: str, subject: str = "It") -> str:
    """A sentence on what a sample and its reference are, as far as either is known."""
    if not resembles:
        return f"The reference resembles {own.title}." if own else ""
    if not own:
        return f"{subject} resembles {resembles}."
    if own.includes(resembles):
        return f"{subject} resembles {resembles}, as the reference does."
    return f"{subject} resembles {resembles} more than the reference’s {own.title}."


def check_tissues(tissues: Tissues | None, genes: pd.DataFrame, levels: Array) -> tuple[pd.DataFrame, bool]:
    """A row per sample: `tissue` (same, other or not checked), what it `resembles` most, and by what lead.

    Then whether the batch as a whole is other tissue.
    """
    unchecked = {"tissue": UNCHECKED, "resembles": "", "tissue_lead": np.nan}
    table = pd.DataFrame(unchecked, range(levels.shape[1]))
    if not tissues or (r := atlas.correlations(genes, levels).dropna()).empty:
        return table, False
    leads = _leads(r, list(tissues.profiles))
    table.loc[r.index, "tissue"] = np.where(leads["excess"] > tissues.slack, OTHER, SAME)
    table.loc[r.index, "resembles"] = leads["best"].map(atlas.title)
    table.loc[r.index, "tissue_lead"] = leads["lead"]
    return table, bool(leads["batch_excess"].median() > tissues.slack)


def _leads(r: pd.DataFrame, own: list[str]) -> pd.DataFrame:
    """Each sample's `best` profile, its `lead`, and that as a multiple of a sample's and a batch's limit."""
    best, lead = r.idxmax(axis=1), r.max(axis=1) - r[own].max(axis=1)
    normal_among_cancers = ~best.isin(atlas.CANCERS) & (set(own) <= set(atlas.CANCERS))
    limit = np.where(normal_among_cancers, NORMAL_LEAD_LIMIT, LEAD_LIMIT)
    for_batch = np.where(normal_among_cancers, NORMAL_BATCH_LEAD_LIMIT, BATCH_LEAD_LIMIT)
    return pd.DataFrame(
        {"best": best, "lead": lead, "excess": lead / limit, "batch_excess": lead / for_batch}
    )
