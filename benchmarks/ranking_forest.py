"""The forest against R's ranger: speed, and agreement where the top genes are not all tied."""

import tempfile
from itertools import combinations, product
from pathlib import Path

import numpy as np
from common import report, run, run_r, timed
from ranking_common import HARD, TUMOUR, shared, training_set

from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.ranking.forest import grow_forest, out_of_bag
from exprism.analysis.ranking.scores import Training

TREES = 10_000
RANGER = """
arguments <- commandArgs(TRUE)
y <- factor(scan("labels", quiet = TRUE))
x <- matrix(readBin("values", "double", file.size("values") / 8), length(y))
colnames(x) <- paste0("g", seq_len(ncol(x)))
loadNamespace("ranger") -> ranger
# ranger's seeds 1 and 2 share half their trees, which flatters its agreement with itself.
# Large primes share none.
for (seed in head(c(100003, 100019, 100043, 100049), as.integer(arguments[2]))) {
  time <- system.time(forest <- ranger$ranger(
    x = x, y = y, num.trees = as.integer(arguments[1]), importance = "permutation",
    write.forest = FALSE, num.threads = 1, seed = seed, verbose = FALSE))
  cat(time[[1]] + time[[2]], forest$prediction.error, forest$variable.importance, "\\n")
}
"""


def ranger(training: Training, seeds: int) -> tuple[Array, Array, Array]:
    """For each seed: CPU seconds, out-of-bag error, and importances."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training.values.astype(np.float64).tofile(folder / "values")
        np.savetxt(folder / "labels", training.is_case, "%d")
        rows = np.loadtxt(run_r(RANGER, folder, TREES, seeds).splitlines(), ndmin=2)
    return rows[:, 0], rows[:, 1], rows[:, 2:]


def error_of(training: Training, seed: int) -> float:
    return out_of_bag(training.values, Contrast.independent(training.is_case), seed)[0]


def compare(name: str, training: Training, seeds: int, judge_overlap: bool) -> None:
    # ranger draws samples, not patients, so this forest does too.
    data = (training.values, training.is_case, np.arange(len(training.is_case)))
    grow_forest(*data, 100, 0)
    forests, seconds = zip(
        *(timed(lambda seed=seed: grow_forest(*data, TREES, seed)) for seed in range(seeds)), strict=True
    )
    their_seconds, their_errors, theirs = ranger(training, seeds)
    ours = [forest.importance for forest in forests]

    print(f"\n{name}: {training.values.shape[0]:,} genes x {training.values.shape[1]} samples, {seeds} seeds")
    own, other = np.median(seconds), np.median(their_seconds)
    speed = f"{own:.2f} s, ranger {other:.1f} s: {other / own:.1f} times"
    report(f"{TREES:,} trees with importance", speed, "5 times", other / own >= 5)
    errors = np.mean([error_of(training, seed) for seed in range(seeds)])
    report("Out-of-bag error", f"{errors:.3f}, ranger {their_errors.mean():.3f}")
    report("Sum of importances", f"{np.sum(ours) / seeds:.4f}, ranger {theirs.sum() / seeds:.4f}")
    pairs = {
        "ranger's seeds": list(combinations(theirs, 2)),
        "ours and ranger's": list(product(ours, theirs)),
    }
    full, full_seconds = timed(lambda: grow_forest(*data, 10 * TREES, seeds))
    report(f"{10 * TREES:,} trees", f"{full_seconds:.1f} s")
    pairs[f"{10 * TREES:,} trees of ours and ranger's"] = list(product([full.importance], theirs))
    bar = np.mean([shared(*pair) for pair in pairs["ranger's seeds"]])
    for between, these in pairs.items():
        overlaps = [shared(*pair) for pair in these]
        r = np.mean([np.corrcoef(*pair)[0, 1] for pair in these])
        measured = f"{np.mean(overlaps):.1f} ({min(overlaps)} to {max(overlaps)}), r = {r:.3f}"
        target = f"{bar:.1f}" if judge_overlap and "ours" in between else ""
        report(f"Top 20 shared between {between}", measured, target, np.mean(overlaps) >= bar)


def main() -> None:
    compare("tcga_lusc, tumour against normal", training_set("tcga_lusc", TUMOUR), 3, judge_overlap=False)
    compare("tcga_gbm, Classical against Neural", training_set("tcga_gbm", HARD), 4, judge_overlap=True)


if __name__ == "__main__":
    run(main)
