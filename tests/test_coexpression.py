import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core import Cohort, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.overview.coexpression import Design, correlated_genes, correlations
from exprism.dashboard.figures.draw import Room
from exprism.dashboard.figures.gene_pairs import gene_pair
from exprism.dashboard.figures.grouping import Grouping


def table(n, **variables):
    return pd.DataFrame(variables, [f"S{i}" for i in range(n)])


def correlated(x, y, ranked=False, **variables):
    return correlations(x, y[None], Design.of(table(len(x), **variables), np.arange(len(x))), ranked).iloc[0]


def test_r_its_interval_and_p_are_scipys_over_the_samples_that_have_both():
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    y = (x + noise).round(1)
    ours, theirs = correlated(x, y, ranked=True), stats.spearmanr(x, y)
    assert (ours["r"], ours["p_value"]) == pytest.approx(tuple(theirs))
    x[0] = y[1] = np.nan
    ours, theirs = correlated(x, y), stats.pearsonr(x[2:], y[2:])
    expected = [*theirs, *theirs.confidence_interval(), 28]
    assert list(ours[["r", "p_value", "ci_lower", "ci_upper", "n"]]) == pytest.approx(expected)


def test_copies_of_a_patients_sample_change_nothing():
    x, y = np.random.default_rng(1).normal(size=(2, 12))
    again = np.r_[:12, 0, 0, 0, 1]
    copied = correlated(x[again], y[again], patient=[f"P{i}" for i in again])
    assert list(copied) == pytest.approx(list(correlated(x, y)))


def test_the_adjusted_p_is_that_of_the_slope_beside_the_batch():
    batch = np.arange(40) % 3
    x, y = np.random.default_rng(2).normal(size=(2, 40)) + batch
    design = np.c_[x, np.eye(3)[batch]]
    (slope, *_), (residual,), *_ = np.linalg.lstsq(design, y, rcond=None)
    t = slope / np.sqrt(residual / 36 * np.linalg.inv(design.T @ design)[0, 0])
    assert correlated(x, y, batch=[f"b{i}" for i in batch])["p_value"] == pytest.approx(
        2 * stats.t.sf(abs(t), 36)
    )


@pytest.mark.parametrize(
    ("variable", "levels", "said"),
    [
        ("batch", "b1 b2", "mostly from differences in batch"),
        ("tissue", "normal tumour", "mostly from differences in tissue type"),
        ("arm", "a b", "Within the groups of arm"),
    ],
)
def test_a_correlation_that_only_a_shift_makes_is_called_that(variable, levels, said):
    logs, side = np.random.default_rng(3).normal(8, 1, (200, 80)), np.arange(80) % 2
    logs[2] = 8 + 0.6 * (logs[0] - 8) + 0.8 * (logs[2] - 8)
    logs[:2] += 6 * side
    samples = table(80, **{variable: np.array(levels.split())[side]})
    cohort = Cohort(logs, annotate([f"G{i}" for i in range(200)]), samples, Units.LOG)
    caption = gene_pair(cohort, np.array([0, 1]), Grouping.of(cohort, variable), False, Room()).caption
    assert said in caption and "comes mostly from" in caption
    assert correlated_genes(cohort, 0)[0].index[0] == (1 if variable == "arm" else 2)
    with pytest.raises(Refusal, match="at least 4 patients"):
        correlated_genes(cohort.select(range(3)), 0)
