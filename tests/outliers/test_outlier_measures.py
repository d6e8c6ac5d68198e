"""Each piece of arithmetic against someone else's: R, scipy, scikit-learn, torch or a slow loop."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeClassifier

from exprism.analysis.outliers.abeille import divergence
from exprism.analysis.outliers.abeille.deciding import published_tree
from exprism.analysis.outliers.abeille.network import rotation
from exprism.analysis.outliers.abeille.training import PublishedVae
from exprism.analysis.outliers.abeille.trees import Trees, anomaly_score, isolation_forest
from exprism.analysis.outliers.checks import precision_by_rank
from exprism.analysis.outliers.ridge.leave_one_out import LeaveOneOutRidge


def test_divergence_delta_and_diagnostics_are_those_of_r():
    table = pd.read_csv(Path(__file__).parent / "answers" / "lm.csv")
    r = {name: table[name].to_numpy(float).reshape(5, -1) for name in table}
    scores, delta = (
        f(r["count"], r["expected"]) for f in (divergence.divergence_score, divergence.delta_count)
    )
    ours = {"divergence": scores, "delta": delta, **divergence.regression(scores, delta)._asdict()}
    for name, values in ours.items():
        np.testing.assert_allclose(values, r[name] if values.ndim == 2 else r[name][:, 0], atol=1e-11)


def test_a_result_gives_the_measures_of_a_plain_loop(result):
    table = result.of_gene(0)
    counts, expected = table["count"].tolist(), table["expected"].tolist()
    ratios = [np.log2((count + 1) / (mean + 1)) for count, mean in zip(counts, expected, strict=True)]
    deltas = [np.log2(mean / np.mean(np.delete(counts, i))) for i, mean in enumerate(expected)]
    np.testing.assert_allclose(table["divergence"], stats.zscore(ratios, ddof=1), atol=1e-4)
    np.testing.assert_allclose(table["delta"], deltas, atol=1e-5)


def test_undefined_measures_are_zero():
    counts, expected = np.array([[0.0, 0, 0, 0, 9], [3, 3, 3, 3, 3]]), np.array([[0.0, 0, 0, 0, 2], [3] * 5])
    scores, delta = divergence.divergence_score(counts, expected), divergence.delta_count(counts, expected)
    assert not scores[1].any() and not delta.any()
    assert np.isfinite(divergence.regression(scores, delta).dfbetas).all()


def test_a_new_sample_diverges_as_if_it_had_joined():
    counts, expected = np.random.default_rng(0).uniform(0, 200, (2, 30, 12))
    moments = divergence.RatioMoments.of(counts[:, :-1], expected[:, :-1])
    new = moments.divergence_of(counts[:, -1], expected[:, -1], np.arange(30))
    np.testing.assert_allclose(new, divergence.divergence_score(counts, expected)[:, -1], atol=1e-5)


@pytest.mark.parametrize(
    ("dfbetas", "hat", "type_error", "delta", "score", "called"),
    [
        (1.1, 0.2, 3, 0, 0, True),
        (1.1, 0.1, 2.3, 0, 0, True),
        (1.1, 0.1, 2.4, 2.4, 6.6, True),
        (1.1, 0.1, 2.4, 2.3, 12, False),
        (1.1, 0.1, 2.4, 2.4, 6.5, False),
        (1.0, 0.9, 0, 3, 11, True),
        (1.0, 0.9, 0, 3, 10.9, False),
        (-5, 0.9, 0, 3, -12, False),
    ],
)
def test_the_published_tree(dfbetas, hat, type_error, delta, score, called):
    assert published_tree(score, delta, divergence.Regression(0, 0, hat, type_error, 0, dfbetas)) == called


def test_expectations_are_those_of_refitting_without_the_gene_and_the_family():
    rng = np.random.default_rng(0)
    logs = (rng.normal(size=(60, 2)) @ rng.normal(size=(2, 9)) + rng.normal(5, 0.5, (60, 9))).astype("f4")
    scale, noise = rng.uniform(0.5, 2, 60).astype("f4"), rng.uniform(0.5, 2, 9)

    def refitted(blend, gene, sample, others):
        z = np.delete(logs / scale[:, None], gene, axis=0).astype(float)
        gram = z[:, others].T @ z[:, others] / 60 + blend.penalty * np.diag(noise[others])
        ones = np.ones((1, len(others)))
        system = np.block([[gram, ones.T], [ones, np.zeros((1, 1))]])
        return logs[gene, others] @ np.linalg.solve(system, [*z[:, others].T @ z[:, sample] / 60, 1])[:-1]

    whole, frozen = LeaveOneOutRidge(logs, scale, noise), LeaveOneOutRidge(logs[:, :8], scale, noise[:8])
    expected = whole.expected([np.array([1, 2, 5])])
    new, apart = (frozen.expected_of(logs[:, 8], np.array(without, int)) for without in ([], [0, 6]))
    for gene in (0, 17, 59):
        assert expected[gene, 0] == pytest.approx(refitted(whole, gene, 0, list(range(1, 9))), abs=1e-3)
        assert expected[gene, 2] == pytest.approx(refitted(whole, gene, 2, [0, 3, 4, 6, 7, 8]), abs=1e-3)
        assert new[gene] == pytest.approx(refitted(frozen, gene, 8, list(range(8))), abs=1e-3)
        assert apart[gene] == pytest.approx(refitted(frozen, gene, 8, [1, 2, 3, 4, 5, 7]), abs=1e-3)


def test_calls_are_those_of_scipys_benjamini_yekutieli(cohort, fit):
    result = fit(cohort, fdr=0.25)
    scores = result.scores()
    rates = scores.groupby("sample")["p_value"].transform(stats.false_discovery_control, method="by")
    np.testing.assert_allclose(scores["fdr"], rates)
    assert scores["aberrant"].equals(rates <= 0.25)
    np.testing.assert_allclose(np.sort(result.calls["fdr"]), np.sort(rates[rates <= 0.25]))


def test_a_stored_tree_predicts_as_scikit_learns():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 3))
    cart = DecisionTreeClassifier(max_depth=4).fit(
        points, points[:, 0] * points[:, 1] + rng.normal(size=500) > 0
    )
    tree, new = Trees.of([cart.tree_], [cart.tree_.value[:, 0, 1]]), rng.normal(size=(300, 3))
    np.testing.assert_allclose(tree.predict(new), cart.predict_proba(new)[:, 1])
    on_a_path = [
        any(all((point[feature] > at) == higher for feature, higher, at in path) for path in tree.paths(0.5))
        for point in new
    ]
    assert on_a_path == cart.predict(new).tolist()


def test_the_isolation_forest_scores_as_scikit_learns():
    x, y = np.random.default_rng(0).standard_t(5, (2, 3000))
    theirs = -IsolationForest(random_state=0).fit(np.c_[x, y]).score_samples(np.c_[x, y])
    ours = anomaly_score(isolation_forest(x, y, 0), x, y)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98
    assert np.abs(ours - theirs).mean() < 0.015
    cells = np.random.default_rng(0).choice(3000, 25600)
    same = IsolationForest(random_state=0).fit(np.c_[x, y][cells])
    np.testing.assert_allclose(ours, -same.score_samples(np.c_[x, y]), rtol=1e-6)


def test_the_stored_published_network_computes_as_torch_does():
    torch.manual_seed(0)
    model, rows = PublishedVae(20, (16, 8)), 5 * torch.rand(12, 20)
    for _ in range(30):
        model.loss(rows)
    encoder, decoder = model.frozen()
    with torch.no_grad():
        theirs = model.eval().decoder(model.encoder(rows)[:, :128])
    np.testing.assert_allclose(decoder(encoder(rows.numpy())), theirs, atol=1e-4)


def test_the_rotation_loses_nothing():
    z = np.random.default_rng(0).normal(size=(200, 15)).astype("f4")
    z -= z.mean(axis=1, keepdims=True)
    scores, axes = rotation(z)
    np.testing.assert_allclose(z @ axes @ scores.T, z, atol=1e-4)


def test_the_area_under_the_curve_is_scikit_learns():
    scores = np.random.default_rng(0).normal(np.repeat([2, 0], [50, 950]))
    theirs = average_precision_score(np.arange(1000) < 50, scores)
    assert precision_by_rank(scores[:50], scores[50:]).mean() == pytest.approx(theirs)
