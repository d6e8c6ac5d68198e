"""Stored answers, which answers/make.R makes with these calls:

results(DESeq(DESeqDataSetFromMatrix(y, samples, design)), alpha = 0.05)
topTable(eBayes(lmFit(y, model.matrix(design, samples)), trend = trend), coef = "groupb")

In each table of counts, rows 0-4 have one huge count, row 5 no reads, row 6 none in group a, and row 7
reads in one sample only.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

from exprism.analysis.core import Normalisation, Units
from exprism.analysis.differential import glm
from exprism.analysis.differential.deseq import filtered_fdr
from exprism.analysis.differential.linear import Design
from exprism.analysis.preprocess.normalisation import size_factors

ANSWERS = Path(__file__).parent / "answers"
HUGE_COUNT = [0, 1, 2, 3, 4]
LONE_COUNT = 7
ON_THE_LINE = {"batch_and_age": [223]}
"""Its dispersion lies at the limit above which none is shrunk, and falls on the other side of it in R."""
DESIGNS = {
    "two_each": (),
    "three_each": (),
    "five_and_nine": (),
    "twelve_each": (),
    "batch": ("batch",),
    "batch_and_age": ("batch", "age"),
    "pairs": ("patient",),
}


@pytest.fixture
def stored(cohort_of):
    def read(name, units=Units.COUNTS, covariates=None):
        table, samples = pd.read_csv(ANSWERS / f"{name}.csv.gz"), pd.read_csv(ANSWERS / f"{name}.samples.csv")
        samples = samples[["group", *(DESIGNS[name] if covariates is None else covariates)]]
        normalisation = Normalisation.NONE if units.logged else Normalisation.MEDIAN_RATIO  # As R was run.
        values = table.filter(regex=r"^s\d")
        return cohort_of(values.to_numpy(), units, normalisation, **samples.to_dict("list")), table.drop(
            columns=values
        )

    return read


@pytest.mark.parametrize("name", DESIGNS)
def test_counts_give_the_answers_of_deseq2(name, stored, compare):
    cohort, theirs = stored(name)
    ours = compare(cohort, *DESIGNS[name], test="deseq2")[1]
    assert_allclose(ours["mean"], theirs["mean"], rtol=1e-5)
    assert_array_equal(ours["p_value"].isna(), theirs["p_value"].isna())

    # Where R's iterations hit their limit of 100, it falls back on a search that can end at a log2 fold
    # change of -25. The next two tests cover such genes.
    settled = theirs["steps"] != 100
    assert settled.mean() > 0.98
    ours, theirs = ours[settled], theirs[settled]
    assert_allclose(ours["log2_fold_change"], theirs["log2_fold_change"], atol=0.01)
    tested = theirs["p_value"].notna() & ~theirs.index.isin(ON_THE_LINE.get(name, []))
    assert_allclose(ours["statistic"][tested], theirs["statistic"][tested], rtol=0.02, atol=0.005)
    assert_array_equal(ours["fdr"] < 0.05, theirs["fdr"] < 0.05)


@pytest.mark.parametrize("name", DESIGNS)
def test_reads_in_one_sample_are_no_discovery(name, stored, compare):
    genes = compare(stored(name)[0], *DESIGNS[name])[1]
    assert not genes["fdr"][LONE_COUNT] < 0.05


def test_the_regression_finds_the_greatest_likelihood_despite_a_huge_count(stored):
    cohort = stored("batch_and_age")[0]
    samples, sizes, counts = cohort.samples, size_factors(cohort.values), cohort.values[HUGE_COUNT]
    columns = np.column_stack([(samples["age"] - 55) / 15, samples["group"] == "b"])
    design = Design(pd.factorize(samples["batch"])[0], columns)
    model = np.hstack([design.membership, columns])

    def misfit(coefficients, y):
        return -stats.nbinom.logpmf(y, 0.5, 0.5 / (0.5 + sizes * np.exp(model @ coefficients))).sum()

    best = [optimize.minimize(misfit, [7, 7, 0, 0], (y,)).x[-1] for y in counts]
    assert_allclose(glm.regress(counts, sizes, design, np.full(5, 2.0)).coefficients[:, -1], best, atol=1e-3)


@pytest.mark.parametrize("name", DESIGNS)
def test_independent_filtering_equals_that_of_deseq2(name, stored):
    theirs = stored(name)[1]
    ours = filtered_fdr(theirs["p_value"].to_numpy(), theirs["mean"].to_numpy())
    assert_allclose(ours, theirs["fdr"], rtol=1e-4, atol=1e-300)


def test_an_outlier_is_withheld_among_few_replicates_and_replaced_among_many(stored, compare):
    result, genes = compare(stored("three_each")[0], test="deseq2")
    assert genes.loc[HUGE_COUNT, ["statistic", "p_value", "fdr"]].isna().all(axis=None)
    assert any("far from the rest" in remark for remark in result.remarks)
    result, genes = compare(stored("twelve_each")[0], test="deseq2")
    assert (genes["log2_fold_change"][HUGE_COUNT].abs() < 1).all()
    assert any("replaced" in remark for remark in result.remarks)


@pytest.mark.parametrize(
    ("name", "units", "covariates"),
    [
        ("logs", Units.LOG, ()),
        ("ratios", Units.LOG_RATIO, ()),
        ("logs_with_gaps", Units.LOG, ("batch", "age")),
        ("paired_logs_with_gaps", Units.LOG, ("patient",)),
    ],
)
def test_logs_give_the_answers_of_limma(name, units, covariates, stored, compare):
    cohort, theirs = stored(name, units, covariates)
    ours = compare(cohort, *covariates)[1]
    assert_allclose(ours[theirs.columns[:3]], theirs.iloc[:, :3], rtol=1e-4, atol=1e-4)
    assert_allclose(ours[["p_value", "fdr"]], theirs[["p_value", "fdr"]], rtol=1e-3)


@pytest.mark.parametrize("test", ["moderated", "deseq2"])
@pytest.mark.parametrize("name", ["batch", "pairs"])
def test_the_declared_design_is_fitted_unasked(name, test, stored, compare):
    cohort = stored(name)[0]
    asked, unasked = compare(cohort, *DESIGNS[name], test=test)[1], compare(cohort, test=test)[1]
    assert_allclose(unasked["p_value"], asked["p_value"])
