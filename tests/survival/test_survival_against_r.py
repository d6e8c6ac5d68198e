"""Answers of R's survival 3.5.3 on trial.csv, read as `d`, with `y <- Surv(d$os_months, d$os_event)`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from exprism.analysis.survival import OutcomeSettings, adjust, compare_variable, screen, select_patients
from exprism.analysis.survival.risk import RiskSets


@pytest.fixture(scope="module")
def patients(trial):
    return select_patients(trial, OutcomeSettings())


@pytest.fixture(scope="module")
def arms(trial, patients):
    return compare_variable(trial, patients, "arm")


def test_curves(arms):
    # summary(survfit(y ~ arm, d, conf.type = "log-log"), times = c(0, 6, 24))
    expected = {
        ("a", 6): [0.8641975309, 0.67737190224, 0.9467813129],
        ("a", 24): [0.4304812834, 0.23709132745, 0.6104439096],
        ("b", 0): [0.9687500000, 0.79819302104, 0.9955381195],
        ("b", 24): [0.3886836344, 0.20931429752, 0.5649573535],
        ("c", 6): [0.5889423077, 0.37023403838, 0.7542037134],
        ("c", 24): [0.1542467949, 0.03974913498, 0.3384672383],
    }
    for (arm, month), values in expected.items():
        so_far = arms.curves[(arms.curves["group"] == arm) & (arms.curves["time"] <= month / 12)]
        assert_allclose(so_far[["survival", "lower", "upper"]].iloc[-1], values, rtol=1e-8)
    assert arms.at_risk([0, 0.5, 2]).to_numpy().tolist() == [[32, 26, 9], [32, 20, 10], [26, 14, 3]]
    assert arms.curves.groupby("group")[["time", "survival"]].first().to_numpy().tolist() == [[0, 1]] * 3


def test_medians(arms):
    # summary(survfit(y ~ arm, d, conf.type = "log-log"))$table
    months = 12 * arms.groups[["median", "median_lower", "median_upper"]]
    assert_allclose(months, [[18, 13, 28], [20, 14, 28], [8, 4, 12]])


def test_the_median_of_a_curve_that_rests_on_one_half():
    # survfit(Surv(1:8, rep(1, 8)) ~ 1, conf.type = "log-log")
    samples = pd.DataFrame(
        {"os_years": [*range(1, 9), 1], "os_event": [1] * 8 + [0], "arm": list("aaaaaaaab")}
    )
    groups = compare_variable(samples, select_patients(samples, OutcomeSettings()), "arm").groups
    assert_allclose(groups[["median", "median_lower", "median_upper"]], [[4.5, 1, 7], [np.nan] * 3])


def test_log_rank(trial, patients, arms):
    # survdiff(y ~ arm, d)
    assert arms.p_value == pytest.approx(0.07773168271, rel=1e-8)
    risk = RiskSets.of(patients.time, patients.event)
    members = trial["arm"].to_numpy()[risk.order] == np.array(list("abc"), object)[:, None]
    assert risk.log_rank_chi_square(members) == pytest.approx((5.10898469572, 2))


def test_median_split(trial, patients):
    # survdiff(y ~ I(age > median(age)), d); concordance(y ~ age, d, reverse = TRUE)
    age = compare_variable(trial, patients, "age")
    assert age.groups["patients"].tolist() == [46, 44]
    assert (age.p_value, age.concordance) == pytest.approx((0.1034225128, 0.5767045455))


def test_hazard_ratios(arms):
    # summary(coxph(y ~ arm, d))
    expected = [[1.229377282, 0.6717009236, 2.250061671], [2.015288917, 1.0584081028, 3.837262214]]
    assert_allclose(arms.groups[["hazard_ratio", "lower", "upper"]][1:], expected, rtol=1e-5)
    assert (arms.hazard_ratio, arms.concordance) == pytest.approx((2.015288917, 0.60493607955), rel=1e-5)


def test_adjusted_model(trial, arms):
    # m <- coxph(y ~ arm + age + sex, d); summary(m); cox.zph(m, terms = FALSE)
    expected = [
        [1.192809936, 0.6501612678, 2.188373275, 0.569055290565, 0.44177300091],
        [2.483308642, 1.2556298118, 4.911337524, 0.008943601882, 0.05381497991],
        [1.032807510, 1.0059852155, 1.060344960, 0.016197028708, 0.92172736708],
        [1.241472768, 0.7518676907, 2.049901404, 0.397915795534, 0.98428967775],
    ]
    terms = adjust(trial, arms, ["age", "sex"]).terms.set_index("term")
    assert list(terms.index) == ["b vs a", "c vs a", "age, per unit", "sex: m vs f"]
    assert_allclose(terms, expected, rtol=1e-4)


def test_a_screen_is_near_the_score_test(trial, patients):
    # coxph(y ~ age, d, ties = "breslow")$score, whose variance is the model's and not the shuffles'
    assert screen(trial[["age"]].to_numpy().T, patients).z[0] == pytest.approx(2.815533069**0.5, rel=0.1)
