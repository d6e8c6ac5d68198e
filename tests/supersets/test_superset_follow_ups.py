from dataclasses import replace

import numpy as np
import pytest
from lifelines.statistics import logrank_test
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import metrics

from exprism.analysis.errors import Refusal
from exprism.analysis.stats.clustering import sigclust_p
from exprism.analysis.stats.cross_validation import ClassifierSettings
from exprism.analysis.supersets import (
    CLASSIFIER,
    REPRODUCIBILITY,
    ReproducibilitySettings,
    classifier,
    learners,
)
from exprism.analysis.supersets.embedding import find_clusters, separation
from exprism.analysis.supersets.reproducibility import agreement, hits, published_p
from exprism.analysis.survival import OutcomeSettings, select_patients


def test_the_indices_on_points_worked_by_hand_and_against_scikit_learn():
    points = np.array([[0, 0], [0, 2], [6, 0], [6, 4], [50, 50], [9, 9]])
    found = separation(points, np.array([0, 0, 2, 2, -1, 1]))
    assert (found.dunn, found.iid) == pytest.approx((6 / 4, np.hypot(6, 1) / 1.5))
    codes = np.repeat([0, 1, 2], [5, 30, 12])
    points = np.random.default_rng(0).normal(codes[:, None], 1, (47, 2))
    each = metrics.silhouette_samples(points, codes)
    assert separation(points, codes).silhouette == pytest.approx(
        np.mean([each[codes == c].mean() for c in range(3)])
    )
    assert np.isnan(separation(points, np.full(47, -1))).all()


def test_clusters_are_numbered_from_the_largest():
    centres = np.repeat([0, 30, 60], [20, 60, 40])
    codes = find_clusters(np.random.default_rng(0).normal(centres[:, None], 1, (120, 2)), 10)
    np.testing.assert_array_equal(codes, np.repeat([2, 0, 1], [20, 60, 40]))


def test_hits_are_lifelines(tumours, impact):
    time, event = tumours.samples["os_days"].to_numpy(), tumours.samples["os_event"].to_numpy() == 1
    scores = impact.model.scores[:14]
    found = hits(scores, select_patients(tumours.samples, OutcomeSettings()), 0, np.random.default_rng(0))[0]
    halves = [score > np.median(score) for score in scores]
    expected = [
        logrank_test(time[high], time[~high], event[high], event[~high]).p_value < 0.05 for high in halves
    ]
    np.testing.assert_array_equal(found != 0, expected)
    assert 0 < sum(expected) < 14


def test_a_hit_in_the_other_direction_is_not_found_again():
    found = agreement(
        np.array([1, -1, 1, 0, 0]), np.array([[1, 1, 0, -1, 0], [0, 0, 0, 0, 0], [1, -1, 1, 0, 0]])
    )
    assert (found["shared"], found["jaccard"], found["chance_jaccard"], found["p_value"]) == (
        1,
        0.25,
        0.5,
        2 / 3,
    )
    expected = stats.chi2_contingency([[11, 9], [30, 70]], correction=False).pvalue / 2
    assert published_p(np.array([11, 30]), np.array([20, 100])) == pytest.approx(expected)


def test_real_survival_is_found_again_and_shuffled_survival_is_not(model, tumours):
    model = replace(model, settings=model.settings.model_copy(update={"epochs": 10}))
    settings = ReproducibilitySettings(splits=3)
    real = REPRODUCIBILITY.run(model, tumours, settings)
    shuffled = tumours.samples.sample(frac=1, random_state=0).set_axis(tumours.samples.index)
    null = REPRODUCIBILITY.run(model, replace(tumours, samples=shuffled), settings)
    for level in ("superset", "set"):
        assert real.means("jaccard")[level] > 5 * real.means("chance_jaccard")[level]
        assert null.means("jaccard")[level] < 0.06
    with pytest.raises(Refusal, match="25 events"):
        REPRODUCIBILITY.run(model, tumours, ReproducibilitySettings(horizon=0.05))


@pytest.mark.parametrize("genes", [12, 300])
def test_turning_the_genes_keeps_every_distance_between_samples(genes):
    values = np.random.default_rng(0).normal(8, 2, (40, genes)).astype(np.float32)
    turned = learners.turned(values, 0)
    assert turned.shape == (40, min(40, genes))
    np.testing.assert_allclose(pdist(turned), pdist(values), rtol=1e-5)


def test_every_classifier_learns_the_planted_groups_and_none_a_coin(model, tumours, monkeypatch):
    monkeypatch.setattr(classifier, "FOLDS", 3)
    monkeypatch.setattr(learners, "ELASTIC_NET_GENES", 200)
    samples = tumours.samples.copy()
    samples.iloc[:3, 0], samples.iloc[3, 0] = "rare", None
    real = CLASSIFIER.run(model, replace(tumours, samples=samples), ClassifierSettings(by="group"))
    assert (real.classes, real.left_out, len(real.predictions)) == (("a", "b"), ("rare",), 156)
    assert real.accuracies()["accuracy"].min() > 0.85

    null = CLASSIFIER.run(model, tumours, ClassifierSettings(by="coin"))
    assert null.accuracies()["accuracy"].max() < 0.62
    true, called = null.predictions["group"], null.predictions["supersets"]
    np.testing.assert_array_equal(null.confusion("supersets"), metrics.confusion_matrix(true, called))
    assert null.accuracies()["balanced_accuracy"][0] == pytest.approx(
        metrics.balanced_accuracy_score(true, called)
    )
    with pytest.raises(Refusal, match="measurements"):
        CLASSIFIER.run(model, tumours, ClassifierSettings(by="os_days"))


@pytest.mark.slow
def test_one_long_cloud_is_not_clustered_and_three_are():
    rng, spreads = np.random.default_rng(0), np.geomspace(5, 0.5, 8)
    assert sum(sigclust_p(rng.normal(0, spreads, (90, 8)), 3, seed) <= 0.05 for seed in range(12)) <= 1
    centres = np.repeat([[0, 8], [7, -4], [-7, -4]], 30, axis=0)
    assert sigclust_p(np.hstack([centres, np.zeros((90, 6))]) + rng.normal(size=(90, 8)), 3, 0) == 0.01
