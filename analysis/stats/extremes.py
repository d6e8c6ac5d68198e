"""Where one sample stands out among a cohort's scores."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL

SHOWN = 5
COLUMNS = ["name", "about", "z", "usual", "percentile", "unusual"]
UNUSUAL_LEVEL = LEVEL / 5
"""For each of a report's five families of scores."""
UNUSUAL_METHODS = (
    f"A score was called unusual if under {UNUSUAL_LEVEL:.0%} of the reference’s samples had as large a "
    "leave-one-out |z| on any score of its kind. In a small reference that share came from a Pareto tail."
)
IN_TAIL = 10
"""How many of the furthest values show its shape. It takes more samples than that to call anything."""


def extremes(own: Array, cohort: Array, about: pd.DataFrame) -> pd.DataFrame:
    """The rows of `about` on which a sample's scores are furthest from those of scores x samples.

    `usual` is the share of the cohort's samples that lie as far out on some score or other.
    """
    mean, spread = cohort.mean(axis=1), np.maximum(cohort.std(axis=1), 1e-12)
    z, furthest = (own - mean) / spread, (np.abs(cohort.T - mean) / spread).max(axis=1, initial=0)
    table = about.assign(z=z, usual=(furthest >= np.abs(z)[:, None] - 1e-6).mean(axis=1))
    return table.dropna(subset="z").sort_values("z", key=np.abs, ascending=False, kind="stable").head(SHOWN)


def percentiles(own: Array, cohort: Array) -> Array:
    """Of one sample on each of scores x samples. Ties count half."""
    below = (cohort < own[:, None]).mean(axis=1) + (cohort <= own[:, None]).mean(axis=1)
    return np.where(np.isnan(own), np.nan, 50 * below)


def unusual(own: Array, cohort: Array) -> Array:
    """Flags a new sample's scores that are rare in scores x samples, allowing for their number.

    Each of the cohort's values gets its |z| among the other samples. Those as far out as the new one are no
    fewer than the samples that have one, so the rows need not be in one order of samples. In a small cohort
    no rank is rare enough, so its furthest values are extended by a Pareto tail.
    """
    cohort, n = cohort[measured := ~np.isnan(own)].astype(float), cohort.shape[1]
    flags = np.zeros(len(own), bool)
    if n <= IN_TAIL or not measured.any():
        return flags
    mean, sd = cohort.mean(axis=1), np.maximum(cohort.std(axis=1, ddof=1), 1e-12)
    squares = ((cohort.T - mean) / sd).ravel() ** 2 * n / (n - 1)
    known = np.sort(np.sqrt(squares * n / (n - 1) * (n - 2) / np.maximum(n - 1 - squares, 1e-6)))[::-1]
    if (allowed := UNUSUAL_LEVEL * (n + 1)) >= 1:
        limit = known[int(allowed) - 1]
    else:
        tail = known[: IN_TAIL + 1].clip(1e-12)
        limit = max(tail[0], tail[-1] * (IN_TAIL / allowed) ** np.log(tail[:-1] / tail[-1]).mean())
    flags[measured] = np.abs(own[measured] - mean) / sd > limit
    return flags


def judged(own: Array, cohort: Array, about: pd.DataFrame) -> pd.DataFrame:
    """`extremes` of a new sample, with all of `COLUMNS`."""
    more = {"percentile": percentiles(own, cohort), "unusual": unusual(own, cohort)}
    return extremes(own, cohort, about.assign(**more))
