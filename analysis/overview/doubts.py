"""Samples that deserve a second look before any analysis."""

from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from exprism.analysis.core.units import Units
from exprism.analysis.genes import sex

SHALLOW_SHARE = 0.2
FAR_IN_SDS = 5
FAR_IN_TIMES = 2
"""In a cohort of near replicates, five SDs is still a very good correlation."""


def doubtful_samples(
    table: pd.DataFrame, flaws: dict[int, str], units: Units, samples: pd.DataFrame
) -> dict[int, str]:
    """Position -> why. None is excluded for the user: an odd sample may be the interesting one."""
    reasons = list(flaws.items())
    if units is Units.COUNTS:
        share = table["library_size"] / table["library_size"].median()
        reasons += [
            (i, f"its library is {x:.0%} of the median")
            for i, x in share[share.between(0, SHALLOW_SHARE, "neither")].items()
        ]
    distance = 1 - table["median_r"]
    usual = distance.median()
    far = distance > max(usual + FAR_IN_SDS * 1.4826 * np.median(abs(distance - usual)), FAR_IN_TIMES * usual)
    reasons += [
        (i, f"it is unlike the others (median r {r:.2f}, against {1 - usual:.2f})")
        for i, r in table["median_r"][far].items()
    ]
    checked = sex.sex_check(table, samples)
    for row in checked[checked["finding"].isin(sex.SUSPECT)].itertuples():
        marker = "XIST" if row.recorded == "male" else "Y genes"
        contradiction = f"it is recorded as {row.recorded} but expresses {marker}"
        mixed = row.finding == sex.MIXED
        reasons.append((row.Index, "it expresses both XIST and Y genes" if mixed else contradiction))
    by_sample = groupby(sorted(reasons, key=itemgetter(0)), itemgetter(0))
    return {i: "; ".join(why for _, why in own) for i, own in by_sample}
