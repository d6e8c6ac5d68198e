"""CPU seconds of each survival analysis, once its libraries are loaded and compiled."""

import numpy as np
from common import load, report, run, timed

from exprism.analysis.core.strata import shuffles
from exprism.analysis.method import silent
from exprism.analysis.signature import SIGNATURE, SignatureSettings
from exprism.analysis.survival import (
    OutcomeSettings,
    adjust,
    compare_score,
    compare_variable,
    judge_ranking,
    screen,
    select_patients,
)
from exprism.analysis.survival.expression import standardised
from exprism.analysis.survival.held_out import CoxCrossValidation


def main() -> None:
    cohort, rng = load("tcga_lusc"), np.random.default_rng(0)
    samples = cohort.samples
    patients = select_patients(samples, OutcomeSettings())
    rankings = {name: rng.permutation(cohort.n_genes) for name in "ABCD"}
    trial, x = CoxCrossValidation(patients, rng), standardised(cohort, patients, rankings["A"][:20])
    trial.scores(x, [20])
    age = compare_variable(samples, patients, "age")

    shuffled = (x.take(order, axis=1) for order in shuffles(patients.n, 999, rng))
    seconds = timed(lambda: trial.z_of_each(shuffled, range(1, 21), lambda done: None))[1]
    report("20 signatures x 999 permutations", f"{seconds:.1f} s", "10 s", seconds <= 10)
    seconds = timed(lambda: judge_ranking(cohort, patients, rankings))[1]
    report("Four rankings, with 1,000 random signatures of each size", f"{seconds:.1f} s")
    for size in (20, 100):
        settings = SignatureSettings(genes=tuple(cohort.genes["gene"].iloc[rankings["B"][:size]]))
        seconds = timed(lambda settings=settings: SIGNATURE.fit(cohort, settings, silent))[1]
        report(f"A signature of {size} genes, with its percentile", f"{seconds:.1f} s")

    scores = rng.normal(size=(1600, cohort.n_samples))
    quick = {
        "Curves of two groups": lambda: compare_variable(samples, patients, "sex"),
        "Curves of ten stages, some small": lambda: compare_variable(samples, patients, "stage"),
        "A score picked from 15": lambda: compare_score(samples, patients, scores[0], family=scores[:15].T),
        "A score picked from 200": lambda: compare_score(samples, patients, scores[0], family=scores[:200].T),
        "Adjustment for sex and stage": lambda: adjust(samples, age, ["sex", "stage"]),
        "A screen of 1,600 features": lambda: screen(scores, patients),
    }
    for what, work in quick.items():
        report(what, f"{timed(work, 3)[1]:.2f} s")


if __name__ == "__main__":
    run(main)
