"""The parts of the method, each against scikit-learn, SciPy or an obvious loop."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, roc_auc_score, silhouette_samples

from exprism.analysis.stats.pca import principal_components
from exprism.analysis.subtypes import null
from exprism.analysis.subtypes.choosing import cohesion, valleys
from exprism.analysis.subtypes.consensus import consensus, consensus_matrix, resampled
from exprism.analysis.subtypes.markers import markers
from exprism.analysis.subtypes.partition import clusterings, distances, silhouettes


def blobs(sizes, gap, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return (np.random.default_rng(seed).normal(size=(len(labels), 6)) + gap * np.eye(6)[labels]), labels


def cluster(points, most, smallest=3):
    return clusterings(points, distances(points, points), most, smallest, points)


def test_clusters_are_those_of_k_means_started_from_wards():
    points = blobs([30, 20, 25, 15], 3)[0]
    for k, found in list(enumerate(cluster(points, 5), 2))[1:]:
        ward = AgglomerativeClustering(k).fit_predict(points)
        start = np.array([points[ward == each].mean(axis=0) for each in range(k)])
        assert adjusted_rand_score(found, KMeans(k, init=start, n_init=1).fit_predict(points)) == 1


def test_a_small_tight_cluster_does_not_take_the_edge_of_a_broad_one():
    points, labels = blobs([200, 30], 0)
    points[200:] = 0.25 * points[200:] + 3.3 * np.eye(6)[0]
    assert adjusted_rand_score(labels, KMeans(2, random_state=0).fit_predict(points)) < 0.85
    assert adjusted_rand_score(labels, cluster(points, 2)[0]) > 0.9


def test_two_strays_do_not_use_up_a_cluster():
    points, labels = blobs([30, 30, 30, 2], 6)
    points[90:, 3] += 25
    assert adjusted_rand_score(labels[:90], AgglomerativeClustering(3).fit_predict(points)[:90]) < 0.7
    assert adjusted_rand_score(labels[:90], cluster(points, 3, smallest=6)[1][:90]) == 1


def test_silhouettes_are_scikit_learns_and_other_samples_get_theirs_too():
    points, labels = blobs([12, 9, 1], 2)
    found = silhouettes(distances(points, points), labels, np.arange(22), 3)
    np.testing.assert_allclose(found, silhouette_samples(points, labels), atol=1e-6)
    members = np.arange(1, 22)
    first = silhouettes(cdist(points, points[members]), labels, members, 3)[0]
    assert first == pytest.approx(found[0], abs=1e-6)


def test_the_consensus_against_a_loop_over_resamples():
    points, everyone = blobs([16, 14, 10], 2.5)[0], np.arange(40)
    votes, held_out = resampled(points, everyone, everyone, 3, 3, np.random.default_rng(0))
    found = consensus(votes[1], held_out, everyone, 3)
    together = np.mean([own[:, None] == own for own in votes[1]], axis=0)
    np.testing.assert_allclose(consensus_matrix(found.votes), together, atol=1e-6)
    assert (found.labels == stats.mode(found.votes).mode).mean() > 0.95  # But for ties.
    assert np.bincount(found.labels).tolist() == sorted(np.bincount(found.labels), reverse=True)
    for i in everyone:
        assert found.confidence[i] == np.mean(found.votes[held_out[:, i], i] == found.labels[i])
    assert found.confidence.min() < 0.8 < np.median(found.confidence)
    pairs = [adjusted_rand_score(a, b) for a, b in list(combinations(votes[1], 2))[::23]]
    assert found.stability == pytest.approx(np.mean(pairs), abs=0.02)


def test_a_patients_samples_are_held_out_together():
    points, units = blobs([12, 12], 4)[0], np.arange(24) // 2
    held_out = resampled(points, units, np.arange(0, 24, 2), 2, 3, np.random.default_rng(0))[1]
    assert (held_out[:, ::2] == held_out[:, 1::2]).all()
    assert set(held_out.sum(axis=1)) == {4}


def test_a_rotation_keeps_the_covariance(cloud):
    values = cloud(20)
    _, singular, axes = principal_components(values - values.mean(axis=1, keepdims=True), 10, 0)
    turned = null.rotated(components := axes.T * singular, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(turned.T), np.cov(components.T), atol=1e-3)
    assert abs(np.corrcoef(turned[:, 0], components[:, 0])[0, 1]) < 0.7


@pytest.mark.slow
def test_the_p_is_uniform_on_normal_clouds(cloud, monkeypatch):
    monkeypatch.setattr(null, "DRAWS", 19)
    p_values = []
    for seed in range(60):
        values = cloud(14, seed)
        _, singular, axes = principal_components(values - values.mean(axis=1, keepdims=True), 13, 0)
        table = null.against_one_cloud(axes.T * singular, 3, 3, np.random.default_rng([1, seed]))
        p_values.append(table["p_value"].min())
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.1)
    assert np.mean(np.array(p_values) <= 0.1) <= 0.2


def test_the_valley_of_an_even_gradient_a_normal_cloud_and_a_gap():
    def depth(values):
        return valleys(values[:, None], (values > 0).astype(int), 2)[0, 1]

    even, centre = np.linspace(0.0001, 0.9999, 10_000), np.sqrt(2 / np.pi)
    midway, side = np.diff(stats.norm.cdf(centre * np.array([-0.5, 0.5, 1.5])))
    assert depth(even - 0.5) == pytest.approx(1, abs=0.01)
    assert depth(stats.norm.ppf(even)) == pytest.approx(midway / side, abs=0.01)
    assert depth(np.r_[even + 2, -even - 2]) == 0


def test_unrelated_strays_have_no_cohesion_and_a_diverse_group_has():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [30, 8])
    points = rng.normal(size=(38, 200)) * np.where(labels, 4, 1)[:, None]
    assert cohesion(points, labels, 2) == 0
    assert cohesion(points + 3 * labels[:, None], labels, 2) == 1


def test_markers_against_a_loop(planted):
    labels = np.repeat([0, 1, 2], [12, 9, 6])
    logs = planted(labels).round()  # With ties.
    table = markers(logs, {3: labels})
    for row in table.itertuples():
        own, means = labels == row.cluster, [logs[row.row, labels == each].mean() for each in range(3)]
        assert row.log2_over_next == pytest.approx(means.pop(row.cluster) - max(means))
        assert row.log2_fold_change == pytest.approx(logs[row.row, own].mean() - logs[row.row, ~own].mean())
        assert row.auroc == pytest.approx(roc_auc_score(own, logs[row.row]))
    leading = table[table["rank"] <= 20]
    assert len(leading) == 60
    assert (leading["row"] // 20 == leading["cluster"]).all()
