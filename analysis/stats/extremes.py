"""Where one sample stands out among a cohort's scores."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.stats.p_values import two_sided_p

SHOWN = 5
COLUMNS = ["name", "about", "z", "usual", "percentile", "unusual"]
UNUSUAL_LEVEL = LEVEL / 5
"""For each of a report's five families of scores."""
UNUSUAL_METHODS = (
    f"A score was called unusual if under {UNUSUAL_LEVEL:.0%} of the reference’s samples, or none, had as "
    "large a |z| on any score of its kind, and it lay outside their Bonferroni-corrected prediction interval."
)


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

    The values as far out on any score are no fewer than the samples that have one, so the rows need not be
    in one order of samples. A small cohort has no rank that is rare enough, hence the prediction interval.
    """
    cohort, n = cohort[measured := ~np.isnan(own)], cohort.shape[1]
    flags = np.zeros(len(own), bool)
    if n < 3 or not measured.any():
        return flags
    mean, sd = cohort.mean(axis=1), np.maximum(cohort.std(axis=1, ddof=1), 1e-12)
    z, known = np.abs(own[measured] - mean) / sd, np.sort((np.abs(cohort.T - mean) / sd).ravel())
    beyond = len(known) - np.searchsorted(known, z - 1e-6)
    rare = beyond + 1 <= max(UNUSUAL_LEVEL * (n + 1), 1)
    flags[measured] = rare & (len(z) * two_sided_p(z / np.sqrt(1 + 1 / n), n - 1) <= UNUSUAL_LEVEL)
    return flags


def judged(own: Array, cohort: Array, about: pd.DataFrame) -> pd.DataFrame:
    """`extremes` of a new sample, with all of `COLUMNS`."""
    more = {"percentile": percentiles(own, cohort), "unusual": unusual(own, cohort)}
    return extremes(own, cohort, about.assign(**more))
