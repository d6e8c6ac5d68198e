"""Samples whose tissue, by the atlas, is not that of their cohort or their group."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units, variables
from exprism.analysis.core.describing import groups_of_interest
from exprism.analysis.genes import atlas
from exprism.analysis.genes.identify import LEAST_R

LEAST_LEAD = 0.05
"""Of a sample's closest profile over that of its peers."""
LEAST_SHIFT, LEAST_SHIFT_IN_SDS = 0.2, 4
"""Of that lead from the peers' own, between the same two profiles. Some profiles are always close."""
RARE_SHARE, RARE_COUNT = 0.03, 2
"""More samples of one other tissue than both of these are part of the design."""
_LEFT_UNEXPLAINED = 0.75


def atlas_correlations(cohort: Cohort) -> pd.DataFrame:
    """Samples x profiles, without the rows of those that the atlas does not know."""
    r = atlas.correlations(cohort.genes, cohort.values)
    return r[(r.max(axis=1) >= LEAST_R) & (cohort.units is not Units.LOG_RATIO)].astype(np.float32)


def tissue_check(r: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """For each row of `r`: its `peers`, its `closest` profile and their `usual` one, and if it is `suspect`.

    The peers are the cohort, unless the groups of a variable account for its tissues clearly better.
    """
    whole = _against_peers(r).assign(peers="the cohort")
    best, fewest = whole, _LEFT_UNEXPLAINED * _unexplained(whole)
    for name in groups_of_interest(samples) if fewest else ():
        groups = r.groupby(variables.groups(samples, name)[r.index], observed=True)
        parts = [
            _against_peers(own).assign(peers=f"its group ({name}: {label})")
            for label, own in groups
            if len(own) > 1
        ]
        grouped = pd.concat([*parts, whole])
        grouped = grouped[~grouped.index.duplicated()].sort_index()
        if (left := _unexplained(grouped)) < fewest:
            best, fewest = grouped, left
    return best


def likely_swaps(r: pd.DataFrame, samples: pd.DataFrame) -> dict[int, str]:
    """Position -> why."""
    if r.empty:
        return {}
    return {
        row.Index: f"it may be swapped or mislabelled, as it resembles {atlas.title(row.closest)} "
        f"(ρ = {row.closest_correlation:.2f}) more than {atlas.title(row.usual)} "
        f"({row.usual_correlation:.2f}), unlike the rest of {row.peers}"
        for row in tissue_check(r, samples).query("suspect").itertuples()
    }


def _unexplained(checked: pd.DataFrame) -> int:
    return int((checked["closest_correlation"] - checked["usual_correlation"] > LEAST_LEAD).sum())


def _against_peers(peers: pd.DataFrame) -> pd.DataFrame:
    r: Array = peers.to_numpy(float)
    usual, closest = np.median(r, axis=0).argmax(), r.argmax(axis=1)
    leads = r - r[:, [usual]]
    lead, centre = leads.max(axis=1), np.median(leads, axis=0)
    spread = 1.4826 * np.median(abs(leads - centre), axis=0)
    far = lead - centre[closest] > np.maximum(LEAST_SHIFT, LEAST_SHIFT_IN_SDS * spread[closest])
    other = lead > LEAST_LEAD
    rare = np.bincount(closest[other], minlength=r.shape[1])[closest] <= max(RARE_COUNT, RARE_SHARE * len(r))
    of_one_tissue = np.median(lead) < LEAST_SHIFT / 2
    columns = {
        "closest": peers.columns[closest],
        "closest_correlation": r.max(axis=1),
        "usual": peers.columns[usual],
        "usual_correlation": r[:, usual],
        "suspect": other & far & rare & of_one_tissue,
    }
    return pd.DataFrame(columns, peers.index)
