"""Replicates, pairs and batches, which a comparison allows for unasked."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from exprism.analysis.core import Normalisation, Units
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.differential import DIFFERENTIAL


def hits(genes):
    return int((genes["fdr"] < 0.05).sum())


@pytest.fixture
def logs_of(cohort_of):
    return lambda values, **variables: cohort_of(8 + values, Units.LOG, Normalisation.NONE, **variables)


def test_three_samples_of_each_patient_give_the_answer_of_their_means(logs_of, compare):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(12), 3)
    values = rng.normal(size=(600, 12))[:, patient] + rng.normal(0, 0.2, (600, 36))
    group = np.where(patient < 6, "a", "b")
    result, genes = compare(logs_of(values, group=group, patient=[f"p{i}" for i in patient]))
    of_means = compare(logs_of(values.reshape(600, 12, 3).mean(axis=2), group=group[::3]))[1]
    assert_allclose(genes["p_value"], of_means["p_value"], rtol=1e-3)
    assert hits(genes) == 0 and hits(compare(logs_of(values, group=group))[1]) > 50
    assert (result.n_case, result.n_control, result.verdict) == (6, 6, Verdict.NOT_SIGNIFICANT)
    assert "36 of 36 samples used" in result.accounting
    assert "samples of 12 patients with several in a group were combined" in result.methods_paragraph()


def test_deseq2_sums_replicates(simulate, cohort_of, compare):
    counts, group = simulate(n=4)
    half = np.random.default_rng(0).binomial(counts.astype(int), 0.5)
    split = cohort_of(np.hstack([half, counts - half]), group=group * 2, donor=list("pqrstuvw") * 2)
    whole = cohort_of(counts, group=group)
    assert_allclose(*(compare(each, test="deseq2")[1]["p_value"] for each in (split, whole)))


@pytest.mark.parametrize(
    ("pairs", "cases", "controls", "sizes", "paired"),
    [
        (12, 0, 0, (12, 12), 12),
        (12, 40, 0, (12, 12), 12),
        (12, 2, 2, (12, 12), 12),
        (3, 20, 20, (23, 23), 3),
        (3, 40, 0, (40, 3), 0),
    ],
)
def test_partly_paired_patients_keep_the_error_rate(pairs, cases, controls, sizes, paired, logs_of, compare):
    rng = np.random.default_rng(1)
    patient = np.r_[np.arange(pairs), np.arange(pairs + cases + controls)]
    group = ["a"] * pairs + ["b"] * (pairs + cases) + ["a"] * controls
    # Genes run from no likeness within a patient to nearly nothing else.
    likeness = np.linspace(0, 0.95, 3000)[:, None]
    values = likeness**0.5 * rng.normal(size=(3000, patient.max() + 1))[:, patient]
    values += (1 - likeness) ** 0.5 * rng.normal(size=values.shape)
    result, genes = compare(logs_of(values, group=group, patient=[f"p{i}" for i in patient]))
    assert ((result.n_case, result.n_control), result.adjustment.pairs) == (sizes, paired)
    assert (genes["p_value"] < 0.05).mean() < 0.062


def test_pairing_finds_what_patients_hide_and_can_be_declined(logs_of, compare):
    rng = np.random.default_rng(0)
    patient, group = np.tile(np.arange(10), 2), ["a"] * 10 + ["b"] * 10
    values = rng.normal(0, 2, (400, 10))[:, patient] + rng.normal(0, 0.2, (400, 20))
    values[:30, 10:] += 0.8
    cohort = logs_of(values, group=group, patient=[f"p{i}" for i in patient])
    result, genes = compare(cohort)
    assert hits(genes[:30]) == 30 and "paired within 10 patients" in result.model
    unpaired = DIFFERENTIAL.fit(cohort, result.settings.model_copy(update={"pairing": "unpaired"}))
    assert (unpaired.n_case, unpaired.n_control, unpaired.adjustment.pairs) == (5, 5, 0)
    assert hits(unpaired.genes) <= 1


@pytest.mark.parametrize("name", ["batch", "cancer_type"])
def test_a_lopsided_batch_is_adjusted_for_and_a_confounded_one_is_named(name, logs_of, compare):
    rng = np.random.default_rng(0)
    group, second = np.repeat(["a", "b"], 30), np.isin(np.arange(60), [*range(6), *range(36, 60)])
    values = rng.normal(size=(600, 60)) + rng.normal(0, 2, (600, 1)) * second
    values[:30, 30:] += 2
    result, genes = compare(logs_of(values, group=group, **{name: np.where(second, "y", "x")}))
    assert hits(genes[:30]) >= 28 and hits(genes[30:]) <= 5
    assert result.adjustment.within == (name,) and result.verdict is Verdict.SIGNIFICANT

    result = compare(logs_of(values, group=group, **{name: np.where(group == "a", "y", "x")}))[0]
    assert result.verdict is Verdict.CONFOUNDED
    assert f"confounded with “{name}”" in result.remarks[0]
    assert f"confounded with “{name}”" in result.methods_paragraph()


def test_samples_without_a_batch_stay_as_a_batch_of_their_own(logs_of, compare):
    values, batch = np.random.default_rng(0).normal(size=(100, 12)), ["x", "y", None] * 4
    result = compare(logs_of(values, group=np.repeat(["a", "b"], 6), batch=batch))[0]
    assert (result.n_case, result.n_control, result.adjustment.within) == (6, 6, ("batch",))


def test_one_patient_a_group_is_compared_by_sample_and_says_so(simulate, cohort_of, compare):
    counts, group = simulate(n=3)
    result = compare(cohort_of(counts, group=group, donor=list("pppqqq")))[0]
    assert (result.n_case, result.verdict) == (3, Verdict.CONFOUNDED)
    assert any("may not hold in other people" in remark for remark in result.remarks)


def test_cooks_distance_is_claimed_only_where_it_was_used(simulate, cohort_of, compare):
    counts, group = simulate(n=4)
    cohort = cohort_of(counts, group=group)
    assert "Cook's distance" in compare(cohort, test="deseq2")[0].methods_paragraph()
    paired = replace(cohort, samples=cohort.samples.assign(patient=list("pqrs") * 2))
    assert "Cook's distance" not in compare(paired, test="deseq2")[0].methods_paragraph()
