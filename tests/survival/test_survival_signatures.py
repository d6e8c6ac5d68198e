import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from numpy.testing import assert_allclose

from exprism.analysis.core.strata import shuffles
from exprism.analysis.errors import Refusal
from exprism.analysis.method import silent
from exprism.analysis.signature import SIGNATURE, SignatureResult, SignatureSettings
from exprism.analysis.stats.p_values import permutation_p
from exprism.analysis.survival import Judged, OutcomeSettings, expression, judge_ranking, select_patients
from exprism.analysis.survival.held_out import CoxCrossValidation, ridge_cox


@pytest.fixture(autouse=True)
def fewer_random_signatures(monkeypatch):
    monkeypatch.setattr(expression, "RANDOM_SIGNATURES", 60)


def prepared(cohort, genes):
    patients = select_patients(cohort.samples, OutcomeSettings())
    x = expression.standardised(cohort, patients, np.arange(genes))
    return patients, CoxCrossValidation(patients, np.random.default_rng(0)), x


def signature(cohort, *genes):
    return SIGNATURE.fit(cohort, SignatureSettings(genes=genes, permutations=99), silent)


def lifelines_cox(x, patients, penalty):
    table = pd.DataFrame(x.T).assign(time=patients.time, event=patients.event)
    # lifelines penalises the mean likelihood, of terms scaled with n - 1.
    return (
        CoxPHFitter(penalizer=penalty * (patients.n - 1) / patients.n**2).fit(table, "time", "event").params_
    )


@pytest.mark.parametrize(("effect", "penalty"), [(0, 1.0), (3, 1.0), (1, 1e-6)])
def test_fast_cox_equals_lifelines_with_ties(simulate, effect, penalty):
    cohort = simulate(effect)
    cohort.samples["os_days"] //= 30
    patients, trial, x = prepared(cohort, 20)
    ordered = x.take(trial.risk.order, axis=1)
    nested = ridge_cox(ordered, range(1, 21), penalty, trial.risk)
    for size in (1, 2, 7, 20):
        expected = lifelines_cox(x[:size], patients, penalty)
        assert_allclose(nested[size - 1, :size], expected, atol=2e-3)
        assert_allclose(ridge_cox(ordered[:size], [size], penalty, trial.risk)[0], expected, atol=2e-3)


def test_a_gene_with_one_wild_value_or_a_twin_still_converges(simulate):
    cohort = simulate(effect=1, n=300)
    cohort.values[2, cohort.samples["os_days"].where(cohort.samples["os_event"] == 1).argmin()] = 1e4
    cohort.values[3] = cohort.values[0]
    patients, trial, x = prepared(cohort, 4)
    assert_allclose(trial.coefficients(x, [1, 2, 3, 4])[-1], lifelines_cox(x, patients, 1.0), atol=0.01)


def test_a_patients_outcome_takes_no_part_in_its_own_score(simulate):
    patients, trial, x = prepared(simulate(effect=1), 5)
    held_out = trial.fold == 0
    other = CoxCrossValidation(
        replace(patients, time=np.where(held_out, 9 - patients.time, patients.time)), np.random.default_rng(0)
    )
    before, after = trial.scores(x, [5])[0], other.scores(x, [5])[0]
    assert_allclose(after[held_out], before[held_out])
    assert not np.allclose(after[~held_out], before[~held_out], atol=0.01)


def test_the_published_procedure_is_reproduced(simulate):
    patients, trial, x = prepared(simulate(), 8)
    predicted = lifelines_cox(x, patients, 0).to_numpy() @ x
    high, time, event = predicted > np.median(predicted), patients.time, patients.event
    expected = logrank_test(time[high], time[~high], event[high], event[~high]).p_value
    assert trial.published_p(x, [8])[0] == pytest.approx(expected)


@pytest.mark.slow
def test_noise_fools_the_published_test_and_not_the_permutation_test(simulate):
    honest, published = [], []
    for seed in range(60):
        _, trial, x = prepared(simulate(n=80, seed=seed), 15)
        orders = [np.arange(80), *shuffles(80, 19, np.random.default_rng(seed))]
        z = trial.z_of_each((x.take(order, axis=1) for order in orders), [15], lambda done: None)[:, 0]
        honest.append(permutation_p(z[0], z[1:]))
        published.append(trial.published_p(x, [15])[0])
    assert np.mean(np.array(honest) <= 0.05) < 0.12 and 0.4 < np.mean(honest) < 0.65
    assert np.mean(np.array(published) <= 0.05) > 0.7


def test_a_planted_signature_is_found_and_saved(simulate, tmp_path):
    cohort = simulate(effect=1)
    cohort.values[5], cohort.values[6, ::2] = 3, np.nan
    signature(cohort, "G0", "g1", "G2", "G5", "G6", "NOPE").save(tmp_path)
    result = SignatureResult.load(tmp_path)
    found = result.comparison
    assert found.p_value == 0.01 and found.groups["lower"][1] > 1 and result.percentile > 95
    assert result.genes["gene"].tolist() == ["G0", "G1", "G2"] and result.unknown == ("NOPE",)
    assert_allclose(result.genes["coefficient"], [1, -1, 0], atol=0.35)
    assert "G5, G6" in found.remarks[0] and "permutation" in result.methods_paragraph()
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert [name for name in summary if name.startswith("p_")] == ["p_value"]
    assert not any("p_value" in table for table in result.tables().values())
    assert signature(cohort, "G0", "G1", "G2").statistic == result.statistic


def test_a_small_panel_has_no_percentile(simulate):
    result = signature(simulate(genes=5), "G0", "G1")
    assert result.summary()["percentile"] is None and "too few expressed" in result.comparison.remarks[0]


@pytest.mark.parametrize(
    ("n", "genes", "message"),
    [
        (120, [], "at least one"),
        (120, ["X"], "none of these"),
        (12, ["G0"], "10 events"),
        (120, [f"G{i}" for i in range(101)], "100 genes at most"),
    ],
)
def test_unfit_signatures_are_refused(simulate, n, genes, message):
    with pytest.raises(Refusal, match=message):
        signature(simulate(n=n, genes=110), *genes)


def test_rankings_are_judged(simulate, tmp_path):
    cohort = simulate(effect=1)
    patients = select_patients(cohort.samples, OutcomeSettings())
    rankings = {"good": np.arange(60), "bad": np.arange(59, 49, -1)}
    judge_ranking(cohort, patients, rankings, 0, silent, permutations=99).save(tmp_path)
    judged = Judged.load(tmp_path)
    good, bad = (judged.signatures[judged.signatures["method"] == name] for name in rankings)
    assert good["size"].tolist() == judged.band["size"].tolist() == list(range(1, 21))
    assert good["genes"].iloc[2] == "G0 G1 G2" and good["z"].iloc[1] > judged.band["high"][1]
    assert (good["p_value"] == 0.01).all() and (bad["best_size_p"] > 0.05).all()
    assert bad["best_size_p"].iloc[0] >= bad["p_value"][bad["z"].idxmax()]
    assert judged.wins("bad").to_numpy().tolist() == [["good", 10, 0, 10]]
    curves = judged.curves("bad", 3)
    assert (curves.p_value, curves.concordance) == tuple(bad[["p_value", "concordance"]].iloc[2])
    assert signature(cohort, "G59", "G58", "G57").comparison.p_value == curves.p_value


def test_noise_picked_for_prognostic_groups_is_not_significant(simulate):
    cohort = simulate(effect=2, genes=4000)
    groups = cohort.values[0] - cohort.values[1] > 0
    patients = select_patients(cohort.samples, OutcomeSettings())
    gap = np.abs(cohort.values[2:, groups].mean(axis=1) - cohort.values[2:, ~groups].mean(axis=1))
    rankings = {"noise": 2 + np.argsort(-gap)}
    naive, within = (
        judge_ranking(cohort, patients, rankings, groups=seen, permutations=99).signatures["best_size_p"][0]
        for seen in (None, groups)
    )
    assert naive <= 0.05 < within
