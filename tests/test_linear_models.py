import numpy as np
import pandas as pd
import pytest

from exprism.analysis.stats.linear_models import model_matrix, variance_prior


@pytest.mark.parametrize("reduced", [True, False])
def test_the_model_matrix_is_pandas_dummies_whatever_the_names(reduced):
    arm, age = pd.Categorical(["b) + (", "a", "c", "a"], ["c", "a", "b) + ("]), np.array([1.5, 2, np.nan, 4])
    matrix = model_matrix({"1 / 0": arm, "age `x`": age, "same": pd.Categorical(list("kkkk"))}, reduced)
    dummies = pd.get_dummies(arm, drop_first=reduced)
    constant = [] if reduced else [("same", "k")]
    assert list(matrix) == [*(("1 / 0", group) for group in dummies), ("age `x`", ""), *constant]
    np.testing.assert_array_equal(matrix, np.c_[dummies, age, np.ones((4, len(constant)))])


def test_the_variance_prior_recovers_the_one_that_variances_were_drawn_from():
    rng, genes = np.random.default_rng(0), 50_000
    variance = 0.3 * 6 / rng.chisquare(6, genes) * rng.chisquare(4, genes) / 4
    prior, df = variance_prior(variance, np.full(genes, 4), np.ones((genes, 1)))
    assert (prior[0], df) == pytest.approx((0.3, 6), rel=0.05)
    assert variance_prior(variance, np.full(genes, 4), np.ones((genes, 1)), most_df=2)[1] == 2
