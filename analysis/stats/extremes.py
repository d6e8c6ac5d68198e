"""Where one sample stands out among a cohort's scores."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array

SHOWN = 5
COLUMNS = ["name", "about", "z", "usual"]


def extremes(own: Array, cohort: Array, about: pd.DataFrame) -> pd.DataFrame:
    """The rows of `about` on which a sample's scores are furthest from those of scores x samples.

    `usual` is the share of the cohort's samples that lie as far out on some score or other.
    """
    mean, spread = cohort.mean(axis=1), np.maximum(cohort.std(axis=1), 1e-12)
    z, furthest = (own - mean) / spread, (np.abs(cohort.T - mean) / spread).max(axis=1, initial=0)
    table = about.assign(z=z, usual=(furthest >= np.abs(z)[:, None] - 1e-6).mean(axis=1))
    return table.dropna(subset="z").sort_values("z", key=np.abs, ascending=False, kind="stable").head(SHOWN)
