from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from exprism.analysis.core.variables import FROM_EXPRESSION
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.sweep import PREDICTION, TRAIT, elastic_net
from exprism.analysis.sweep.trait import trait_contrasts
from exprism.dashboard.pages.sweep.figures.traits import curves


def labelled(cohort, **columns):
    return replace(cohort, samples=cohort.samples.assign(**columns))


def test_the_planted_trait_is_found_and_confirmed(sweep, cohort, simulate):
    trait = TRAIT.run(sweep, cohort, TRAIT.settings(by="group", case="high"))
    best, high, training = (
        trait.best.iloc[0],
        cohort.samples["group"].to_numpy() == "high",
        sweep.design.training,
    )
    scores = sweep.scores(slice(None))
    t = stats.ttest_ind(
        scores[:, training & high], scores[:, training & ~high], axis=1, equal_var=False
    ).statistic
    assert (best["feature"], best["t"]) == (
        np.abs(t).argmax(),
        pytest.approx(t[np.abs(t).argmax()], rel=1e-4),
    )
    assert best["p_value"] == pytest.approx(0.001) and trait.held_out_p < 0.01
    last = trait.best.iloc[-1]
    unseen = scores[last["feature"], ~training] * np.sign(last["t"])
    assert last["held_out_auroc"] == pytest.approx(roc_auc_score(high[~training], unseen))
    measured = TRAIT.run(sweep, cohort, TRAIT.settings(by="muscle")).best["feature"].to_numpy()[:1]
    assert sweep.leading_genes(measured, 1)[0].rstrip("↓") in collection("hallmark").members(
        simulate.programmes[1]
    )


@pytest.mark.slow
def test_shuffled_labels_pass_the_search_one_time_in_twenty(sweep, cohort):
    rng, settings = np.random.default_rng(0), TRAIT.settings(by="group", case="high")
    shuffled = (labelled(cohort, group=rng.permutation(cohort.samples["group"])) for _ in range(100))
    best = [TRAIT.run(sweep, each, settings).best.iloc[0] for each in shuffled]
    assert 1 <= sum(row["p_value"] <= 0.05 for row in best) <= 10
    assert np.mean([abs(row["t"]) > 2 for row in best]) > 0.6


def test_groups_found_from_expression_get_no_p(sweep, cohort):
    name = f"cluster{FROM_EXPRESSION}"
    trait = TRAIT.run(
        sweep, labelled(cohort, **{name: cohort.samples["group"]}), TRAIT.settings(by=name, case="high")
    )
    assert trait.best["p_value"].isna().all() and trait.threshold is trait.held_out_p is None


def test_each_patient_counts_once_on_a_side(cohort):
    samples = cohort.samples.assign(patient=[f"P{i // 2}" for i in range(120)])
    training, held_out = trait_contrasts(
        samples, np.zeros(120, bool), TRAIT.settings(by="group", case="low"), 4
    )
    assert (*training.sizes, *held_out.sizes) == (60, 40, 0, 0)
    assert (training.adjustment.replicated, training.adjustment.pairs) == (20, 40)
    with pytest.raises(Refusal, match="These have 0 and 120"):
        trait_contrasts(samples, np.zeros(120, bool), TRAIT.settings(by="group", case="absent"), 4)


def test_the_elastic_net_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(400, 60)) + 0.5 * rng.normal(size=60)).astype(np.float32)
    is_case = features[:3].sum(axis=0) + rng.normal(size=60) > 0.7
    penalties = [(0.3, 0.4), (0.1, 0.15)]
    for (strength, share), (weights, intercept) in zip(
        penalties, elastic_net.path(features, is_case, penalties), strict=True
    ):
        reference = LogisticRegression(
            C=1 / (60 * strength), l1_ratio=share, solver="saga", tol=1e-5, max_iter=5000, random_state=0
        )
        reference.fit(features.T.astype(float), is_case)
        np.testing.assert_allclose(weights, reference.coef_[0], atol=0.01)
        assert intercept == pytest.approx(reference.intercept_[0], abs=0.02)


@pytest.mark.parametrize(
    ("source", "offered"), [("model", 4), ("seeds", 8), ("algorithms", 20), ("all", 126)]
)
def test_the_planted_trait_is_predicted_but_not_from_permuted_features(sweep, cohort, source, offered):
    result = PREDICTION.run(sweep, cohort, PREDICTION.settings(by="group", case="high", k=4, source=source))
    areas = result.performance.query("patients == 'cross-validated'").set_index("input")["auroc"]
    assert result.offered == offered
    assert min(areas["features"], areas["genes"]) > 0.99 and areas["permuted"] < 0.68


@pytest.mark.slow
def test_shuffled_labels_are_predicted_at_chance_unless_a_covariate_tells_them(sweep, cohort):
    settings, areas = PREDICTION.settings(by="noise", case="x", source="all"), []
    for seed in range(4):
        noise = np.random.default_rng(seed).permutation(list("xy" * 60))
        result = PREDICTION.run(sweep, labelled(cohort, noise=noise), settings)
        areas += result.performance.query("patients == 'cross-validated'")["auroc"].tolist()
    assert np.mean(areas) == pytest.approx(0.5, abs=0.06)
    told = PREDICTION.run(
        sweep,
        labelled(cohort, noise=noise, site=noise),
        settings.model_copy(update={"covariates": ("site",)}),
    )
    assert (told.performance["auroc"] == 1).all() and told.kept["name"][0].startswith("site: ")


@pytest.mark.slow
def test_a_lopsided_batch_is_no_trait_and_predicts_nothing(sweep, cohort):
    rng, batch = np.random.default_rng(0), cohort.samples["group"]
    plain, declared = [], []
    for _ in range(8):
        noise = np.where((batch == "high") == (rng.random(120) < 0.8), "x", "y")
        for verdicts, each in (
            (plain, labelled(cohort, noise=noise)),
            (declared, labelled(cohort, noise=noise, batch=batch)),
        ):
            verdicts += [
                work.run(sweep, each, work.settings(by="noise", case="x", **more)).verdict
                for work, more in ((TRAIT, {}), (PREDICTION, {"k": 4}))
            ]
    assert plain.count(Verdict.SIGNIFICANT) >= 14 and declared.count(Verdict.SIGNIFICANT) <= 2
    twin = labelled(cohort, batch=batch)
    assert TRAIT.run(sweep, twin, TRAIT.settings(by="group", case="high")).verdict is Verdict.CONFOUNDED


def test_a_real_trait_is_found_across_batches(sweep, cohort):
    batched = labelled(cohort, batch=np.where(cohort.samples["muscle"] > 2, "x", "y"))
    for work, more in ((TRAIT, {}), (PREDICTION, {"k": 4})):
        result = work.run(sweep, batched, work.settings(by="group", case="high", **more))
        assert result.verdict is Verdict.SIGNIFICANT and "within each batch" in result.methods_paragraph()


def test_a_prediction_of_groups_from_expression_is_flagged_and_has_no_p(sweep, cohort):
    name = f"cluster{FROM_EXPRESSION}"
    result = PREDICTION.run(
        sweep,
        labelled(cohort, **{name: cohort.samples["group"]}),
        PREDICTION.settings(by=name, case="high", k=4),
    )
    assert result.verdict is Verdict.CIRCULAR and result.tested["p_value"].isna().all()
    assert "by construction" in result.methods_paragraph()


def test_a_prediction_does_not_claim_to_pair_patients(sweep, cohort):
    paired = labelled(cohort, patient=[f"P{i // 2}" for i in range(120)])
    result = PREDICTION.run(sweep, paired, PREDICTION.settings(by="group", case="low", k=4))
    assert result.adjustment.pairs and "paired" not in result.methods_paragraph()
    figure = curves(result, "cross-validated", precision=False)
    assert "kept in one fold" in figure.caption and "paired" not in figure.caption
    assert figure.n.startswith("{} vs {} patients".format(*result.counts))
