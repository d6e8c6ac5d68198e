"""ABEILLE: its cost, its scores beside an SVD's, and the published tree on the authors' reconstruction."""

import resource

import numpy as np
from common import report, run, timed
from outliers_common import auprc, cohort, draws, fitted, svd_scores, table

from exprism.analysis.method import silent
from exprism.analysis.outliers import OUTLIERS, OutlierSettings
from exprism.analysis.outliers.abeille.deciding import published_tree
from exprism.analysis.outliers.abeille.divergence import delta_count, divergence_score, regression
from exprism.analysis.outliers.abeille.trees import anomaly_score, isolation_forest


def cost():
    whole = cohort("GTEx example")
    result, seconds = timed(lambda: OUTLIERS.fit(whole, OutlierSettings(method="abeille"), silent))
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    met = seconds <= 120 and gigabytes < 3
    report("Fit, 14,000 × 128, loading torch", f"{seconds:.0f} s, {gigabytes:.2f} GB", "2 min, 3 GB", met)
    report("Its calls per sample, median", f"{result.samples['calls'].median():g}")


def planted():
    for name, n in (("Kremer", 119), ("skin", 100), ("GTEx example", 128)):
        drawn = list(draws(name, n, 400))
        callers = [fitted(counts, method="abeille") for counts, _ in drawn]
        cells = [caller.cells for caller in callers]
        own, svd = auprc(drawn, [c.statistic for c in cells]), auprc(drawn, [svd_scores(k) for k, _ in drawn])
        measured = f"{own:.3f}, {own / svd:.2f} × the SVD's {svd:.3f}"
        report(f"AUPRC, {name}, n = {n}", measured, "0.6 ×", own >= 0.6 * svd)
        anomalies = [
            anomaly_score(isolation_forest(c.divergence, c.delta, 0), c.divergence.ravel(), c.delta.ravel())
            for c in cells
        ]
        others = auprc(drawn, [c.divergence for c in cells]), auprc(drawn, anomalies)
        report("  ordered by |divergence|; by anomaly score", f"{others[0]:.3f}; {others[1]:.3f}")
        called, where = np.array([caller.calls() for caller in callers]), np.array([at for _, at in drawn])
        report("  the tree's recall; precision", f"{called[where].mean():.2f}; {where[called].mean():.2f}")


def published():
    counts, rebuilt = table("GTEx example").to_numpy(float), table("reconstruction").to_numpy(float)
    counts, rebuilt = counts[counts.any(axis=1)], rebuilt[counts.any(axis=1)]
    divergence, delta = divergence_score(counts, rebuilt), delta_count(counts, rebuilt)
    called = published_tree(divergence, delta, regression(divergence, delta))
    measured = f"{called.sum()} calls, {(counts[called] < 10).mean():.0%} on counts below 10"
    report(
        "The published tree on the authors' reconstruction",
        measured,
        "about 970",
        abs(called.sum() - 970) < 20,
    )


def main():
    for part in (cost, published, planted):
        part()


if __name__ == "__main__":
    run(main)
