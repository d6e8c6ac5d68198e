import json

import numpy as np
import pytest
from scipy.stats import norm

from exprism.analysis.core.strata import shuffles
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.survival import (
    Comparison,
    OutcomeSettings,
    adjust,
    compare_score,
    compare_variable,
    screen,
    select_patients,
)
from exprism.analysis.survival.grouping import _family_test
from exprism.analysis.survival.permutation import rejection_threshold
from exprism.analysis.survival.risk import RiskSets
from exprism.analysis.survival.screening import cox_z
from exprism.analysis.survival.splits import HIGH, NEITHER, sides


def everyone(samples):
    return select_patients(samples, OutcomeSettings())


@pytest.mark.parametrize(("split", "size"), [("median", 60), ("tertile", 40), ("quartile", 30)])
def test_a_split_compares_the_two_ends(simulate, split, size):
    cohort = simulate(effect=1)
    patients = everyone(cohort.samples)
    found = compare_score(cohort.samples, patients, cohort.values[0], split)
    assert found.groups["patients"].tolist() == [size, size]
    assert found.groups["lower"][1] > 1 and found.concordance > 0.6
    assert (f"two groups: {120 - 2 * size}" in found.patients.accounting) == (split != "median")

    risk = RiskSets.of(patients.time, patients.event)
    side = sides(cohort.values[0], split)[risk.order]
    assert risk.log_rank_z(side == HIGH, side != NEITHER) == pytest.approx(norm.isf(found.p_value / 2))


@pytest.mark.parametrize("sign", [1, -1])
def test_ties_stay_together_and_a_lopsided_split_is_refused(trial, sign):
    found = compare_score(trial, everyone(trial), sign * np.maximum(np.arange(90.0), 69))
    assert found.groups["patients"].tolist() == [70, 20][::sign]
    assert "Tied values" in found.remarks[0]
    with pytest.raises(Refusal, match="85 of 90 have the same value"):
        compare_score(trial, everyone(trial), sign * np.maximum(np.arange(90.0), 84))


@pytest.mark.parametrize("split", ["median", "tertile"])
def test_the_best_of_many_noise_scores_is_not_significant(simulate, split):
    cohort = simulate(genes=100)
    samples, patients = cohort.samples, everyone(cohort.samples)
    best = cohort.values[np.abs(screen(cohort.values, patients).z).argmax()]
    plain = compare_score(samples, patients, best, split)
    picked = compare_score(samples, patients, best, split, cohort.values.T)
    assert plain.p_value < 0.05 < picked.p_value
    assert picked.groups["lower"][1] < 1 < picked.groups["upper"][1]
    alone = compare_score(samples, patients, best, split, best[:, None])
    assert alone.p_value == pytest.approx(plain.p_value, abs=0.02)

    adjusted = adjust(samples.assign(age=cohort.values[0]), picked, ["age"]).terms
    assert adjusted["p_value"].isna().tolist() == [True, False]
    assert adjusted["lower"][0] < 1 < adjusted["upper"][0]


def test_a_real_score_outlasts_the_correction(simulate):
    cohort = simulate(effect=1)
    patients = everyone(cohort.samples)
    assert compare_score(cohort.samples, patients, cohort.values[0], family=cohort.values.T).p_value < 0.01
    scores = cohort.values.copy()
    scores[2], scores[3, 0] = 0.1, np.nan
    found = screen(scores, patients)
    assert found.z[0] > found.threshold > 3 and found.z[1] < -found.threshold
    assert np.flatnonzero(found.p_value <= 0.05).tolist() == [0, 1]
    assert (found.z[2], found.p_value[2]) == (0, 1) and np.isnan(found.p_value[3])


def test_a_screen_of_noise_seldom_finds_anything(simulate):
    cohorts = [simulate(n=50, genes=30, seed=seed) for seed in range(60)]
    assert sum(screen(c.values, everyone(c.samples)).p_value.min() <= 0.05 for c in cohorts) <= 7


def test_the_threshold_is_where_p_reaches_five_percent():
    null = np.arange(999.0)
    point = rejection_threshold(null)
    assert permutation_p(np.array([point, point + 0.5, 2000]), null).tolist() == [0.051, 0.05, 0.001]


def test_few_events_give_curves_but_no_p(trial, tmp_path):
    compare_variable(trial, everyone(trial).where(np.arange(90) < 9, "later"), "sex").save(tmp_path)
    found = Comparison.load(tmp_path)
    assert np.isnan([found.p_value, found.hazard_ratio]).all() and "no p" in found.remarks[0]
    assert found.curves["group"].nunique() == 2
    assert json.loads(json.dumps(found.summary(), allow_nan=False))["p_value"] is None


def test_no_events_give_flat_curves(trial):
    samples = trial.assign(os_event=0)
    assert (compare_variable(samples, everyone(samples), "age").curves["survival"] == 1).all()


def test_one_early_death_is_not_a_discovery(simulate):
    samples = simulate().samples
    first = samples["os_days"][samples["os_event"] == 1].idxmin()
    samples["kind"] = np.where(samples.index == first, "rare", "usual")
    found = compare_variable(samples, everyone(samples), "kind")
    assert found.permuted and found.p_value > 0.003


def test_a_group_without_events_has_no_ratio_and_spoils_no_other(trial):
    spared = trial.index[trial["os_event"] == 0][:8]
    samples = trial.assign(kind=trial["sex"].mask(trial.index.isin(spared), "g"))
    found = compare_variable(samples, everyone(samples), "kind")
    assert found.groups["hazard_ratio"].isna().tolist() == [False, True, False]
    samples["rest"] = samples["kind"].mask(samples["kind"] == "g")
    rest = compare_variable(samples, everyone(samples), "rest")
    assert found.hazard_ratio == pytest.approx(rest.hazard_ratio)
    assert "no value of rest: 8" in rest.patients.accounting
    with pytest.raises(Refusal, match="g cannot be compared with f"):
        adjust(samples, compare_variable(samples, everyone(samples), "arm"), ["kind"])


@pytest.fixture(scope="module")
def awkward(trial):
    many = [f"site {i % 20}" for i in range(90)]
    return trial.assign(site=many, same="x", twin=2 * trial["age"] + 1)


@pytest.mark.parametrize(
    ("name", "message"), [("site", "20 groups"), ("same", "same"), ("os_event", "itself")]
)
def test_unfit_variables_are_refused(awkward, name, message):
    with pytest.raises(Refusal, match=message):
        compare_variable(awkward, everyone(awkward), name)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["site"], "too few for 20 terms"),
        (["age", "twin"], "“twin, per unit” is constant or follows"),
        (["sex"], "follows from the other terms"),
        (["same"], "the same same"),
        (["os_months"], "outcome itself"),
    ],
)
def test_unfit_models_are_refused(awkward, covariates, message):
    with pytest.raises(Refusal, match=message):
        adjust(awkward, compare_variable(awkward, everyone(awkward), "sex"), covariates)


def test_a_model_that_diverges_is_refused(trial):
    samples = trial.assign(os_months=np.arange(90.0), oracle=np.arange(90.0) ** 1.5)
    with pytest.raises(Refusal, match="did not converge"):
        adjust(samples, compare_variable(samples, everyone(samples), "sex"), ["oracle"])


@pytest.mark.parametrize("split", ["median", "quartile"])
def test_a_picked_score_is_tested_as_by_looping_over_log_rank_tests(trial, split):
    patients, rng = everyone(trial), np.random.default_rng(0)
    risk, family = RiskSets.of(patients.time, patients.event), rng.normal(size=(len(trial), 8))
    groups = np.array([sides(score[patients.positions], split)[risk.order] for score in family.T])
    high, compared = groups == HIGH, groups != NEITHER
    null = [
        np.abs(risk.log_rank_z(high[:, order], compared[:, order])).max()
        for order in shuffles(patients.n, 2000, rng)
    ]
    strength = np.abs(risk.log_rank_z(high, compared))
    found = compare_score(trial, patients, family[:, strength.argmax()], split, family)
    assert found.p_value == pytest.approx(np.mean(null >= strength.max()), abs=0.08)
    assert found.critical == pytest.approx(np.quantile(null, 0.95), abs=0.2)


def test_the_best_of_many_noise_scores_passes_one_time_in_twenty(trial):
    patients, rng, passed = everyone(trial), np.random.default_rng(0), 0
    for seed in range(400):
        halves = rng.permuted(np.tile(np.arange(len(trial)) % 2.0, (10, 1)), axis=1)
        best = np.abs(cox_z(halves[:, patients.positions], patients)).argmax()
        passed += _family_test(patients, np.vstack([halves[best], halves]), "median", seed).p_value <= 0.05
    assert 10 <= passed <= 30
