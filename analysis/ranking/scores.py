"""The training samples' expression, and its four rankings in one shape."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.differential import test_name, two_group_test
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.expression import complete_logs, preprocessed
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.preprocess.gene_filter import left_out
from exprism.analysis.ranking.eps import Eps, extreme_pseudo_samples
from exprism.analysis.ranking.forest import Forest, grow_forest

TOP = 20
FEWEST_GENES = 50


@dataclass(frozen=True, eq=False)
class Training:
    cohort: Cohort
    """The training samples alone, with every gene."""
    is_case: Array
    patient: Array
    rows: Array
    """The rows of the cohort that are ranked."""
    values: Array
    """Those genes x samples, normalised but on the uploaded scale, with gaps filled."""

    @classmethod
    def of(cls, cohort: Cohort, is_case: Array, patient: Array) -> Self:
        require_reads(cohort)
        rows = _rankable(cohort, is_case)
        factors, logs = preprocessed(cohort).factors, complete_logs(cohort, rows)
        values = (
            logs if cohort.units.logged else np.maximum(np.exp2(logs) - np.float32(factors.pseudocount), 0)
        )
        if cohort.units is Units.COUNTS:
            assert factors.multipliers is not None
            values /= np.exp(np.log(factors.multipliers).mean())
        return cls(cohort, is_case, patient, rows, values)

    def select(self, positions: Array) -> Self:
        return replace(
            self,
            cohort=self.cohort.select(positions),
            is_case=self.is_case[positions],
            patient=self.patient[positions],
            values=self.values[:, positions],
        )

    def logs(self) -> Array:
        return self.values if self.cohort.units.logged else np.log2(np.maximum(self.values, 0) + 1)

    def separates(self) -> Array:
        """Whether one cut in each gene splits the groups perfectly. A gene with gaps cannot be said to."""
        cases, controls = self.values[:, self.is_case], self.values[:, ~self.is_case]
        apart = (cases.min(axis=1) > controls.max(axis=1)) | (cases.max(axis=1) < controls.min(axis=1))
        return np.asarray(apart & ~np.isnan(self.cohort.values[self.rows]).any(axis=1))


def _rankable(cohort: Cohort, is_case: Array) -> Array:
    rows = np.flatnonzero(left_out(cohort, int(min(is_case.sum(), (~is_case).sum()))) == "")
    if len(rows) < FEWEST_GENES:
        raise Refusal(
            f"A ranking needs at least {FEWEST_GENES} genes that are expressed, vary and have a value in "
            f"most samples. These samples have {len(rows):,}."
        )
    return rows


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
    """By forest importance, extreme pseudo-samples, a test and fold change (Wenric and Shemirani 2018)."""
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
