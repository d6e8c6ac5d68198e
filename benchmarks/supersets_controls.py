"""Supersets on shuffled survival, and with a signal planted in one gene set."""

from dataclasses import replace

import numpy as np
from common import report, run
from supersets_common import fit, tumours

from exprism.analysis.core import Cohort
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.genes.sets import members
from exprism.analysis.supersets import Impact, SupersetResult
from exprism.analysis.supersets.prognosis import ranked_scores
from exprism.analysis.survival import OutcomeSettings, screen, select_patients

RUNS, PLANTINGS = 1000, 8
FOLD, SHARE = 2, 0.3


def shuffled_survival(cohort: Cohort, model: SupersetResult) -> None:
    patients, rng = select_patients(cohort.samples, OutcomeSettings()), np.random.default_rng(RUNS)
    scores = np.vstack([model.scores[model.alive], model.set_scores(model.levels(cohort))])
    ranks, alarms = ranked_scores(scores, patients)[1], 0
    for seed in range(RUNS):
        order = rng.permutation(patients.n)
        shuffled = replace(patients, time=patients.time[order], event=patients.event[order])
        alarms += screen(ranks, shuffled, seed).p_value.min() <= 0.05
    what = f"Any hit among {len(ranks):,} nodes, in {RUNS:,} shuffles"
    report(what, f"{alarms / RUNS:.1%}", "3-7%", 0.03 <= alarms / RUNS <= 0.07)


def planted(cohort: Cohort, model: SupersetResult) -> None:
    """A random set's genes are doubled in a random 30% of the tumours, and a model is trained on that."""
    rng, leads = np.random.default_rng(0), 0
    for position in rng.choice(len(model.wiring.sets), PLANTINGS, replace=False):
        name, raised = model.wiring.sets[position], rng.random(cohort.n_samples) < SHARE
        values = np.array(cohort.values)
        values[np.ix_(cohort.genes["symbol"].isin(members(name)), raised)] *= FOLD
        changed = replace(cohort, values=values)
        trained = fit(changed)
        levels = trained.levels(changed)
        between = Contrast.independent(raised)
        impact = Impact(trained, levels, trained.set_scores(levels), between)
        top = impact.strongest[0]
        rank = impact.sets(top)["set"].tolist().index(name) + 1
        leads += rank == 1
        report(
            f"{name[:46]} ({model.wiring.sizes[position]} genes)",
            f"rank {rank}; superset {impact.effects[top]:+.2f} SD",
        )
    report(
        "The planted set leads the top superset's gsScore",
        f"{leads} of {PLANTINGS}",
        "all",
        leads == PLANTINGS,
    )


def main() -> None:
    cohort = tumours("tcga_lusc")
    model = fit(cohort)
    planted(cohort, model)
    shuffled_survival(cohort, model)


if __name__ == "__main__":
    run(main)
