"""Where one sample stands out among a cohort's scores."""

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.genes.sets import readable
from exprism.analysis.supersets import SupersetResult, superset_name
from exprism.analysis.sweep import Coverage, SweepResult

SHOWN = 5


def extremes(own: Array, cohort: Array, about: pd.DataFrame) -> pd.DataFrame:
    """The rows of `about` on which a sample's scores are furthest from those of scores x samples.

    `usual` is the share of the cohort's samples that lie as far out on some score or other.
    """
    mean, spread = cohort.mean(axis=1), np.maximum(cohort.std(axis=1), 1e-12)
    z, furthest = (own - mean) / spread, (np.abs(cohort.T - mean) / spread).max(axis=1, initial=0)
    table = about.assign(z=z, usual=(furthest >= np.abs(z)[:, None] - 1e-6).mean(axis=1))
    return table.dropna(subset="z").sort_values("z", key=np.abs, ascending=False, kind="stable").head(SHOWN)


def described_features(sweep: SweepResult, coverage: Coverage | None) -> pd.DataFrame:
    """Those of the sweep's usual model, indexed by their rows: name, and what it is `about`."""
    rows = sweep.rows(sweep.usual_model)
    about = pd.Series(sweep.leading_genes(rows, 5), rows)
    if coverage:
        sets = coverage.labels["high_set"].iloc[rows].map(readable).str.lower()
        about += np.where(sets != "", " (" + sets + ")", "")
    return pd.DataFrame({"name": [sweep.feature_title(row) for row in rows], "about": about})


def described_supersets(model: SupersetResult) -> pd.DataFrame:
    """The living ones, indexed by their numbers."""
    about = model.superset_table()["leading_sets"].iloc[model.alive].map(readable).to_numpy()
    return pd.DataFrame({"name": list(map(superset_name, model.alive)), "about": about}, model.alive + 1)
