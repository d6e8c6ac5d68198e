"""The four rankings of one set of training samples, in one shape."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.differential import test_name, two_group_test
from exprism.analysis.method import Progress, silent
from exprism.analysis.ranking.eps import Eps, extreme_pseudo_samples
from exprism.analysis.ranking.forest import Forest, grow_forest
from exprism.analysis.ranking.training import Training

TOP = 20


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays have an entry for each ranked gene."""

    forest: Forest
    eps: Eps
    log2_fold_change: Array
    score: dict[str, Array]
    """By method. Higher is better, and NaN is unranked."""
    error: dict[str, Array]
    order: dict[str, Array]
    """By method, the places of its ranked genes in the other arrays, best first."""


def score_genes(
    training: Training, trees: int, networks: int, seed: int, progress: Progress = silent
) -> Scores:
    is_case = training.is_case
    progress(0, "Testing each gene")
    table = two_group_test(training.cohort, is_case, ~is_case).iloc[training.rows]
    forest = grow_forest(training.values, is_case, training.patient, trees, seed, within(progress, 0.1, 0.6))
    eps = extreme_pseudo_samples(training.logs(), is_case, seed, networks, within(progress, 0.6, 1))

    # A gene whose p-value was withheld for an outlying count has no trustworthy fold change either.
    tested = table[["statistic", "log2_fold_change"]].abs().where(table["p_value"].notna(), axis=0)
    statistic, change = tested.to_numpy(float).T
    test, unknown = test_name(training.cohort.units), np.full(len(table), np.nan)
    score = {"forest": forest.importance, "eps": eps.weight, test: statistic, "fold_change": change}
    change_error = np.divide(change, statistic, out=unknown.copy(), where=statistic > 0)
    rng = np.random.default_rng(seed)
    return Scores(
        forest=forest,
        eps=eps,
        log2_fold_change=table["log2_fold_change"].to_numpy(float),
        score=score,
        error={"forest": forest.error, "eps": eps.error, test: unknown, "fold_change": change_error},
        order={method: best_first(values, rng) for method, values in score.items()},
    )


def best_first(score: Array, rng: np.random.Generator) -> Array:
    """Ties fall at random: in file order they would look like agreement between rankings."""
    shuffled = rng.permutation(np.flatnonzero(~np.isnan(score)))
    return shuffled[np.argsort(-score[shuffled], kind="stable")]


def within(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes this stretch of the whole."""
    return lambda done, step: progress(start + done * (end - start), step)
