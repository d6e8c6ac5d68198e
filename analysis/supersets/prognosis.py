"""The survival screen of supersets and gene sets, as one search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.stats.ranks import average_ranks
from exprism.analysis.supersets.result import SupersetResult, superset_name
from exprism.analysis.survival import Comparison, Patients, screen
from exprism.analysis.survival.comparison import compare
from exprism.analysis.survival.permutation import PERMUTATIONS, PermutationTest
from exprism.analysis.survival.splits import NEITHER, SMALLEST_ARM, cut_offs, sides, sides_of_each

LEVELS = ("superset", "set")


@dataclass(frozen=True, eq=False)
class Prognosis:
    patients: Patients
    table: pd.DataFrame
    """level, position (in that level), name, title, z (positive is worse) and p_value, strongest first."""
    scores: dict[str, Array]
    """By level, its nodes x the cohort's samples."""
    threshold: float

    def curves(self, row: int) -> Comparison:
        """The node's two halves, with the p and the width of interval that allow for the whole search."""
        test = f"A permutation test of the ranked score, corrected for {len(self.table):,} supersets and sets"
        shuffled = PermutationTest(
            self.table["p_value"][row], f"{test} ({PERMUTATIONS} permutations)", self.threshold, True
        )
        node = self.table.loc[row]
        score = self.scores[node["level"]][node["position"], self.patients.positions].astype(float)
        codes = sides(self.patients.stratum_quantiles(score), "median").astype(int)
        return compare(
            self.patients,
            codes,
            ["Low", "High"],
            score=score,
            shuffled=shuffled,
            split="median",
            cut_offs=cut_offs(score, codes),
        )


def ranked_scores(scores: Array, patients: Patients) -> tuple[Array, Array]:
    """Which nodes can be split, and their ranks among the patients, in the columns of the cohort.

    A few extreme scores would otherwise set the threshold for all the nodes.
    """
    among = patients.stratum_quantiles(scores.take(patients.positions, axis=1))
    usable = (sides_of_each(among, "median") != NEITHER).any(axis=1)
    if not usable.any():
        raise Refusal(f"No superset or set splits the patients with {SMALLEST_ARM:.0%} on each side.")
    ranks = np.zeros((usable.sum(), scores.shape[1]), np.float32)
    for ranked, row in zip(ranks, np.flatnonzero(usable), strict=True):
        ranked[patients.positions] = average_ranks(among[row]) + 1
    return usable, ranks


def screen_nodes(model: SupersetResult, set_scores: Array, patients: Patients, seed: int = 0) -> Prognosis:
    patients.require_events("A prognostic screen")
    nodes = pd.DataFrame(
        [(LEVELS[0], i, superset_name(i), model.title(i)) for i in model.alive]
        + [
            (LEVELS[1], i, name, in_words(name, model.settings.sets))
            for i, name in enumerate(model.wiring.sets)
        ],
        columns=["level", "position", "name", "title"],
    )
    usable, ranks = ranked_scores(np.vstack([model.scores[model.alive], set_scores]), patients)
    found = screen(ranks, patients, seed)
    table = nodes[usable].assign(z=found.z, p_value=found.p_value)
    strongest_first = table.iloc[np.argsort(-np.abs(found.z), kind="stable")]
    scores = dict(zip(LEVELS, (model.scores, set_scores), strict=True))
    return Prognosis(patients, strongest_first, scores, found.threshold)
