"""How often random genes are called prognostic when survival is shuffled, and on what test."""

from dataclasses import replace

import numpy as np
from common import load, report, run

from exprism.analysis.core.strata import shuffles
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL, permutation_p
from exprism.analysis.survival import OutcomeSettings, select_patients
from exprism.analysis.survival.expression import gene_flags, random_signatures
from exprism.analysis.survival.held_out import CoxCrossValidation

SIZES = (1, 5, 10, 20)
PERMUTATIONS = 39
"""A p of 0.05 or less is then a rank of 2 or better among 40, which is exactly 5%."""


def main() -> None:
    cohort, rng = load("tcga_lusc"), np.random.default_rng(0)
    real = select_patients(cohort.samples, OutcomeSettings())
    honest, ordinary, published = [], [], []
    for x in random_signatures(cohort, real, gene_flags(cohort, real)[1], max(SIZES), rng):
        order = rng.permutation(real.n)
        trial = CoxCrossValidation(replace(real, time=real.time[order], event=real.event[order]), rng)
        z = trial.z(trial.scores(x, SIZES))
        shuffled = (x.take(order, axis=1) for order in shuffles(real.n, PERMUTATIONS, rng))
        null = trial.z_of_each(shuffled, SIZES, lambda done: None)
        honest.append([permutation_p(z[i], null[:, i]) <= 0.05 for i in range(len(SIZES))])
        ordinary.append(np.abs(z) > ORDINARY_CRITICAL)
        published.append(trial.published_p(x, SIZES) <= 0.05)

    report("Patients, deaths, shuffles", f"{real.n}, {real.events}, {len(honest)}")
    for size, rate in zip(SIZES, np.mean(honest, axis=0), strict=True):
        report(f"Held out, permutation p, size {size}", f"{rate:.1%}", "3-7%", 0.03 <= rate <= 0.07)
    for what, calls in (("Held out, ordinary log-rank p", ordinary), ("Published procedure", published)):
        report(f"{what}, sizes {SIZES}", " / ".join(f"{rate:.1%}" for rate in np.mean(calls, axis=0)))


if __name__ == "__main__":
    run(main)
