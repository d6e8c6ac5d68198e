"""The full grid on tcga_lusc's real data, beside scikit-learn and the published networks.

The peers would take hours, so each is timed at four sizes, and the other sizes are interpolated.
"""

import warnings
from functools import partial

import numpy as np
from common import load, report, run, timed
from sweep_peers import baseline

from exprism.analysis.sweep import ALGORITHMS, Spec, SweepSettings
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import REAL, SEEDS, SIZES, grid

TIMED_SIZES = (2, 10, 50, 200)


def main() -> None:
    import torch

    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    cohort, settings = load("tcga_lusc"), SweepSettings()
    design, ours = timed(lambda: plan(cohort, settings))
    models, errors, theirs = Models(cohort, settings, design, None), {}, 0.0
    for spec in grid("full", 200):
        if spec.data == REAL:
            model, seconds = timed(partial(models.fit, spec))
            errors[spec], ours = model.mse, ours + seconds
    for algorithm in ALGORITHMS:
        seconds, their_errors = np.transpose([baseline(models, algorithm, k) for k in TIMED_SIZES])
        worst = max(
            errors[Spec(algorithm, k)] / error for k, error in zip(TIMED_SIZES, their_errors, strict=True)
        )
        report(
            f"Held-out error over the peer's, {algorithm}: at worst", f"{worst:.3f}", "1.01", worst <= 1.01
        )
        # On log scales: a straight line would overstate a cost that grows faster than k.
        each = np.exp(np.interp(np.log(SIZES["full"]), np.log(TIMED_SIZES), np.log(seconds)))
        theirs += SEEDS["full"] * each.sum()
    measured = f"{ours:.0f} s against {theirs:.0f} s: {theirs / ours:.1f} times"
    report("The real-data grid", measured, "40 times", theirs >= 40 * ours)


if __name__ == "__main__":
    run(main)
