"""The tests of box plots, against SciPy, R and the study's design."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.variables import derived_name
from exprism.analysis.errors import Refusal
from exprism.analysis.stats.group_tests import compare_groups
from exprism.analysis.stats.p_values import holm_p
from exprism.analysis.stats.ranks import rank_sum_p


def wobble(n):
    """The same in R: sin((1:n)^2)."""
    return np.sin(np.arange(1, n + 1) ** 2)


def compared(values, group, about="group", **more):
    samples = pd.DataFrame({"group": list(group), **more}, [f"S{i}" for i in range(len(values))])
    groups = pd.Categorical(samples["group"])
    return compare_groups(
        np.asarray(values), samples, groups, about, list(combinations(groups.categories, 2))
    )


def people(codes):
    return [f"P{code}" for code in codes]


@pytest.mark.parametrize(
    ("size", "k", "paired", "name", "answer"),
    [
        (3, 2, False, "Student’s t test", stats.ttest_ind),
        (3, 4, False, "one-way ANOVA", stats.f_oneway),
        (3, 2, True, "paired t test", stats.ttest_rel),
        (60, 2, False, "Wilcoxon rank-sum test", stats.mannwhitneyu),
        (15, 4, False, "Kruskal-Wallis test", stats.kruskal),
        (15, 2, True, "Wilcoxon signed-rank test", stats.wilcoxon),
        (15, 3, True, "Friedman test", stats.friedmanchisquare),
    ],
)
def test_each_design_gets_its_test_and_scipys_p(size, k, paired, name, answer):
    values = wobble(size * k).reshape(k, size) + 0.3 * np.arange(k)[:, None]
    values = values.round(1) if size > 3 and not (paired and k == 2) else values  # With ties.
    patients = {"patient": people(np.tile(range(size), k))} if paired else {}
    overall = compared(values.ravel(), np.repeat(list("abcd")[:k], size), **patients).overall
    assert (overall.test, overall.n) == (name, size if paired else size * k)
    assert overall.p_value == pytest.approx(answer(*values).pvalue, rel=1e-9)


def test_rs_answers():
    """With y <- sin((1:n)^2) + as.integer(g) / 2, in R 4."""

    def y(g):
        return wobble(len(g)) + (pd.factorize(g)[0] + 1) / 2

    # g <- gl(3, 12); pairwise.wilcox.test(y, g)
    pairs = compared(y(g := np.repeat(list("abc"), 12)), g).pairs
    assert [each.adjusted_p for each in pairs] == pytest.approx(
        [0.1193141224, 0.0087420992, 0.1193141224], rel=1e-6
    )
    # g <- gl(3, 4); anova(lm(y ~ gl(4, 1, 12) + g))
    overall = compared(y(g := np.repeat(list("abc"), 4)), g, patient=people([0, 1, 2, 3] * 3)).overall
    assert (overall.test, overall.p_value) == (
        "repeated-measures ANOVA",
        pytest.approx(0.419727879, rel=1e-6),
    )
    # b <- factor(c(1, 1, 1, 2, 1, 2, 2, 2, 1, 1, 2, 2)); anova(lm(y ~ b + g))
    overall = compared(y(g), g, batch=list("xxxyxyyyxxyy")).overall
    assert (overall.test, overall.p_value) == ("two-way ANOVA", pytest.approx(0.423563511, rel=1e-6))
    # g <- gl(2, 60); y <- round(10 * y); wilcox.test(y[1:60], y[61:120], paired = TRUE)
    g = np.repeat(list("ab"), 60)
    overall = compared((10 * y(g)).round(), g, patient=people([*range(60)] * 2)).overall
    assert overall.p_value == pytest.approx(0.000286062342, rel=1e-6)


def test_holm_skips_what_was_not_tested():
    np.testing.assert_allclose(holm_p(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_the_stratified_test_is_van_elterens_and_a_batch_effect_is_no_finding():
    batch = np.repeat([0, 1], 200)
    is_case = np.where(batch, np.arange(400) % 5 > 0, np.arange(400) % 5 == 0)
    values, group = wobble(400) + 3 * batch, np.where(is_case, "b", "a")
    overall = compared(values, group, batch=people(batch)).overall
    one_sided = min(rank_sum_p(np.array([values, -values]), is_case, batch))
    assert (overall.test, overall.adjustment.within) == ("stratified Wilcoxon test", ("batch",))
    assert overall.p_value == pytest.approx(2 * one_sided, abs=0.002) and overall.p_value > 0.05
    assert compared(values, group).overall.p_value < 1e-10


def test_technical_replicates_count_once_and_missing_values_not_at_all():
    values, group = wobble(6), list("aaabbb")
    thrice = np.r_[values - 0.01, values + 0.01, [np.nan] * 6]
    tests = compared(thrice, group * 3, patient=people([*range(6)] * 3))
    assert tests.overall.p_value == pytest.approx(stats.ttest_ind(values[:3], values[3:]).pvalue)
    assert tests.overall.n == 6 and "each counts once" in tests.methods


def test_unpaired_patients_stay_only_where_they_inform():
    group, patients = ["n"] * 12 + ["t"] * 40, people([*range(12), *range(40)])
    tests = compared(values := wobble(52), group, patient=patients)
    assert tests.overall.p_value == pytest.approx(stats.wilcoxon(values[:12], values[12:24]).pvalue)
    assert "leaves out 28 patients" in tests.methods
    mixed = compared(values, ["n"] * 26 + ["t"] * 26, patient=people([*range(26), *range(22, 48)])).overall
    assert (mixed.test, mixed.n, mixed.adjustment.pairs) == ("stratified Wilcoxon test", 48, 4)


@pytest.mark.parametrize("seed", range(12))
def test_two_groups_are_adjusted_as_a_contrast_is(seed):
    rng = np.random.default_rng(seed)
    group, patient = rng.choice(["a", "b"], 30), rng.integers(0, 25, 30)
    design = {"patient": people(patient), "batch": people(patient % 2 if seed % 3 else group)}
    contrast = Contrast.of(pd.DataFrame({"group": group, **design}), group == "a", group == "b", "group")
    assert compared(rng.normal(size=30), group, **design).adjustment == contrast.adjustment


def test_a_pair_that_a_batch_confounds_is_named_though_the_rest_is_adjusted():
    tests = compared(wobble(12), "aaaabbbbcccc", batch=list("xxxxxxyyyyyy"))
    assert [each.adjustment.confounded for each in tests.pairs] == [(), ("batch",), ()]
    assert tests.overall.adjustment.within == ("batch",) and "confounded with “batch”" in tests.methods


def test_one_patient_is_no_group_unless_there_is_nothing_else():
    tests = compared(wobble(9), "aaabbbccc", patient=people([0, 1, 2, 3, 4, 5, 6, 6, 6]))
    assert (tests.overall.groups, tests.too_small) == (("a", "b"), ("c",))
    alone = compared(values := wobble(6), "aaabbb", patient=people([0] * 6))
    assert alone.overall.p_value == pytest.approx(stats.ttest_ind(values[:3], values[3:]).pvalue)
    assert alone.unit == "sample" and "may not hold in other people" in alone.methods


def test_what_cannot_be_tested_is_refused():
    with pytest.raises(Refusal, match="by construction"):
        compared(wobble(6), "aaabbb", derived_name("cluster"))
    with pytest.raises(Refusal, match="two groups of at least 2"):
        compared(wobble(3), "aab")
    for flat in ([0] * 6, [0, 0, 0, 5, 5, 5], [1] * 40):
        with pytest.raises(Refusal, match="nothing varies"):
            compared(flat, sorted("ab" * (len(flat) // 2)))
