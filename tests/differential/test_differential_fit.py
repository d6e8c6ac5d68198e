import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from exprism.analysis.core import Normalisation, Units
from exprism.analysis.differential import (
    DIFFERENTIAL,
    DifferentialResult,
    DifferentialSettings,
    two_group_test,
)
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.matrix import shuffled
from exprism.analysis.differential.prior import fit_prior
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.stats.two_groups import ContrastSettings, contrast_masks

BOTH_TESTS = pytest.mark.parametrize("units", [Units.COUNTS, Units.LINEAR])


def in_units(counts, units):
    return counts if units is Units.COUNTS else counts / size_factors(counts)


@BOTH_TESTS
def test_planted_genes_come_first_and_vanish_with_shuffled_labels(units, simulate, cohort_of, compare):
    counts, group = simulate()
    result, genes = compare(cohort_of(in_units(counts, units), units, group=group))
    assert set(result.genes["gene"][:40]) == set(genes["gene"][:40])
    assert genes["log2_fold_change"][:40].mean() == pytest.approx(2, abs=0.15)
    assert (genes["fdr"][:40] < 0.05).all()
    assert 0 <= result.shuffled_hits <= 3


@BOTH_TESTS
def test_one_gene_in_twenty_reaches_five_percent_by_chance(units, simulate, cohort_of, compare):
    counts, group = simulate(n=20, planted=0, genes=2000)
    genes = compare(cohort_of(in_units(counts, units), units, group=group))[1]
    assert 0.03 < (genes["p_value"] < 0.05).mean() < 0.07


@BOTH_TESTS
def test_swapping_the_groups_turns_the_sign_and_other_samples_take_no_part(units, simulate, cohort_of):
    counts, _ = simulate()
    position = np.arange(16)
    a, b = position < 6, position >= 8
    forward = two_group_test(cohort_of(counts, units), b, a)
    counts[:, 6:8] = np.nan
    backward = two_group_test(cohort_of(counts, units), a, b)
    assert list(forward) == ["mean", "log2_fold_change", "statistic", "p_value", "fdr"]
    assert_allclose(forward["statistic"], -backward["statistic"], atol=1e-4)


def test_deseq2_rounds_fractions_fills_a_gap_and_leaves_out_a_gene_with_many(simulate, cohort_of, compare):
    counts, group = simulate()
    whole = compare(cohort_of(counts[1:], group=group), test="deseq2")[1]
    counts[0, :4] = np.nan
    result, genes = compare(cohort_of(counts + 0.3, group=group), test="deseq2")
    assert genes.iloc[0, 2:].isna().all()
    assert_allclose(genes["p_value"][1:], whole["p_value"])
    assert "1 gene had too many missing counts, so not tested." in result.remarks
    counts[1, 0] = np.nan
    assert compare(cohort_of(counts, group=group), test="deseq2")[1]["fdr"][1] < 1e-4
    with pytest.raises(Refusal, match="DESeq2 needs read counts"):
        compare(cohort_of(counts, Units.TPM, group=group), test="deseq2")


def test_logs_that_cannot_give_a_difference_are_untested(simulate, cohort_of, compare):
    counts, group = simulate()
    logs = np.log2(counts + 1)
    logs[0], logs[1], logs[2, :8], logs[3, 1:15], logs[4, :3] = 5, np.nan, np.nan, np.nan, np.nan
    result, genes = compare(cohort_of(logs, Units.LOG, Normalisation.NONE, group=group))
    assert genes["p_value"].isna().tolist() == [True] * 4 + [False] * 496
    assert genes["log2_fold_change"][1:3].isna().all()
    assert genes["log2_fold_change"][4] == pytest.approx(logs[4, 8:].mean() - logs[4, 3:8].mean(), abs=1e-5)
    assert set(result.genes["gene"][-4:]) == {"g0", "g1", "g2", "g3"}


@BOTH_TESTS
def test_copies_of_one_sample_are_refused(units, simulate, cohort_of, compare):
    counts, group = simulate(n=3)
    with pytest.raises(Refusal, match="copies"):
        compare(cohort_of(counts[:, [0, 0, 0, 3, 3, 3]], units, group=group))


def test_size_factors_find_the_depth_even_if_every_gene_has_a_zero():
    rng = np.random.default_rng(0)
    depth = np.array([0.5, 1, 1, 2])
    counts = rng.poisson(rng.uniform(200, 900, (400, 1)) * depth).astype(float)
    assert_allclose(size_factors(counts), depth, rtol=0.02)
    counts[np.arange(400), np.arange(400) % 4] = 0
    assert_allclose(size_factors(counts), depth, rtol=0.15)
    counts[:, 0] = 0
    with pytest.raises(Refusal, match="no reads"):
        size_factors(counts)


def test_a_dispersion_that_rises_with_the_mean_gets_a_local_trend():
    rng = np.random.default_rng(0)
    means = 2 ** rng.uniform(3, 12, 2000)
    prior = fit_prior(means, 0.01 * means**0.4 * rng.lognormal(0, 0.3, 2000), residual_df=20)
    at = np.array([20, 200, 2000])
    assert_allclose(prior.trend(at), 0.01 * at**0.4, rtol=0.1)


@BOTH_TESTS
def test_adjusting_for_a_batch_removes_its_genes(units, simulate, cohort_of, compare):
    counts, group = simulate(n=16, planted=0)
    batch = np.isin(np.arange(32), [0, 1, *range(18, 32)])
    counts[:30, batch] *= 4
    cohort = cohort_of(in_units(counts, units), units, group=group, kit=batch + 1.0)
    assert (compare(cohort)[1]["fdr"][:30] < 0.05).sum() >= 25
    assert (compare(cohort, "kit")[1]["fdr"][:30] < 0.05).sum() <= 1


def test_pairing_accounts_for_every_sample(simulate, cohort_of, compare):
    counts, group = simulate(n=10)
    group[9] = "c"
    patient = np.array([1, 2, 3, 4, 5, 6, 7, 8, np.nan, 10, 1, 2, 3, 4, 5, 6, 7, 11, 12, 10])
    cohort = cohort_of(counts, group=group, patient=patient, sex=patient % 2)
    result, genes = compare(cohort, "patient")
    assert result.accounting == (
        "14 of 20 samples used: 7 b vs 7 a. Left out: 1 unlabelled for “patient”; 4 with no other sample "
        "of the same “patient” to be compared with; 1 alone in a group."
    )
    assert "7 in vs 7 b. Left out: 1 unlabelled" in result.renamed({"a": "b", "b": "in"}).accounting
    nested, same = compare(cohort, "sex", "patient")
    assert_allclose(same["p_value"], genes["p_value"])
    assert any("“sex”" in remark and "changes nothing" in remark for remark in nested.remarks)
    assert result.adjustment.pairs == compare(cohort)[0].adjustment.pairs == 7


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["batch"], "confounded with “batch”"),
        (["dose"], "confounded with “dose”"),
        (["patient"], "leaves 0 b and 0 a"),
        (["empty"], "6 unlabelled for “empty”"),
        (["pair", "age", "weight"], "uses up all 6 samples"),
        (["group"], "cannot also be adjusted for"),
        (["colour"], "no variable “colour”"),
    ],
)
def test_designs_that_cannot_answer_are_refused(covariates, message, simulate, cohort_of, compare):
    counts, group = simulate(n=3)
    cohort = cohort_of(
        counts,
        group=group,
        batch=list("xxxyyy"),
        dose=[0.5] * 3 + [1.5] * 3,
        patient=list("pqrstu"),
        empty=[np.nan] * 6,
        pair=list("pqrpqr"),
        age=[30.5, 41, 52, 38, 70, 44],
        weight=[60.5, 82, 71, 90, 55, 66],
    )
    with pytest.raises(Refusal, match=message):
        compare(cohort, *covariates)


@pytest.mark.parametrize(
    ("by", "case", "control", "message"),
    [
        ("", "", "", "Choose from: group"),
        ("kind", "a", "b", "It has: group"),
        ("group", "", "b", "Its groups are: a, b, c"),
        ("group", "z", "b", "no group “z”. Its groups are: a, b, c"),
        ("group", "a", "a", "both case and control"),
        ("group", "a", "c", "“c” has 1 sample"),
    ],
)
def test_a_wrong_contrast_is_refused(by, case, control, message):
    samples = pd.DataFrame({"group": ["a", "a", "b", "b", "c", None]})
    with pytest.raises(Refusal, match=message):
        contrast_masks(samples, ContrastSettings(by=by, case=case, control=control))


def test_the_shuffle_keeps_pairs_and_is_never_the_true_labelling():
    design = Design(np.array([0, 1, 2, 0, 1, 2]), np.array([[0.0], [0], [0], [1], [1], [1]]))
    for seed in range(20):
        labels = shuffled(design, seed).columns[:, -1]
        assert (labels[:3] + labels[3:] == 1).all()
        assert 0 < labels[:3].sum() < 3


def test_a_result_survives_saving_and_names_what_it_read(simulate, cohort_of, compare, tmp_path):
    counts, group = simulate(n=4)
    cohort = cohort_of(counts, group=group, batch=list("xy") * 4, patient=list("pqrstuvw"), age=range(8))
    result = compare(cohort, "batch")[0]
    result.save(tmp_path)
    loaded = DifferentialResult.load(tmp_path)
    assert (loaded.settings, loaded.summary()) == (result.settings, result.summary())
    pd.testing.assert_frame_equal(loaded.tables()["comparison"], result.genes)
    assert loaded.adjustment == result.adjustment
    assert "Adjusted for batch." in loaded.methods_paragraph()
    assert DIFFERENTIAL.variables(cohort.samples, result.settings) == ["group", "batch", "patient"]
    with pytest.raises(Refusal, match="Choose from: group"):
        DIFFERENTIAL.variables(cohort.samples, DifferentialSettings())


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, exprism.analysis.differential;"
        "print(*(name for name in ('gseapy', 'sklearn', 'scipy.stats') if name in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
