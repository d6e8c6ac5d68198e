import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.variables import derived_name
from exprism.analysis.stats.association import association, association_table

N = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_groups_against_a_measurement_is_kruskal_wallis(rng):
    groups = pd.Series(rng.choice(["a", "b", "c"], N))
    values = pd.Series((rng.normal(size=N) + 1.0 * (groups == "a")).round(1))
    values[:10] = np.nan
    expected = stats.kruskal(*(part.dropna() for _, part in values.groupby(groups)))
    found = association(groups, values)
    assert (found.p_value, found.samples) == (pytest.approx(expected.pvalue), N - 10)
    assert found.strength == pytest.approx((expected.statistic - 2) / (N - 10 - 3))


def test_two_measurements_give_spearmans_r(rng):
    x = pd.Series(rng.normal(size=N))
    y = np.exp(x + rng.normal(size=N))
    r2 = stats.spearmanr(x, y).statistic ** 2
    assert association(x, y).strength == pytest.approx(1 - (1 - r2) * (N - 1) / (N - 2))


def test_two_groupings_give_the_chi_square_test(rng):
    first = pd.Series(rng.choice(["a", "b", "c"], N))
    second = first.where(rng.random(N) < 0.2, rng.choice(["a", "b", "c"], N))
    statistic = stats.chi2_contingency(pd.crosstab(first, second)).statistic
    assert association(first, second).p_value == pytest.approx(stats.chi2.sf(statistic * (N - 1) / N, 4))
    assert association(first, first).strength == pytest.approx(1)


def test_a_sparse_table_agrees_with_fishers_exact_test():
    first, second = pd.Series(list("aaaabbbb")), pd.Series(list("xxxxyyyy"))
    assert association(first, second).p_value == pytest.approx(
        stats.fisher_exact([[4, 0], [0, 4]]).pvalue, abs=0.012
    )


def test_many_shuffled_groups_gain_nothing(rng):
    found = [
        association(pd.Series(rng.integers(0, 30, N).astype(str)), pd.Series(rng.normal(size=N)))
        for _ in range(200)
    ]
    assert np.mean([each.strength for each in found]) < 0.03
    assert np.mean([each.p_value < 0.05 for each in found]) < 0.08


def test_a_pair_that_cannot_be_judged_takes_no_part_in_the_fdr(rng):
    x, constant = pd.Series(rng.normal(size=N), name="x"), pd.Series(["a"] * N, name="constant")
    table = association_table([(constant, x), (x + rng.normal(size=N) * 9, x)])
    assert np.isnan(table["fdr"][0])
    assert table["fdr"][1] == table["p_value"][1]


def test_a_patients_replicates_count_once():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(20), 3)
    group, person = (
        pd.Series(np.where(patients < 10, "a", "b"), name="group"),
        pd.Series(patients.astype(str), name="patient"),
    )
    scores = [
        pd.Series(rng.normal(size=20)[patients] + rng.normal(0, 0.1, 60), name=derived_name(f"PC{i}"))
        for i in range(200)
    ]
    pairs = [(group, score) for score in scores]
    assert (association_table(pairs)["p_value"] < 0.05).mean() > 0.15
    known = association_table(pairs, patients)
    assert (known["p_value"] < 0.05).mean() < 0.09 and (known["samples"] == 20).all()
    assert association_table([(person, scores[0])], patients)["strength"][0] > 0.9
