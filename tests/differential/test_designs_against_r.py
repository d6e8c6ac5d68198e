"""Every kind of contrast in one experiment, against the answers that answers/make_designs.R stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exprism.analysis.core import Normalisation, Units
from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings

ANSWERS = Path(__file__).parent / "answers" / "designs"
HIGH = {"by": "treatment", "case": "high", "control": "vehicle"}
DRUG = {"by": "arm", "case": "drug", "control": "vehicle"}
QUESTIONS = {
    "pair_of_three": ("batch", HIGH | {"covariates": ("genotype",)}),
    "any_difference": ("batch", {"by": "treatment"}),
    "any_difference_alone": ("", {"by": "treatment"}),
    "within": ("batch", HIGH | {"within": "genotype=KO", "covariates": ("age",)}),
    "interaction": ("batch", DRUG | {"interaction": "genotype"}),
    "any_interaction": ("batch", {"by": "treatment", "interaction": "genotype"}),
    "slope": ("batch", {"by": "age", "covariates": ("genotype",)}),
    "slope_interaction": ("", {"by": "age", "interaction": "genotype"}),
    "paired_pair_of_three": ("animal", HIGH),
    "paired_any_difference": ("animal", {"by": "treatment"}),
    "paired_any_interaction": ("animal", {"by": "treatment", "interaction": "genotype"}),
}
"""The batch or the animal that the sample table has, and the settings."""
ON_THE_LINE = {"any_interaction": [329], "paired_any_interaction": [139]}
"""Its dispersion lies at the limit above which none is shrunk, and falls on the other side of it in R."""


@pytest.fixture
def asked(cohort_of):
    def ask(name, engine):
        declared, settings = QUESTIONS[name]
        samples = pd.read_csv(ANSWERS / "samples.csv")
        samples = samples[["treatment", "genotype", "arm", "age", *filter(None, [declared])]].to_dict("list")
        if engine == "limma":
            cohort = cohort_of(pd.read_csv(ANSWERS / "logs.csv.gz"), Units.LOG, Normalisation.NONE, **samples)
        else:
            cohort = cohort_of(pd.read_csv(ANSWERS / "counts.csv.gz"), **samples)
        test = "moderated" if engine == "limma" else engine
        result = DIFFERENTIAL.fit(cohort, DifferentialSettings(**settings, test=test))
        tables = {
            stem: table.set_index("gene").loc[cohort.genes["gene"]] for stem, table in result.tables().items()
        }
        return result, tables, pd.read_csv(ANSWERS / f"{name}.csv.gz")

    return ask


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_design_gives_the_answers_of_limma(name, asked):
    result, tables, theirs = asked(name, "limma")
    ours = tables["estimates"]
    assert result.accounting.startswith("24 of 24 samples used")
    assert_allclose(ours["statistic"], theirs["limma_statistic"], rtol=1e-4, atol=1e-4)
    assert_allclose(ours[["p_value", "fdr"]], theirs[["limma_p", "limma_fdr"]], rtol=1e-3)
    assert result.directional == ("limma_change" in theirs)
    if result.directional:
        assert_allclose(
            ours[["log2_fold_change", "ci_lower"]], theirs[["limma_change", "limma_lower"]], atol=1e-4
        )


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_design_gives_the_answers_of_deseq2(name, asked):
    result, tables, theirs = asked(name, "deseq2")
    ours = tables["estimates"]
    assert_array_equal(ours["fdr"].isna(), theirs["deseq2_fdr"].isna())
    tested = ours["p_value"].notna().to_numpy() & (theirs["steps"] != 100).to_numpy()  # R's limit.
    tested[ON_THE_LINE.get(name, [])] = False
    assert tested.mean() > 0.98
    assert_allclose(ours["statistic"][tested], theirs["deseq2_statistic"][tested], rtol=0.02, atol=0.005)
    assert_array_equal(ours["fdr"] < 0.05, theirs["deseq2_fdr"] < 0.05)
    if result.directional:
        assert_allclose(ours["log2_fold_change"][tested], theirs["deseq2_change"][tested], atol=0.01)
        assert_allclose(ours["ci_lower"][tested], theirs["deseq2_lower"][tested], atol=0.02)


@pytest.mark.parametrize(("engine", "tolerance"), [("limma", 1e-4), ("deseq2", 0.01)])
def test_both_engines_give_every_coefficient_by_name(engine, tolerance, asked):
    _, tables, theirs = asked("interaction", engine)
    ours = tables["coefficients"].drop(columns="symbol")
    assert list(ours) == [
        "Intercept",
        "batch=y vs batch=x",
        "drug vs vehicle",
        "genotype=KO vs genotype=WT",
        "drug vs vehicle × genotype=KO vs genotype=WT",
    ]
    assert_allclose(ours, theirs.filter(like=f"{engine}."), atol=tolerance)


def test_group_means_and_the_largest_difference_are_those_of_a_plain_loop(asked):
    ours = asked("any_difference_alone", "limma")[1]["estimates"]
    logs, samples = pd.read_csv(ANSWERS / "logs.csv.gz").to_numpy(), pd.read_csv(ANSWERS / "samples.csv")
    means = {
        f"mean in {name}": logs[:, samples["treatment"] == name].mean(axis=1)
        for name in ("vehicle", "low", "high")
    }
    assert_allclose(ours[list(means)], pd.DataFrame(means), atol=1e-4)
    assert_allclose(ours["log2_fold_change"], np.ptp(list(means.values()), axis=0), atol=1e-4)
