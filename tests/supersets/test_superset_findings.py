from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.variables import derived_name
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import members
from exprism.analysis.supersets import compare_scores, screen_nodes
from exprism.analysis.supersets.contrast import between_groups, between_halves, differences, effects
from exprism.analysis.supersets.prognosis import ranked_scores
from exprism.analysis.survival import OutcomeSettings, screen, select_patients

PLANTED = "HALLMARK_HYPOXIA"


def test_the_shifted_test_is_rs():
    """wilcox.test(a, b, mu = 0.5 * sd, alternative = "greater", exact = FALSE), with sd over n."""
    a, b = [3.1, 4.7, 2.2, 5.9, 4.1, 6.3, 3.8, 5.0], [0, 0, 1.2, 2.9, 0.4, 3.3, 1.7, 0, 2.0]
    scores = np.array([a + b, np.negative(a + b), np.zeros(17)])
    table = compare_scores(scores, Contrast.independent(np.arange(17) < 8), 0.5)
    np.testing.assert_allclose(table["p_value"], [2 * 0.005290556, 2 * 0.005290556, 1], rtol=1e-5)
    assert table["direction"].tolist() == ["up", "down", ""]
    assert table["auc"][0] == pytest.approx(stats.mannwhitneyu(a, b).statistic / 72)
    assert table["effect"][0] == pytest.approx((np.mean(a) - np.mean(b)) / np.std(a + b))


@pytest.mark.parametrize("decimals", [0, 6])
@pytest.mark.parametrize(("first", "shift"), [(7, 0), (30, 0), (30, 0.5)])
def test_the_shifted_test_is_scipys(decimals, first, shift):
    scores = np.random.default_rng(0).normal(np.arange(40) < first, size=(20, 40)).round(decimals)
    a, b, gap = scores[:, :first], scores[:, first:], shift * scores.std(axis=1, keepdims=True)
    tails = [
        stats.mannwhitneyu(high - gap, low, alternative="greater", axis=1, method="asymptotic").pvalue
        for high, low in ((a, b), (b, a))
    ]
    table = compare_scores(scores, Contrast.independent(np.arange(40) < first), shift)
    np.testing.assert_allclose(table["p_value"], np.minimum(2 * np.minimum(*tails), 1))


def test_supersets_differ_between_real_groups_and_seldom_between_shuffled_ones(model, impact):
    assert (compare_scores(model.scores, impact.between)["direction"] != "").any()
    alarms = [
        (compare_scores(model.scores, impact.between.shuffled(seed), 0)["direction"] != "").any()
        for seed in range(100)
    ]
    assert np.mean(alarms) <= 0.08


def test_groups_from_expression_get_effects_and_no_p(model, tumours, impact):
    name = derived_name("cluster")
    found = between_groups(tumours.samples.rename(columns={"group": name}), name, "b", None)
    for between in (found, between_halves(model.scores[0])):
        opened = replace(impact, between=between)
        assert list(compare_scores(model.scores, between)) == ["effect", "auc", "direction"]
        assert not {"p_value", "fdr"} & {*opened.set_tests, *opened.enrichment}
    np.testing.assert_array_equal(effects(model.scores, found), impact.effects)


def test_a_patient_counts_once_in_a_group():
    samples = pd.DataFrame({"patient": list("ppqrspqt"), "group": [*"aaaa", *"bbb", None]})
    between = between_groups(samples, "group", "a", None)
    assert between.sizes == (3, 3)
    assert differences(np.array([[0.0, 6, 3, 3, 1, 1, 1, 9]]), between) == pytest.approx(2)
    with pytest.raises(Refusal, match="“a” has 2 patients"):
        between_groups(samples.drop(3), "group", "a", "b")


def test_the_planted_set_leads_the_top_superset_and_ordinary_enrichment(impact):
    sets = impact.sets(impact.strongest[0])
    assert sets.iloc[0][["set", "high_impact"]].tolist() == [PLANTED, True]
    assert impact.enrichment["rank"][PLANTED] == 1
    genes = impact.genes(sets.index[0])
    assert genes["symbol"].isin(members(PLANTED)).all()
    assert len(genes) == sets["genes"].iloc[0]
    assert genes["effect"].min() > 0.5


def test_gs_scores_are_the_obvious_loop(impact, model):
    first, second = impact.between.samples
    for superset in (impact.effects.argmax(), impact.effects.argmin()):
        weights, sets = model.encoder.set_weights[superset].astype(float), impact.sets(superset).sort_index()
        expected = np.array(
            [
                (h[first].mean() - h[second].mean()) * w
                for h, w in zip(impact.set_scores, weights, strict=True)
            ]
        )
        np.testing.assert_allclose(sets["gs_score"], expected, atol=1e-5)
        high = np.sign(impact.effects[superset]) * expected > 2 * expected.std(ddof=1)
        np.testing.assert_array_equal(sets["high_impact"], high)
        assert impact.overlap(np.array([superset]))[0, 0] == high.sum() > 0


def test_the_screen_finds_the_planted_set_and_its_curves_keep_the_corrected_p(model, tumours, impact):
    found = screen_nodes(model, impact.set_scores, select_patients(tumours.samples, OutcomeSettings()))
    best = found.table[found.table["level"] == "set"].iloc[0]
    assert (best["name"], best["p_value"], best["z"] > 0) == (PLANTED, 0.001, True)
    assert found.curves(best.name).hazard_ratio > 2
    weakest = found.table.iloc[-1]
    assert found.curves(weakest.name).p_value == weakest["p_value"] == 1


def test_shuffled_survival_gives_any_hit_in_about_one_run_in_twenty(model, tumours, impact):
    patients, rng = select_patients(tumours.samples, OutcomeSettings()), np.random.default_rng(1000)
    mostly_zero = np.arange(160) < 10
    usable, ranks = ranked_scores(np.vstack([model.scores, impact.set_scores, mostly_zero]), patients)
    assert usable[:-1].all()
    assert not usable[-1]
    orders = [rng.permutation(patients.n) for _ in range(300)]
    runs = [replace(patients, time=patients.time[order], event=patients.event[order]) for order in orders]
    assert (
        0.02
        <= np.mean([screen(ranks, run, seed).p_value.min() <= 0.05 for seed, run in enumerate(runs)])
        <= 0.08
    )
