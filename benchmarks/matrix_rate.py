"""How near the two heaviest jobs on tcga_lusc come to the machine's rate for matrix products.

torch counts its own products. Those of numpy are counted from their shapes, below.
"""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from common import load, product_rate, report, run, timed
from ranking_common import TUMOUR, training_set
from sklearn.decomposition import FastICA
from torch.utils.flop_counter import FlopCounterMode

from exprism.analysis.method import silent
from exprism.analysis.ranking import RANKING, eps, scores, stability
from exprism.analysis.ranking import fit as ranking
from exprism.analysis.sweep import ALGORITHMS, Spec, SweepSettings
from exprism.analysis.sweep.algorithms import nmf
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import NETWORKS, REAL, SEEDS, SIZES


def torch_operations(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def model_operations(models: Models, spec: Spec) -> float:
    training, k = models.training(REAL), spec.k
    (n, genes), components = training.values.shape, len(training.axes)
    scoring = 4 * k * genes * models.cohort.n_samples
    if spec.algorithm == "nmf":
        rank = min(3 * k + 10, components) + 1
        return scoring + nmf.ITERATIONS * (4 * k * rank * (genes + n) + 3 * k * k * genes + 7 * k * k * n)
    if spec.algorithm == "ica":
        with patch.object(FastICA, "fit", autospec=True, side_effect=FastICA.fit) as fit:
            models.fit(spec)
        return scoring + 4 * k * k * genes + fit.call_args.args[0].n_iter_ * (4 * k * k * n + 6 * k**3)
    if spec.algorithm in NETWORKS:
        return scoring + torch_operations(lambda: models.fit(spec))
    return scoring


def show(what: str, operations: float, seconds: float, rate: float) -> None:
    report(
        what, f"{seconds:.0f} s, {operations / seconds / 1e9:.1f} GFLOP/s: {operations / seconds / rate:.0%}"
    )


def sweep(rate: float) -> None:
    """One seed of every third size stands for the grid."""
    cohort, settings, totals = load("tcga_lusc"), SweepSettings(), Counter()
    models = Models(cohort, settings, plan(cohort, settings), None)
    for algorithm in ALGORITHMS:
        specs, seeds = (
            [Spec(algorithm, k) for k in SIZES["full"][::3]],
            1 if algorithm == "pca" else SEEDS["full"],
        )
        operations = sum(model_operations(models, spec) for spec in specs)
        seconds = timed(lambda specs=specs: [models.fit(spec) for spec in specs])[1]
        show(f"Sweep: {ALGORITHMS[algorithm]}", operations, seconds, rate)
        totals.update(operations=seeds * operations, seconds=seeds * seconds)
    show("Sweep: all, with five seeds", totals["operations"], totals["seconds"], rate)


def rank(rate: float) -> None:
    spent = Counter()

    def clocked(module: Any, name: str) -> Any:
        work = getattr(module, name)

        def clocking(*args: Any, **kwargs: Any) -> Any:
            result, seconds = timed(lambda: work(*args, **kwargs))
            spent[name] += seconds
            return result

        return patch.object(module, name, clocking)

    with (
        clocked(scores, "two_group_test"),
        clocked(scores, "grow_forest"),
        clocked(scores, "extreme_pseudo_samples"),
        clocked(ranking, "judge_ranking"),
    ):
        whole = timed(lambda: RANKING.fit(load("tcga_lusc"), TUMOUR, silent))[1]
    for name, seconds in spent.items():
        report(f"Ranking: {name}", f"{seconds:.0f} s: {seconds / whole:.0%} of its time")
    training = training_set("tcga_lusc", TUMOUR)
    of_two = torch_operations(lambda: eps.extreme_pseudo_samples(training.logs(), training.is_case, 0, 2))
    networks = eps.NETWORKS + stability.SHARE_KEPT * TUMOUR.subsamples * stability.NETWORKS
    show("Ranking: all, counting its networks' products", networks * of_two / 2, whole, rate)


def main() -> None:
    warnings.simplefilter("ignore")
    report("A product of 3,000 × 3,000 in single precision", f"{(rate := product_rate()) / 1e9:.0f} GFLOP/s")
    sweep(rate)
    rank(rate)


if __name__ == "__main__":
    run(main)
