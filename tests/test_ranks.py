import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score

from exprism.analysis.stats.ranks import auroc, auroc_test, average_ranks, pooled_strata, rank_sum_p


def test_ranks_and_areas_with_ties_are_scipys_and_scikit_learns():
    values, is_case = np.random.default_rng(0).integers(6, size=(5, 30)), np.arange(30) % 3 == 0
    assert_allclose(average_ranks(values) + 1, stats.rankdata(values, axis=1))
    assert_allclose(auroc(values, is_case), [roc_auc_score(is_case, row) for row in values])
    first = np.arange(30) < 15
    halves = [roc_auc_score(is_case[own], values[0, own]) for own in (first, ~first)]
    assert auroc(values[0], is_case, first.astype(int)) == pytest.approx(np.mean(halves))


def test_the_rank_sum_test_of_pairs_is_the_sign_test():
    values = np.random.default_rng(0).normal(np.repeat([0.6, 0], 60), size=(4, 120))
    wins = (values[:, :60] > values[:, 60:]).sum(axis=1)
    expected = stats.norm.sf((wins - 30.5) / np.sqrt(15))
    assert_allclose(rank_sum_p(values, np.arange(120) < 60, np.arange(120) % 60), expected)


@pytest.mark.parametrize(("cases", "controls", "shift"), [(4, 8, 0), (10, 30, 1), (20, 20, 2.5)])
def test_the_interval_of_an_auroc_covers_it(cases, controls, shift):
    is_case = np.arange(cases + controls) < cases
    areas = auroc(np.random.default_rng(0).normal(shift * is_case, size=(1000, len(is_case))), is_case)
    lower, upper, p_value = np.array([auroc_test(area, is_case, 0 * is_case) for area in areas]).T
    true = stats.norm.cdf(shift / np.sqrt(2))
    assert 0.93 <= ((lower <= true) & (true <= upper)).mean() <= 0.995
    assert ((p_value < 0.05) == (lower > 0.5)).all()


def test_strata_are_pooled_into_a_curve_of_their_own_area_and_error_rate():
    rng, strata = np.random.default_rng(0), np.repeat([0, 1], 80)
    is_case = np.isin(np.arange(160), [*range(64), *range(144, 160)])
    scores = rng.normal(is_case - 3 * strata)
    placed, weights = pooled_strata(scores, is_case, strata)
    assert roc_auc_score(is_case, placed, sample_weight=weights) == pytest.approx(
        auroc(scores, is_case, strata), abs=0.01
    )
    null = auroc(rng.normal(-3 * strata, size=(1000, 160)), is_case, strata)
    assert 0.015 < np.mean([auroc_test(area, is_case, strata)[2] < 0.05 for area in null]) < 0.04
