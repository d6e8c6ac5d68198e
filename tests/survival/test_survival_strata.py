"""Strata and small groups.

Answers are of R's survival 3.8.12 on trial.csv, read as `d`, with `y <- Surv(d$os_months, d$os_event)` and
`d$batch <- paste0("b", (0:89) %% 3)`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.survival import (
    OutcomeSettings,
    adjust,
    compare_score,
    compare_variable,
    screen,
    select_patients,
)
from exprism.analysis.survival.adjustment import WithAdjusted
from exprism.analysis.survival.expression import genome_wide_fdr, split_p_values
from exprism.analysis.survival.held_out import ridge_cox
from exprism.analysis.survival.small_groups import small_group_test, small_groups


def everyone(samples, **settings):
    return select_patients(samples, OutcomeSettings(**settings))


@pytest.fixture(scope="module")
def batched(trial):
    return trial.assign(batch=[f"b{i % 3}" for i in range(90)])


@pytest.fixture(scope="module")
def pooled(simulate):
    """Two cancers that differ in every gene and fivefold in hazard. Within each, no gene matters."""
    cohort = simulate(n=200, genes=400)
    second = np.arange(200) % 2 == 1
    samples = cohort.samples.assign(cancer_type=np.where(second, "GBM", "LUSC"))
    samples["os_days"] = np.ceil(samples["os_days"] / np.where(second, 5, 1))
    shifts = np.random.default_rng(1).choice([-2, 2], (400, 1))
    return replace(cohort, values=cohort.values + shifts * second, samples=samples)


def test_stratified_groups_are_as_in_r(batched):
    # survdiff(y ~ arm + strata(batch), d); f <- coxph(y ~ arm + strata(batch), d); concordance(f)
    found = compare_variable(batched, everyone(batched), "arm")
    assert (found.p_value, found.concordance) == pytest.approx((0.15897255666, 0.60663764962), rel=1e-8)
    expected = [[1.2176457714, 0.65246020648, 2.2724163249], [1.8729353569, 0.96699467615, 3.627617543]]
    assert_allclose(found.groups[["hazard_ratio", "lower", "upper"]][1:], expected, rtol=1e-5)
    assert "within their own batch" in found.methods_paragraph()

    # g <- coxph(y ~ arm + age + strata(batch), d); cox.zph(g, terms = FALSE)
    terms = adjust(batched, found, ["age"]).terms
    assert_allclose(terms["p_value"], [0.530229280754, 0.015829322803, 0.01959992788], rtol=1e-4)
    assert_allclose(terms["proportional_p"], [0.504855624253, 0.024713318542, 0.817271559845], rtol=1e-4)


def test_a_stratified_score_is_as_in_r(batched):
    # concordance(y ~ age + strata(batch), d, reverse = TRUE); coxph(y ~ scale(age) + strata(batch), d)
    patients = everyone(batched)
    assert compare_variable(batched, patients, "age").concordance == pytest.approx(0.58052230686)
    risk, age = patients.risk_sets(), (batched["age"] - batched["age"].mean()) / batched["age"].std()
    assert ridge_cox(age.to_numpy()[None, risk.order], [1], 1e-6, risk)[0, 0] == pytest.approx(
        0.241945, abs=1e-3
    )


def test_the_stratum_itself_and_its_twin_are_compared_across_strata(pooled):
    samples = pooled.samples.assign(organ=pooled.samples["cancer_type"].str.lower())
    itself, twin = (compare_variable(samples, everyone(samples), name) for name in ("cancer_type", "organ"))
    assert itself.p_value == pytest.approx(twin.p_value) and itself.p_value < 1e-8
    assert not itself.remarks and "confounded with “cancer_type”" in twin.remarks[0]
    by_gene = compare_score(samples, everyone(samples), pooled.values[0])
    terms = adjust(samples, by_gene, ["cancer_type"]).terms
    assert terms["p_value"].iloc[-1] < 1e-8


@pytest.mark.parametrize("split", ["median", "tertile"])
def test_genes_that_only_tell_the_cancer_type_predict_nothing(pooled, split):
    rows, patients = np.arange(400), everyone(pooled.samples)
    blind = everyone(pooled.samples.drop(columns="cancer_type"))
    assert (split_p_values(pooled, rows, blind, split) < 0.05).mean() > 0.9
    assert 0.02 < (split_p_values(pooled, rows, patients, split) < 0.05).mean() < 0.08
    found = screen(pooled.values, patients)
    assert found.p_value.min() > 0.05 and found.z.std() == pytest.approx(1, abs=0.1)


@pytest.mark.slow
def test_signatures_within_strata_find_only_what_is_planted(pooled):
    def p_value(cohort, first):
        genes = tuple(f"G{first + i}" for i in range(5))
        return SIGNATURE.fit(cohort, SIGNATURE.settings(genes=genes, permutations=99)).comparison.p_value

    assert p_value(replace(pooled, samples=pooled.samples.drop(columns="cancer_type")), 0) == 0.01
    assert sum(p_value(pooled, first) <= 0.05 for first in range(0, 50, 5)) <= 2
    sooner = pooled.samples["os_days"] * np.exp(8 - pooled.values[0] + 2 * (np.arange(200) % 2))
    assert p_value(replace(pooled, samples=pooled.samples.assign(os_days=np.ceil(sooner / 200))), 0) == 0.01


@pytest.mark.slow
@pytest.mark.parametrize("split", ["median", "quartile"])
def test_the_genome_wide_fdr_is_that_of_a_loop_over_genes(simulate, split):
    cohort = simulate(effect=0.6, genes=25)
    cohort = replace(cohort, samples=cohort.samples.assign(batch=["x", "y", "z"] * 40))
    patients = everyone(cohort.samples)
    logs = log_expression(cohort)
    looped = np.array([compare_score(cohort.samples, patients, row, split).p_value for row in logs])
    assert_allclose(split_p_values(cohort, np.arange(25), patients, split), looped, rtol=1e-6)
    assert genome_wide_fdr(looped[0], looped[1:]) == pytest.approx(false_discovery_control(looped)[0])


def staged(rng, effect):
    stage = np.repeat(np.arange(6), [100, 100, 80, 5, 2, 1])
    death, leaving = rng.exponential(np.exp(-effect * np.minimum(stage, 2))), rng.uniform(0, 1.2, len(stage))
    outcome = {"os_years": np.minimum(death, leaving), "os_event": 1.0 * (death <= leaving)}
    return pd.DataFrame({**outcome, "stage": np.array(list("abcdef"))[stage]}).rename(index=str)


def test_small_groups_cost_the_large_ones_next_to_nothing():
    samples = staged(np.random.default_rng(0), 0.7)
    samples.iloc[-1, :2] = 0.001, 1
    large = samples[samples["stage"] < "d"]
    found, alone = (compare_variable(each, everyone(each), "stage") for each in (samples, large))
    assert found.p_value == pytest.approx(alone.p_value / 0.9) and found.p_value < 1e-8
    assert found.small_groups == ("d", "e", "f")


@pytest.mark.slow
def test_small_groups_keep_the_error_rate_and_can_still_be_found():
    rng = np.random.default_rng(0)
    null = []
    for _ in range(100):
        samples = staged(rng, 0)
        patients, codes = everyone(samples), pd.factorize(samples["stage"])[0]
        null.append(small_group_test(patients, codes, small_groups(patients, codes))[0])
    assert np.mean(np.array(null) <= 0.05) <= 0.09
    samples.loc[samples["stage"] == "d", ["os_years", "os_event"]] = 0.001, 1
    assert compare_variable(samples, everyone(samples), "stage").p_value <= 0.05


def test_a_picked_score_has_its_ordinary_p_beside_the_corrected_one(simulate):
    cohort = simulate(effect=0.4)
    patients, score = everyone(cohort.samples), cohort.values[0]
    picked = compare_score(cohort.samples, patients, score, family=cohort.values.T)
    plain = compare_score(cohort.samples, patients, score)
    assert picked.p_values == {"Corrected p": picked.p_value, "Uncorrected p": plain.p_value}
    assert plain.p_values == {"Log-rank p": plain.p_value}


def test_methods_say_what_was_done(trial):
    samples = trial.assign(group=["normal"] * 4 + ["tumour"] * 86)
    samples.iloc[10:20, samples.columns.get_loc("sex")] = None
    found = compare_variable(samples, everyone(samples, horizon=2), "age", "tertile")
    text = found.methods_paragraph()
    for fact in (
        "normal tissue, 4",
        "between the two groups",
        "censored at year 2",
        "top third vs bottom third",
    ):
        assert fact in text
    assert "P0" not in text
    model = adjust(samples, found, ["sex"])
    assert model.patients.n < found.patients.n
    both = WithAdjusted(found, model)
    assert (
        f"adjusted for sex, was fitted to the overall survival of {model.patients.n} patients"
        in both.methods_paragraph()
    )
    assert both.summary()["adjusted"]["patients"] == model.patients.n
