"""What the ridge caller loses by clipping a large cohort in parts: real cohorts, cut far finer than usual."""

import numpy as np
from common import load, report, run
from outliers_common import auprc, expressed

from exprism.analysis.outliers import OutlierSettings, planting
from exprism.analysis.outliers.callers import fit_caller
from exprism.analysis.outliers.related import recorded_families
from exprism.analysis.outliers.ridge import taming
from exprism.analysis.preprocess.normalisation import size_factors

TOGETHER = {"whole": taming.MOST_TOGETHER, "in eighths": 80}


def main() -> None:
    for name in ("tcga_lusc", "multitissue"):
        cohort, rng = load(name), np.random.default_rng(0)
        counts = expressed(cohort.values)
        at, planted = planting.chosen_cells(counts.shape, rng), np.zeros(counts.shape, bool)
        counts[at], planted[at] = planting.shifted(counts, size_factors(counts), at, 3.0, rng), True
        for how, most in TOGETHER.items():
            taming.MOST_TOGETHER = most
            caller = fit_caller(counts, recorded_families(cohort.samples), OutlierSettings())
            calls, area = caller.calls(), auprc([(counts, planted)], [caller.cells.statistic])
            measured = (
                f"AUPRC {area:.3f}; recall {calls[planted].mean():.3f}; {calls[~planted].sum():,} others"
            )
            report(f"{name}, {how}", measured)


if __name__ == "__main__":
    run(main)
