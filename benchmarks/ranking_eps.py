"""Extreme pseudo-samples: the time, and how far reruns with disjoint seeds agree."""

from itertools import combinations

import numpy as np
from common import report, run, timed
from ranking_common import MSI, TUMOUR, shared, training_set

from exprism.analysis.ranking.eps import extreme_pseudo_samples

RERUNS = 3


def main() -> None:
    for name, settings in (("tcga_lusc", TUMOUR), ("tcga_luad", TUMOUR), ("colon", MSI)):
        training = training_set(name, settings)
        data = (training.logs(), training.is_case)
        runs = [timed(lambda d=data, seed=seed: extreme_pseudo_samples(*d, seed)) for seed in range(RERUNS)]
        seconds = [taken for _, taken in runs]
        # The very first run also imports torch.
        measured = f"{np.median(seconds):.1f} s, first run {seconds[0]:.1f} s"
        report(f"{name}: {len(training.is_case)} samples", measured, "20 s", max(seconds) <= 20)
        overlaps = [shared(one.weight, other.weight) for (one, _), (other, _) in combinations(runs, 2)]
        report(f"{name}: top 20 shared by each pair of reruns", str(overlaps), "15", min(overlaps) >= 15)


if __name__ == "__main__":
    run(main)
