"""The reference group, hidden groups, cut-offs, and the variable that a page opens on."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import multivariate_logrank_test

from exprism.analysis.survival import OutcomeSettings, compare_score, compare_variable, select_patients
from exprism.analysis.survival.grouping import most_prognostic
from exprism.analysis.survival.splits import SPLITS


def followed(seed, n=120, effect=1.0):
    rng = np.random.default_rng(seed)
    arm = rng.choice(["a", "b", "c"], n)
    time = rng.exponential(900 * np.exp(-effect * (arm == "c")))
    noise = {f"noise{i}": rng.choice(["x", "y"], n) for i in range(4)} | {"age": rng.integers(30, 80, n)}
    samples = pd.DataFrame({**noise, "arm": arm, "os_days": time, "os_event": 1 * (rng.random(n) < 0.8)})
    samples.index = samples.index.map("S{}".format)
    return samples, select_patients(samples, OutcomeSettings())


def test_hazard_ratios_follow_the_reference_and_the_p_does_not():
    samples, patients = followed(0)
    usual = compare_variable(samples, patients, "arm")
    found = usual.relative_to("c")
    terms = pd.get_dummies(samples["arm"])[["a", "b"]].join(samples[["os_days", "os_event"]])
    expected = CoxPHFitter().fit(terms, "os_days", "os_event").summary
    assert found.groups["group"].tolist() == ["c", "a", "b"]
    assert found.groups["patients"].tolist() == samples["arm"].value_counts()[["c", "a", "b"]].tolist()
    np.testing.assert_allclose(
        found.groups[["hazard_ratio", "lower", "upper"]][1:],
        expected[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]],
        rtol=1e-3,
    )
    assert found.p_value == usual.p_value
    assert "vs c," in found.methods_paragraph()


def test_some_groups_are_tested_by_themselves_and_one_is_not_tested():
    samples, patients = followed(0)
    whole, kept = compare_variable(samples, patients, "arm"), samples[samples["arm"] != "c"]
    expected = multivariate_logrank_test(kept["os_days"], kept["arm"], kept["os_event"]).p_value
    assert whole.among(["a", "b"]).p_value == pytest.approx(expected)
    assert whole.p_value < 0.001 < expected
    assert np.isnan(whole.among(["b"]).p_value)


@pytest.mark.parametrize("split", SPLITS)
def test_the_cut_offs_give_back_the_groups(split):
    samples, patients = followed(1)
    for score in (samples["age"].to_numpy(float), -7 + 1e-4 * np.random.default_rng(0).normal(size=120)):
        found = compare_score(samples, patients, score, split)
        members = found.assignments.groupby("group")["sample"].agg(set)
        assert set(samples.index[score <= found.cut_offs[0]]) == members["Low"]
        assert set(samples.index[score > found.cut_offs[1]]) == members["High"]


@pytest.mark.slow
def test_the_most_prognostic_variable_is_found_and_its_p_holds_where_none_is():
    names = [*(f"noise{i}" for i in range(4)), "age", "arm"]
    assert most_prognostic(*followed(0), names) == "arm"
    picked = []
    for seed in range(40):
        samples, patients = followed(seed, 60, effect=0)
        found = compare_variable(samples, patients, most_prognostic(samples, patients, names))
        picked.append(corrected := found.picked_from(len(names)))
        assert corrected.groups["upper"].iloc[1] > found.groups["upper"].iloc[1]
    assert (
        sum(each.p_value < 0.05 for each in picked) <= 4 < sum(each.uncorrected_p < 0.05 for each in picked)
    )
