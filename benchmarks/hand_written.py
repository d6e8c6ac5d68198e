"""The routines that are kept hand-written, beside the libraries that they stand in for, on tcga_lusc."""

import warnings
from unittest.mock import patch

import numpy as np
from common import fit, load, report, run, timed
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from exprism.analysis.sweep import SweepSettings, elastic_net
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.prediction import PENALTIES


def elastic_nets() -> None:
    """One path of penalties on the raw genes, of which Predict it fits 24."""
    cohort = load("tcga_lusc")
    genes = plan(cohort, SweepSettings()).scaled_cohort(cohort)
    genes, is_case = (
        (genes - genes.mean(axis=0)) / genes.std(axis=0),
        (cohort.samples["sex"] == "male").values,
    )

    def loss(weights: np.ndarray, intercept: float) -> float:
        logits, (strength, ratio) = genes @ weights + intercept, PENALTIES[-1]
        penalty = ratio * np.abs(weights).sum() + (1 - ratio) * weights @ weights / 2
        return np.mean(np.logaddexp(0, logits) - is_case * logits) + strength * penalty

    def saga() -> tuple[np.ndarray, float]:
        model = LogisticRegression(solver="saga", tol=1e-3, warm_start=True, random_state=0)
        for strength, ratio in PENALTIES:
            model.set_params(C=1 / (len(genes) * strength), l1_ratio=ratio).fit(genes, is_case)
        return model.coef_[0], model.intercept_[0]

    by_gene = np.ascontiguousarray(genes.T)
    ours, seconds = timed(lambda: list(elastic_net.path(by_gene, is_case, PENALTIES))[-1], 3)
    report("Elastic net, {1:,} genes × {0}".format(*genes.shape), f"{seconds:.3f} s, loss {loss(*ours):.4f}")
    theirs, seconds = timed(saga)
    report(
        "  scikit-learn's saga, at most 100 passes a penalty", f"{seconds:.1f} s, loss {loss(*theirs):.4f}"
    )


def ranks() -> None:
    cohort = load("tcga_lusc")
    report("SOM fit", f"{timed(lambda: fit(cohort), 3)[1]:.2f} s")
    with patch("exprism.analysis.preprocess.normalisation.average_ranks", lambda each: rankdata(each) - 1):
        report("  with SciPy's rankdata", f"{timed(lambda: fit(cohort), 3)[1]:.2f} s")


def main() -> None:
    warnings.simplefilter("ignore")
    elastic_nets()
    ranks()


if __name__ == "__main__":
    run(main)
