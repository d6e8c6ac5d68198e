"""What each design asks, which samples it uses, and why one cannot be estimated."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from exprism.analysis.core import Normalisation, Units
from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult, DifferentialSettings
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.errors import Refusal

DRUG = {"by": "treatment", "case": "drug", "control": "vehicle"}
FACTORS = {
    "genotype": ["WT"] * 6 + ["KO"] * 6,
    "treatment": (["vehicle"] * 3 + ["drug"] * 3) * 2,
    "arm": list("aaabbbcccddd"),
    "age": [9.5, 31, 12, 25, 18, 40, 22, 8, 35, 15, 28, 11],
}


@pytest.fixture
def ask(cohort_of):
    def run(values=None, variables=None, **settings):
        variables = FACTORS if variables is None else variables
        n = len(next(iter(variables.values())))
        values = np.random.default_rng(0).normal(size=(500, n)) if values is None else values
        cohort = cohort_of(8 + values, Units.LOG, Normalisation.NONE, **variables)
        return DIFFERENTIAL.fit(cohort, DifferentialSettings(**settings))

    return run


@pytest.mark.parametrize(
    ("settings", "title", "sentence", "up"),
    [
        (
            DRUG,
            "drug vs vehicle",
            "expression differs between drug and vehicle (treatment)",
            "higher in drug",
        ),
        ({"by": "treatment"}, "drug vs vehicle", "differs between drug and vehicle", "higher in drug"),
        ({"by": "arm"}, "Any difference by arm", "differs among the 4 groups of arm (a, b, c, d)", "changed"),
        (
            DRUG | {"within": "genotype=KO"},
            "drug vs vehicle in KO",
            "among the samples with genotype KO",
            "higher in drug",
        ),
        (
            DRUG | {"interaction": "genotype"},
            "Interaction of drug vs vehicle with genotype",
            "the effect of drug vs vehicle differs between KO and WT",
            "effect more positive in KO",
        ),
        ({"by": "age"}, "Slope on age", "changes linearly with age", "higher with more age"),
    ],
)
def test_a_contrast_says_what_it_tests_and_survives_saving(settings, title, sentence, up, ask, tmp_path):
    ask(**settings).save(tmp_path)
    result = DifferentialResult.load(tmp_path)
    assert (result.title, result.directions[0]) == (title, up)
    assert sentence in result.methods_paragraph() and result.accounting.startswith("12 of 12 samples used")
    assert (result.genes["p_value"] < 0.05).mean() < 0.08 and result.shuffled_hits == 0


def test_an_interaction_is_not_found_where_effects_only_add_up(ask):
    values = np.random.default_rng(1).normal(0, 0.2, (500, 12))
    drug, knockout = np.equal(FACTORS["treatment"], "drug"), np.equal(FACTORS["genotype"], "KO")
    values[:30] += 2 * drug + 3 * knockout
    values[30:50] -= 2 * (drug & knockout)
    result = ask(values, **DRUG, interaction="genotype")
    table = result.full_table.set_index("gene").loc[[f"g{i}" for i in range(500)]]
    calls = Cutoffs(0.01, 2).calls(table)
    assert list(np.flatnonzero(calls)) == list(range(30, 50)) and calls.sum() == -20
    means = table[["mean in drug, KO", "mean in vehicle, KO", "mean in drug, WT", "mean in vehicle, WT"]]
    assert_allclose(means @ [1, -1, -1, 1], table["log2_fold_change"], atol=1e-4)
    truth = np.where(calls, -2, 0)
    assert 0.92 < ((table["ci_lower"] < truth) & (truth < table["ci_upper"])).mean() < 0.98


@pytest.mark.parametrize("unit", [1, 1e-9, 1e6])
def test_a_slope_is_per_unit_whatever_the_unit(unit, ask):
    age, values = np.array(FACTORS["age"]) * unit, np.random.default_rng(0).normal(size=(500, 12))
    genes = ask(values, {"dose": age.astype(np.float32)}, by="dose").genes.set_index("gene")
    assert genes.loc["g7", "log2_fold_change"] == pytest.approx(
        stats.linregress(age, values[7]).slope, rel=1e-3
    )


@pytest.mark.parametrize(("spread", "used"), [(1, 26), (0.4, 6), (3, 6)])
def test_other_groups_add_to_the_variance_only_where_theirs_is_alike(spread, used, ask):
    values = np.random.default_rng(0).normal(size=(2000, 26))
    values[:, 6:] *= spread
    result = ask(values, {"arm": list("aaabbb") + ["c"] * 20}, by="arm", case="b", control="a")
    assert result.accounting.startswith(f"{used} of 26") and (result.n_case, result.n_control) == (3, 3)
    assert ("vary differently" in result.accounting) == (used == 6)
    assert 0.035 < (result.genes["p_value"] < 0.05).mean() < 0.065


@pytest.mark.parametrize(
    ("settings", "pairs", "used"),
    [
        (DRUG | {"interaction": "genotype"}, 8, 16),
        (DRUG | {"within": "genotype=KO"}, 4, 16),
        ({"by": "genotype", "case": "KO", "control": "WT", "within": "treatment=drug"}, 0, 8),
        ({"by": "dose"}, 8, 16),
        ({"by": "age"}, 0, 8),
        ({"by": "arm"}, 0, 8),
    ],
)
def test_animals_measured_twice_keep_the_error_rate(settings, pairs, used, ask):
    rng, animal, second = np.random.default_rng(0), np.repeat(np.arange(8), 2), np.tile([0, 1], 8)
    variables = {
        "patient": [f"m{i}" for i in animal],
        "genotype": np.where(animal < 4, "WT", "KO"),
        "treatment": np.where(second, "drug", "vehicle"),
        "arm": np.array(list("abcd"))[2 * (animal >= 4) + second],
        "dose": second * (0.5 + animal % 3),
        "age": 10.5 + 5 * animal + second,
    }
    result = ask(
        rng.normal(0, 2, (3000, 8))[:, animal] + rng.normal(0, 0.5, (3000, 16)), variables, **settings
    )
    assert result.adjustment.pairs == pairs and result.accounting.startswith(f"{used} of 16")
    assert 0.035 < (result.genes["p_value"] < 0.05).mean() < 0.065


def test_groups_without_replicates_and_incomplete_levels_are_left_out_by_name(ask):
    result = ask(variables={"arm": [*"aaabbbcccd", None]}, by="arm")
    assert result.question.by.groups == ("a", "b", "c")
    assert result.accounting.endswith("Left out: 1 unlabelled for “arm”; 1 alone in a group.")
    more = {
        "genotype": [*FACTORS["genotype"], "het", "het"],
        "treatment": [*FACTORS["treatment"], "drug", "drug"],
    }
    result = ask(variables=more, **DRUG, interaction="genotype")
    assert result.directional and "2 of a “genotype” that lacks one of the groups" in result.accounting


def test_a_level_or_a_variable_may_hold_an_equals_sign(ask):
    variables = {"treatment": FACTORS["treatment"], "t=0": [">=60"] * 6 + ["<60"] * 6}
    assert ask(variables=variables, **DRUG, within="t=0=>=60").title == "drug vs vehicle in t=0 >=60"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            DRUG | {"interaction": "arm"},
            "too few of: vehicle with arm b, vehicle with arm d, drug with arm a",
        ),
        (DRUG | {"interaction": "genotype", "covariates": ("arm",)}, "confounded with “arm”"),
        (DRUG | {"within": "arm=a"}, "leaves 0 drug and 3 vehicle"),
        (DRUG | {"within": "genotype"}, "not VARIABLE=LEVEL"),
        (DRUG | {"within": "genotype=het"}, "no group “het”. Its groups are: WT, KO"),
        (DRUG | {"within": "treatment=drug"}, "“treatment” is tested, so it cannot also be the subset"),
        (DRUG | {"interaction": "genotype", "within": "genotype=KO"}, "cannot also be in the interaction"),
        (DRUG | {"interaction": "colour"}, "no variable “colour”"),
        ({"by": "treatment", "case": "drug"}, "Choose a case and a control"),
        ({"by": "arm", "covariates": ("genotype",)}, "confounded with “genotype”"),
        ({"by": "genotype", "within": "arm=a"}, "“genotype” has 1 group with replicates"),
        ({"by": "level", "within": "arm=a"}, "“level” has 1 value"),
        ({"by": "level", "interaction": "genotype"}, "interaction cannot be estimated"),
        ({"by": "name"}, "“name” has 0 groups with replicates"),
        ({"by": "empty"}, "12 unlabelled for “empty”"),
    ],
)
def test_a_design_that_cannot_be_estimated_is_refused_with_the_reason(settings, message, ask):
    more = {"level": [0.5] * 6 + [1.5] * 6, "name": list("abcdefghijkl"), "empty": [np.nan] * 12}
    with pytest.raises(Refusal, match=message):
        ask(variables=FACTORS | more, **settings)


def test_a_batch_that_follows_genotype_spoils_that_contrast_but_not_the_interaction(ask):
    variables = FACTORS | {"batch": FACTORS["genotype"]}
    assert ask(variables=variables, by="genotype").adjustment.confounded == ("batch",)
    interaction = ask(variables=variables, **DRUG, interaction="genotype")
    assert interaction.adjustment.confounded == ()
    assert_allclose(
        interaction.genes["p_value"], ask(**DRUG, interaction="genotype").genes["p_value"], rtol=1e-6
    )


def test_an_interaction_with_groups_found_in_the_data_has_no_p(ask):
    found = "cluster (from expression)"
    result = ask(variables=FACTORS | {found: FACTORS["genotype"]}, **DRUG, interaction=found)
    assert result.genes["p_value"].isna().all() and "ci_lower" not in result.full_table


def test_the_usual_contrast_of_a_factorial_adjusts_for_the_other_factor(cohort_of):
    cohort = cohort_of(np.ones((20, 12)), **FACTORS)
    assert DIFFERENTIAL.usual(cohort) == DRUG | {"covariates": ["genotype"]}
    lopsided = replace(cohort, samples=cohort.samples.assign(genotype=["WT"] * 10 + ["KO"] * 2))
    assert DIFFERENTIAL.usual(lopsided)["covariates"] == []


def test_any_table_gives_a_refusal_or_accounts_for_every_sample_and_keeps_the_error_rate(ask):
    rng, rates = np.random.default_rng(0), []
    for draw in range(60):
        n = int(rng.integers(6, 26))
        factors = {"arm": "abc", "genotype": "xy", "batch": "pq", "patient": "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:n]}
        table = {
            name: np.where(rng.random(n) < 0.05, None, rng.choice(list(own), n))
            for name, own in factors.items()
        }
        settings = [{"by": "arm"}, {"by": "age"}, {"by": "arm", "case": "b", "control": "a"}][draw % 3]
        settings |= [
            {},
            {"within": "genotype=x"},
            {"interaction": "genotype"},
            {"covariates": ("genotype",)},
        ][draw % 4]
        with suppress(Refusal):
            result = ask(rng.normal(size=(200, n)), table | {"age": rng.normal(30, 5, n)}, **settings)
            used, _, left_out = result.accounting.partition("Left out:")
            assert (
                int(used.split()[0]) + sum(int(part.split()[0]) for part in left_out.split(";") if part) == n
            )
            rates.append((result.genes["p_value"] < 0.05).mean())
    assert len(rates) > 25 and 0.04 < np.mean(rates) < 0.06


def test_a_column_named_patient_can_be_adjusted_for_without_that_role(cohort_of):
    values = np.random.default_rng(0).normal(8, 1, (200, 6))
    cohort = cohort_of(values, Units.LOG, treatment=["drug", "vehicle"] * 3, patient=list("ppqqrr"))
    undeclared = replace(cohort, samples=declare(cohort.samples, StudyDesign()))
    asked = DIFFERENTIAL.fit(undeclared, DifferentialSettings(**DRUG, covariates=("patient",)))
    assert_allclose(
        asked.genes["p_value"], DIFFERENTIAL.fit(cohort, DifferentialSettings(**DRUG)).genes["p_value"]
    )
