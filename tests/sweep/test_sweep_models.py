from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import linalg, optimize
from scipy.special import expit
from sklearn.decomposition import NMF, PCA, FastICA
from sklearn.linear_model import LogisticRegression

from exprism.analysis.core import Units
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.stats.splitting import draw_systematically
from exprism.analysis.sweep import ALGORITHMS, SWEEP, Spec
from exprism.analysis.sweep.algorithms import networks, nmf, published
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.model import Models, assess
from exprism.analysis.sweep.stability import Comparison
from exprism.analysis.sweep.transfer import transfer


def test_the_split_keeps_patients_whole_and_groups_in_proportion():
    patients, groups = np.r_[np.arange(200), np.arange(40)], np.repeat([0, 1, 2], [150, 50, 40])
    for seed in range(20):
        held_out = draw_systematically(patients, 0.1, np.random.default_rng(seed), 3, groups)
        assert not set(patients[held_out]) & set(patients[~held_out])
        assert np.bincount(groups[held_out]).tolist() == [15, 5, 4]


def test_held_out_samples_take_no_part_in_choosing_or_scaling_genes(cohort):
    design = plan(cohort, SWEEP.settings(genes=300))
    wild = cohort.values + 50 * design.held_out * np.random.default_rng(0).random(cohort.values.shape)
    pd.testing.assert_frame_equal(
        design.genes, plan(replace(cohort, values=wild), SWEEP.settings(genes=300)).genes
    )
    logs = design.scale.factors(cohort).logs(cohort.values)[design.genes["row"]].T
    low, high = logs[design.training].min(axis=0), logs[design.training].max(axis=0)
    np.testing.assert_allclose(
        design.scaled_cohort(cohort), ((logs - low) / (high - low)).clip(0, 1), atol=1e-5
    )


def test_pca_and_its_measures_match_scikit_learn(models, training):
    model, unseen = models.get(Spec("pca", 4)), models.values[models.design.held_out]
    reference = PCA(4, svd_solver="full").fit(training.values)
    rebuilt = reference.inverse_transform(reference.transform(unseen))
    np.testing.assert_allclose(np.abs(model.weights), np.abs(reference.components_), atol=3e-4)
    assert model.r2 == pytest.approx(
        1 - np.mean((rebuilt - unseen) ** 2) / np.mean((unseen - reference.mean_) ** 2), abs=1e-4
    )
    chances, targets = torch.tensor(rebuilt).clamp(1e-7, 1 - 1e-7), torch.tensor(unseen)
    entropy = torch.nn.functional.binary_cross_entropy(chances, targets, reduction="sum") / len(unseen)
    assert model.cross_entropy == pytest.approx(float(entropy), rel=1e-3)
    each = [np.corrcoef(a, b)[0, 1] for a, b in zip(rebuilt, unseen, strict=True)]
    np.testing.assert_allclose(model.correlations[models.design.held_out], each, atol=1e-3)


def test_ica_unmixes_the_planted_gene_weights_and_reconstructs_as_pca_does(sweep, models, training, simulate):
    ours, symbols = models.fit(Spec("ica", 3)).weights, sweep.design.genes["symbol"]
    planted = [symbols.isin(collection("hallmark").members(name)) for name in simulate.programmes]
    ica, pca = (np.corrcoef(each, planted)[:3, 3:].max(axis=0).min() for each in (ours, training.axes[:3]))
    assert ica > 0.85 > pca
    theirs = FastICA(3, random_state=0).fit_transform((training.values - training.means).T).T
    assert np.abs(np.corrcoef(ours, theirs)[:3, 3:]).max(axis=1).min() > 0.98
    r2 = sweep.models.query("seed == 0").pivot_table("r2", ["data", "k"], "algorithm")
    np.testing.assert_allclose(r2["ica"], r2["pca"], atol=1e-4)


def test_ica_of_samples_finds_the_sources_that_scikit_learn_finds(cohort, sweep, training):
    models = Models(cohort, SWEEP.settings(ica="samples"), sweep.design, None)
    ours = models.fit(Spec("ica", 3)).scores[:, models.design.training]
    theirs = FastICA(3, random_state=0).fit_transform(training.values).T
    assert np.abs(np.corrcoef(ours, theirs)[:3, 3:]).max(axis=1).min() > 0.999


def test_ica_outlasts_an_svd_that_fails_in_single_precision(models, monkeypatch):
    def pinv(matrix, **options):
        if matrix.dtype == np.float32:
            raise np.linalg.LinAlgError("SVD did not converge")
        return matrix.T

    monkeypatch.setattr(linalg, "pinv", pinv)
    assert models.fit(Spec("ica", 4)).r2 == pytest.approx(models.get(Spec("pca", 4)).r2, abs=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [4, 20])
def test_nmf_reconstructs_as_well_as_scikit_learn_and_scores_by_least_squares(models, training, k):
    model, unseen = models.fit(Spec("nmf", k)), models.values[models.design.held_out]
    reference = NMF(k, init="nndsvdar", tol=5e-3, random_state=0).fit(training.values)
    assert model.mse < 1.01 * np.mean((reference.transform(unseen) @ reference.components_ - unseen) ** 2)
    weights = model.weights.astype(np.float32)
    assert weights.min() >= 0
    exact = np.array([optimize.nnls(weights.T, sample)[0] for sample in unseen]).T
    np.testing.assert_allclose(nmf.nonnegative_scores(weights, unseen), exact, atol=0.01 * exact.max())


def test_the_gene_decoder_is_logistic_regression():
    rng = np.random.default_rng(0)
    codes = rng.random((200, 3)).astype(np.float32)
    values = (rng.random((200, 4)) < expit(codes @ rng.normal(size=(3, 4)) - 1)).astype(np.float32)
    weights, bias = networks.gene_decoder(torch.tensor(codes), torch.zeros(3), torch.tensor(values), steps=60)
    for gene in range(4):
        reference = LogisticRegression(C=1e6, tol=1e-8).fit(codes, values[:, gene])
        np.testing.assert_allclose(weights[:, gene], reference.coef_[0], atol=0.01)
        assert float(bias[gene]) == pytest.approx(reference.intercept_[0], abs=0.01)


def test_every_algorithm_learns_the_planted_factors_and_nothing_from_permuted_data(sweep):
    r2 = sweep.models.query("k == 8").groupby(["data", "algorithm"])["r2"].mean()
    assert r2["real"].min() > 0.75 * r2["real", "pca"] > 3 * r2["permuted"].max()
    assert r2["permuted"].max() < 0.03
    assert (sweep.strong_components, sweep.suggested_k, sweep.left_out) == (3, 2, [200])
    assert len(sweep.tables()["reconstruction"]) == 5 * 3 * 2 * 2


def test_the_published_networks_learn_and_their_dead_units_are_dropped(models, training):
    spec, factors = Spec("vae", 4), published.vae(training, 4, 0)
    whole = assess(spec, factors, training, models.values, models.design)
    assert whole.r2 > 0.05
    silenced = replace(factors, offset=factors.offset - np.float32([0, 1e3, 0, 0]))
    model = assess(spec, silenced, training, models.values, models.design)
    assert model.dead == whole.dead + 1 == 4 - len(model.weights)
    tied = published.dae(training, 4, 0)
    codes = np.maximum((training.values - training.means) @ tied.encoder.T + tied.offset, 0)
    assert np.mean((expit(codes @ tied.decoder + tied.bias) - training.values) ** 2) < np.mean(
        (0.5 - training.values) ** 2
    )


def test_svcca_matches_its_definition_and_recurrence_sees_through_a_rotation():
    rng = np.random.default_rng(0)
    a = rng.normal(size=(12, 500)) * np.geomspace(1, 0.02, 12)[:, None]
    b = np.vstack([-3 * a[:4], rng.normal(size=(5, 500))])
    equal = rng.normal(size=(6, 500))

    def leading(weights):
        u, singular, _ = np.linalg.svd((weights - weights.mean(axis=1, keepdims=True)).T, full_matrices=False)
        return u[:, : np.argmax(np.cumsum(singular) >= 0.98 * singular.sum()) + 1]

    comparison = Comparison([a, b, equal, linalg.qr(rng.normal(size=(6, 6)))[0] @ equal])
    assert comparison.svcca(0, 1) == pytest.approx(
        np.cos(linalg.subspace_angles(leading(a), leading(b))).mean(), abs=1e-3
    )
    assert [side.tolist() for side in comparison.recurring(0, 1)] == [[0, 1, 2, 3]] * 2
    assert comparison.svcca(2, 3) > 0.999 and len(comparison.recurring(2, 3)[0]) == 0


@pytest.mark.slow
def test_a_stopped_sweep_resumes_and_the_full_one_reuses_the_preview(cohort, tmp_path, monkeypatch):
    fitted, fit = [], Models.fit
    monkeypatch.setattr(Models, "fit", lambda self, spec: fitted.append(spec) or fit(self, spec))

    def stop(done, step):
        if step.startswith("Model 8 "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        SWEEP.fit(cohort, SWEEP.settings(), stop, Checkpoints(tmp_path))
    assert len(fitted) == 7
    preview = SWEEP.fit(cohort, SWEEP.settings(), checkpoints=Checkpoints(tmp_path))
    full = SWEEP.fit(cohort, SWEEP.settings(preset="full"), checkpoints=Checkpoints(tmp_path))
    assert len(fitted) == len(set(fitted)) == len(full.models)
    np.testing.assert_array_equal(preview.stored_scores, SWEEP.fit(cohort, SWEEP.settings()).stored_scores)


def test_weights_are_recovered_only_if_they_give_the_stored_scores(cohort, sweep, models, monkeypatch):
    shipped, spec = sweep.compacted(), Spec("ica", 8)
    assert shipped.stored_scores.dtype == np.int8
    original, turned = models.get(spec).weights, np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]
    monkeypatch.setattr("exprism.analysis.sweep.algorithms.linear._independent", lambda *_: turned)
    elsewhere = Models(cohort, sweep.settings.model_copy(update={"seed": 5}), sweep.design, None)
    assert shipped.aligned(elsewhere.get(spec)) is None
    recovered = shipped.model_behind(elsewhere, spec).weights
    assert np.corrcoef(recovered.ravel(), original.ravel())[0, 1] > 0.999
    with pytest.raises(Refusal, match="fits to other features"):
        shipped.model_behind(elsewhere, Spec("vae", 8))
    model = models.get(Spec("nmf", 4))
    swapped = replace(model, weights=model.weights[::-1], scores=model.scores[::-1])
    np.testing.assert_array_equal(sweep.aligned(swapped).weights, model.weights)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_sample_scores_the_same_alone_in_a_batch_or_with_genes_missing(cohort, sweep, models, algorithm):
    model = models.get(Spec(algorithm, 4))
    alone = transfer(model, sweep.design, cohort.units, cohort.select([5]))
    assert not alone.standardised
    np.testing.assert_allclose(alone.scores[:, 0], sweep.model_scores(model.spec)[:, 5], atol=2e-3)
    half = transfer(
        model,
        sweep.design,
        cohort.units,
        replace(cohort, values=cohort.values[::-2], genes=cohort.genes[::-2]),
    )
    assert half.shared_genes == 600
    assert np.polyfit(model.scores[0], half.scores[0], 1)[0] == pytest.approx(1, abs=0.15)


def test_another_platform_is_standardised_and_absent_features_are_withheld(simulate, sweep, models):
    model, other = models.get(Spec("ica", 4)), simulate(60, seed=9)
    moved = replace(other, values=2 * other.values + np.random.default_rng(0).normal(0, 3, (1200, 1)))
    plain, scored = (transfer(model, sweep.design, Units.LOG, each) for each in (other, moved))
    assert scored.standardised and not plain.standardised
    assert np.corrcoef(plain.scores[0], scored.scores[0])[0, 1] > 0.98
    with pytest.raises(Refusal, match="at least 8"):
        transfer(model, sweep.design, Units.LOG, moved.select([0, 1]))
    light = np.argsort(np.abs(model.weights[0]))[:900]
    partial = transfer(
        model,
        sweep.design,
        Units.LOG,
        replace(other, values=other.values[light], genes=other.genes.iloc[light]),
    )
    assert np.isnan(partial.scores[0]).all() and np.isfinite(partial.scores[1]).all()
    with pytest.raises(Refusal, match="only 100 of"):
        transfer(
            model, sweep.design, Units.LOG, replace(other, values=other.values[:100], genes=other.genes[:100])
        )
