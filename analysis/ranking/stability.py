"""How much of each top list survives another seed, and the loss of a fifth of the patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.method import Progress
from exprism.analysis.ranking.scores import TOP, Scores, Training, best_first, score_genes
from exprism.analysis.ranking.settings import RankingSettings
from exprism.analysis.stats.splitting import draw_patients

SHARE_KEPT = 0.8
FEWEST_PATIENTS = 5
"""In each group, for subsamples to be drawn."""
TREES_DIVISOR = 5
NETWORKS = 6


@dataclass(frozen=True, eq=False)
class Stability:
    table: pd.DataFrame
    """method, kind, shared, runs."""
    selected: dict[str, Array]
    """By method, the share of subsamples that put each gene in the top list."""


def assess(training: Training, main: Scores, settings: RankingSettings, progress: Progress) -> Stability:
    rng, runs = np.random.default_rng([settings.seed, 1]), settings.subsamples
    rows = [
        (method, "rerun", _shared(*(best_first(half, rng) for half in halves)), 2)
        for method, halves in (("forest", main.forest.halves), ("eps", main.eps.halves))
    ]
    selected = {method: np.full(len(training.rows), np.nan) for method in main.order}
    sides = (training.is_case, ~training.is_case)
    if runs and min(len(np.unique(training.patient[side])) for side in sides) >= FEWEST_PATIENTS:
        orders = []
        for run in range(runs):
            progress(run / runs, f"Ranking again on subsample {run + 1} of {runs}")
            part = training.select(subsample(training.is_case, training.patient, rng))
            smaller = max(settings.trees // TREES_DIVISOR, 100)
            orders.append(score_genes(part, smaller, NETWORKS, int(rng.integers(2**31))).order)
        for method, order in main.order.items():
            tops = np.concatenate([other[method][:TOP] for other in orders])
            selected[method] = np.bincount(tops, minlength=len(training.rows)) / runs
            rows.append((method, "subsample", selected[method][order[:TOP]].sum(), runs))
    table = pd.DataFrame(rows, columns=["method", "kind", "shared", "runs"])
    return Stability(table.astype({"shared": float}).round({"shared": 6}), selected)


def subsample(is_case: Array, patient: Array, rng: np.random.Generator) -> Array:
    """Positions of the samples of four fifths of the patients: cases, controls and those in both alike."""
    kinds = np.isin(patient, patient[is_case]) + 2 * np.isin(patient, patient[~is_case])
    return np.flatnonzero(draw_patients(patient, SHARE_KEPT, rng, strata=kinds))


def _shared(one: Array, other: Array) -> int:
    return len(np.intersect1d(one[:TOP], other[:TOP]))
