"""Do the nodes that go with survival in 60% of the patients do so again in the other 40%?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import special

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.strata import shuffles
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Inapplicable
from exprism.analysis.method import FollowUp, Progress, Result, silent
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.stats.splitting import draw_patients
from exprism.analysis.supersets.fit import FEWEST_STOPPING, STOPPING_SHARE
from exprism.analysis.supersets.prognosis import LEVELS
from exprism.analysis.supersets.result import SupersetResult
from exprism.analysis.survival import (
    OutcomeSettings,
    Patients,
    outcome_variables,
    permutation,
    select_patients,
)
from exprism.analysis.survival.splits import HIGH, sides_of_each
from exprism.analysis.util.compiling import tells_of_compiling
from exprism.analysis.util.wording import counted

TRAINING_SHARE = 0.6
FEWEST_PATIENTS, FEWEST_EVENTS = 50, 25
SHUFFLES = 199


class ReproducibilitySettings(OutcomeSettings):
    splits: int = Field(
        default=5,
        ge=1,
        le=20,
        title="Splits",
        description="Each trains a model. A single split is very noisy.",
    )


@dataclass(frozen=True, eq=False)
class Reproducibility(Result):
    patients: Patients
    table: pd.DataFrame
    """split, level, nodes, training_hits, test_hits, shared, jaccard, chance_jaccard, p_value, published_p.

    chance_jaccard and p_value come from shuffling survival in the 40%. published_p is Chen et al.'s z-test.
    """

    def means(self, column: str) -> dict[str, float]:
        return self.table.groupby("level", sort=False)[column].mean().to_dict()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"reproducibility": self.table}

    def summary(self) -> dict[str, Any]:
        return {column: self.means(column) for column in ("jaccard", "chance_jaccard")}

    def methods_paragraph(self) -> str:
        return (
            f"In each of {counted(self.table['split'].nunique(), 'random split')} of {self.patients.n:,} "
            f"patients, a model was trained on {TRAINING_SHARE:.0%}. Each superset and gene set was split "
            f"at its median and tested against {self.patients.title.lower()} by log-rank, there and in the "
            f"other patients. We give the Jaccard index of those with p < {LEVEL}, counting as shared only "
            f"those with the same direction, beside its mean over {SHUFFLES} permutations of the other "
            f"patients' survival. {self.patients.selection}"
        ).strip()


def hits(scores: Array, patients: Patients, shuffled: int, rng: np.random.Generator) -> Array:
    """Each node's direction where its median split is significant, else 0. Further rows are of shuffles."""
    risk = patients.risk_sets()
    high = sides_of_each(patients.stratum_quantiles(scores), "median")[:, risk.order] == HIGH
    orders = np.vstack([np.arange(patients.n), shuffles(patients.n, shuffled, rng, risk.strata)])
    z = np.array([risk.log_rank_z(high[:, order]) for order in orders])
    return np.sign(z) * (np.abs(z) > permutation.ORDINARY_CRITICAL)


def agreement(first: Array, second: Array) -> dict[str, float]:
    """Jaccard's index of two sets of `hits`. `second` has a row for the real outcomes, then the shuffles."""
    shared = (first * second > 0).sum(axis=1)
    jaccard = shared / np.maximum(((first != 0) | (second != 0)).sum(axis=1), 1)
    return {
        "nodes": len(first),
        "training_hits": np.count_nonzero(first),
        "test_hits": np.count_nonzero(second[0]),
        "shared": shared[0],
        "jaccard": jaccard[0],
        "chance_jaccard": jaccard[1:].mean(),
        "p_value": float(permutation_p(jaccard[0], jaccard[1:])),
    }


def published_p(shared: Array, tried: Array) -> float:
    """The one-sided two-proportion z-test. It takes nodes to be independent, which they are far from."""
    if not tried.all() or shared.sum() in (0, tried.sum()):
        return np.nan
    pooled, (supersets, sets) = shared.sum() / tried.sum(), shared / tried
    return float(special.ndtr((sets - supersets) / np.sqrt(pooled * (1 - pooled) * (1 / tried).sum())))


def check_patients(patients: Patients) -> None:
    if patients.n < FEWEST_PATIENTS or patients.events < FEWEST_EVENTS:
        raise Inapplicable(
            f"To test both parts of a split takes {FEWEST_PATIENTS} patients and {FEWEST_EVENTS} events. "
            f"There are {patients.n:,} and {patients.events:,}."
        )


@tells_of_compiling
def reproduce(
    model: SupersetResult, cohort: Cohort, settings: ReproducibilitySettings, progress: Progress = silent
) -> Reproducibility:
    from exprism.analysis.supersets.autoencoder.training import train

    patients = select_patients(cohort.samples, settings)
    check_patients(patients)
    levels, rng = model.levels(cohort)[:, patients.positions], np.random.default_rng(settings.seed)
    parts = []
    for split in range(settings.splits):
        progress(split / settings.splits, f"Split {split + 1} of {settings.splits}")
        seen = draw_patients(patients.positions, TRAINING_SHARE, rng, strata=~patients.event)
        mixed = rng.permutation(np.flatnonzero(seen))
        n_stopping = max(round(STOPPING_SHARE * seen.sum()), FEWEST_STOPPING)
        reseeded = model.settings.model_copy(
            update={"seed": model.settings.seed + split, "preset": model.preset}
        )
        encoder = train(model.wiring, levels, mixed[n_stopping:], mixed[:n_stopping], reseeded).encoder
        set_scores = encoder.set_scores(model.wiring, levels)
        trained = patients.where(seen, "in the other part")
        others = patients.where(~seen, "in the other part")
        rows = []
        for level, scores in zip(LEVELS, (encoder.superset_scores(set_scores), set_scores), strict=True):
            first = hits(scores[:, seen], trained, 0, rng)
            second = hits(scores[:, ~seen], others, SHUFFLES, rng)
            rows.append({"split": split + 1, "level": level, **agreement(first[0], second)})
        part = pd.DataFrame(rows)
        parts.append(part.assign(published_p=published_p(*part[["shared", "training_hits"]].to_numpy().T)))
    return Reproducibility(patients, pd.concat(parts, ignore_index=True))


REPRODUCIBILITY = FollowUp(
    "superset-splits",
    "Reproducibility of supersets",
    2,
    ReproducibilitySettings,
    Reproducibility,
    reproduce,
    outcome_variables,
)
