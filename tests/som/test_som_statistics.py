import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.preprocess.normalisation import mean_quantiles, quantile_normalised
from exprism.analysis.som import difference_portrait, group_portraits, portrait_correlations, silhouettes
from exprism.analysis.som.variation import Variation
from exprism.analysis.stats import pca


def difference(portraits, in_a, in_b, **variables):
    samples = pd.DataFrame(variables, range(len(in_a))).astype(str)
    return difference_portrait(portraits, Contrast.of(samples, in_a, in_b))


def test_quantile_normalisation_with_ties_matches_limma():
    # limma 3.54.1: normalizeQuantiles(matrix(c(0,0,0,3,5,9, 1,2,2,2,8,7, 4,0,0,6,6,1), 6), ties = TRUE)
    values = np.array([[0, 0, 0, 3, 5, 9], [1, 2, 2, 2, 8, 7], [4, 0, 0, 6, 6, 1]], float)
    limma = [
        [0.6666667, 0.6666667, 0.6666667, 3, 6, 7.6666667],
        [0.3333333, 1, 1, 1, 7.6666667, 6],
        [3, 0.5, 0.5, 6.8333333, 6.8333333, 1],
    ]
    quantiles = mean_quantiles(values.T)
    np.testing.assert_allclose(quantile_normalised(values.T, lambda _: quantiles).T, limma, rtol=1e-6)


def low_rank(n_genes, n_samples):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_genes, 4)) * [4, 3, 2, 1] @ rng.normal(size=(4, n_samples))
    values += rng.normal(size=values.shape)
    return (values - values.mean(axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("most_exact", [1500, 100, 20], ids=["exact", "few genes", "sketched"])
def test_principal_components_match_the_full_svd(most_exact, monkeypatch):
    monkeypatch.setattr(pca, "MOST_EXACT", most_exact)
    values = low_rank(90, 120)
    u, singular, vt = pca.principal_components(values, 4, seed=0)
    full = np.linalg.svd(values, full_matrices=False)
    np.testing.assert_allclose(singular, full.S[:4], rtol=1e-4)
    np.testing.assert_allclose(u * singular @ vt, full.U[:, :4] * full.S[:4] @ full.Vh[:4], atol=2e-3)
    assert (vt.max(axis=1) > -vt.min(axis=1)).all()


def test_principal_components_stop_at_the_rank():
    assert len(pca.principal_components(np.tile(low_rank(50, 3), 4), 10, seed=0)[1]) == 2


def test_held_out_fit_matches_a_pca_refitted_in_each_fold():
    from sklearn.decomposition import PCA

    values = low_rank(200, 30)
    samples = values.T[np.random.default_rng(0).permutation(30)].astype(float)
    residuals, extremities = np.zeros_like(samples), np.zeros(30)
    for fold in range(10):
        held = np.arange(30) % 10 == fold
        model = PCA(10, whiten=True, svd_solver="full").fit(samples[~held])
        scores = model.transform(samples[held])
        residuals[held], extremities[held] = (
            samples[held] - model.inverse_transform(scores),
            (scores**2).mean(1),
        )
    variation = Variation.fit(values, seed=0)
    np.testing.assert_allclose(variation.noise, (residuals**2).mean(axis=0), rtol=1e-3)
    np.testing.assert_allclose(variation.extremities, extremities, rtol=1e-3)


@pytest.mark.parametrize("n_b", [4, 6])
def test_corrected_p_values_match_scipys_exact_permutations(n_b):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(12, 4)) + np.arange(12)[:, None] / 3, rng.normal(size=(12, n_b))
    both = np.hstack([a, b])

    def sizes(first, second):
        return np.abs(stats.ttest_ind(both[:, first], both[:, second], axis=1, equal_var=False).statistic)

    labels = np.arange(4), np.arange(4, 4 + n_b)
    null = stats.permutation_test(labels, lambda x, y: sizes(x, y).max(), vectorized=False).null_distribution
    first = np.arange(4 + n_b) < 4
    np.testing.assert_allclose(
        difference(both, first, ~first).p_value, [(null >= t - 1e-9).mean() for t in sizes(*labels)]
    )


def test_paired_p_values_match_scipys_exact_swaps():
    rng = np.random.default_rng(0)
    a = rng.normal(size=(12, 8))
    b = a + rng.normal(0, 0.3, a.shape) + np.arange(12)[:, None] / 20
    both = np.hstack([a, b])
    within = both - np.tile((a + b) / 2, 2)

    def sizes(first, second):
        return np.abs(stats.ttest_ind(within[:, first], within[:, second], axis=1, equal_var=False).statistic)

    labels = np.arange(8), np.arange(8, 16)
    null = stats.permutation_test(
        labels, lambda x, y: sizes(x, y).max(), permutation_type="samples", vectorized=False
    ).null_distribution
    order = rng.permutation(16)
    found = difference(both[:, order], order < 8, order >= 8, patient=order % 8)
    np.testing.assert_allclose(found.p_value, [(null >= t - 1e-9).mean() for t in sizes(*labels)])
    assert found.p_value.min() < 0.05 < difference(both[:, order], order < 8, order >= 8).p_value.min()


@pytest.mark.slow
def test_replicates_and_a_few_pairs_raise_no_false_alarms():
    rng = np.random.default_rng(0)
    patients = np.r_[np.repeat(np.arange(10), 3), np.repeat(np.arange(6, 16), 3)]
    in_a, alarms = np.arange(60) < 30, []
    for _ in range(200):
        portraits = rng.normal(size=(20, 16))[:, patients] + rng.normal(0, 0.3, (20, 60))
        known, unknown = (
            difference(portraits, in_a, ~in_a, patient=patients),
            difference(portraits, in_a, ~in_a),
        )
        alarms.append([known.p_value.min() <= 0.05, unknown.p_value.min() <= 0.05])
    assert 0.01 <= np.mean(alarms, axis=0)[0] <= 0.09 and np.mean(alarms, axis=0)[1] > 0.2


def test_a_batch_that_goes_with_the_groups_is_no_difference():
    rng, in_a = np.random.default_rng(0), np.arange(60) < 30
    batch, alarms = np.where(in_a, np.arange(60) % 5 > 0, np.arange(60) % 5 == 0), []
    for _ in range(100):
        portraits = rng.normal(size=(20, 60)) + 2 * batch
        known, unknown = difference(portraits, in_a, ~in_a, batch=batch), difference(portraits, in_a, ~in_a)
        alarms.append([known.p_value.min() <= 0.05, unknown.p_value.min() <= 0.05])
    assert np.mean(alarms, axis=0)[0] <= 0.1 and np.mean(alarms, axis=0)[1] == 1
    slopes = np.linalg.lstsq(np.c_[in_a, batch, np.ones(60)], portraits.T, rcond=None)[0]
    np.testing.assert_allclose(known.difference, slopes[0])


def test_difference_finds_the_planted_module_and_nothing_under_shuffled_labels(som, reference):
    group = reference.samples["group"].to_numpy()
    found = difference(som.metagenes, group == "a", group == "b")
    module = som.genes["node"][som.genes["gene"].isin([f"g{row}" for row in range(100)])]
    assert np.mean((found.p_value[module] < 0.05) & (found.difference[module] > 0)) > 0.95

    shuffles = [np.random.default_rng(seed).permutation(group) for seed in range(100)]
    alarms = [difference(som.metagenes, g == "a", g == "b").p_value.min() <= 0.05 for g in shuffles]
    assert sum(alarms) <= 10


@pytest.mark.parametrize(("n_a", "n_b"), [(1, 30), (3, 3), (2, 4)])
def test_groups_too_small_to_test_get_a_difference_but_no_p_value(som, n_a, n_b):
    found = difference(som.metagenes, np.arange(60) < n_a, np.arange(60) >= 60 - n_b)
    assert np.isnan(found.p_value).all()
    assert np.isfinite(found.difference).all()


def test_replicates_do_not_hold_a_random_group_together():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    portraits = rng.normal(size=(400, 40))[:, patients] + rng.normal(0, 0.2, (400, 120))
    groups = pd.Categorical(patients % 2)
    assert (silhouettes(portraits, groups) > 0).mean() > 0.9
    scores, r = silhouettes(portraits, groups, patients), np.corrcoef(portraits.T)
    assert 0.3 < (scores > 0).mean() < 0.7
    assert scores[0] == pytest.approx(r[0, 3:][groups[3:] == 0].mean() - r[0, groups == 1].mean(), abs=1e-6)


def test_group_portraits_and_silhouettes_match_plain_loops():
    metagenes = np.random.default_rng(0).normal(size=(25, 7))
    groups = pd.Categorical(["x", "x", "x", "y", "y", "alone", None], categories=["y", "empty", "x", "alone"])
    portraits = group_portraits(metagenes, groups)
    assert list(portraits) == ["y", "x", "alone"]
    np.testing.assert_allclose(portraits["x"], metagenes[:, :3].mean(axis=1), rtol=1e-5)

    r = np.corrcoef(metagenes.T)
    np.testing.assert_allclose(portrait_correlations(metagenes[:, :2], metagenes), r[:2])
    scores = silhouettes(metagenes, groups)
    assert scores[0] == pytest.approx(r[0, 1:3].mean() - max(r[0, 3:5].mean(), r[0, 5]))
    assert scores[4] == pytest.approx(r[4, 3] - max(r[4, :3].mean(), r[4, 5]))
    assert np.isnan(scores[5:]).all()
