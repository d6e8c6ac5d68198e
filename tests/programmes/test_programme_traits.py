"""Programme scores against groups, measurements, survival and nuisances."""

from dataclasses import replace

import lifelines
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.method import Results
from exprism.analysis.programmes import traits
from exprism.analysis.readers.examples import read_example
from exprism.analysis.stats.pca import principal_components


def normal_scores(values):
    return stats.zscore(stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values)), ddof=1)


def test_small_groups_get_students_t_and_pairs_the_paired_one():
    scores = np.random.default_rng(0).normal(size=(3, 8))
    samples = pd.DataFrame({"group": list("aaaabbbb"), "person": list("wxyzwxyz")})
    for roles, test in (({}, stats.ttest_ind), ({"patient": "person"}, stats.ttest_rel)):
        ours = traits.with_variable(scores, declare(samples, StudyDesign(roles=roles)), "group").query(
            "level == 'b'"
        )
        theirs = test(scores[:, 4:], scores[:, :4], axis=1)
        np.testing.assert_allclose(ours["p_value"], theirs.pvalue)
        np.testing.assert_allclose(ours[["lower", "upper"]].T, theirs.confidence_interval())
        np.testing.assert_allclose(ours["fdr"], stats.false_discovery_control(theirs.pvalue))


def test_a_measurement_gets_the_correlation_of_normal_scores():
    rng = np.random.default_rng(0)
    age, scores = rng.uniform(30, 80, 50), rng.exponential(size=(1, 50))
    ours = traits.with_variable(scores, pd.DataFrame({"age": age}), "age").iloc[0]
    assert (ours["r"], ours["p_value"]) == pytest.approx(
        tuple(stats.pearsonr(*map(normal_scores, (age, scores[0]))))
    )


def test_hazard_ratios_are_lifelines_within_strata():
    rng = np.random.default_rng(0)
    scores, kind = rng.normal(size=(2, 120)), np.arange(120) % 2
    days = rng.exponential(900 * np.exp(-0.6 * scores[0] - kind)).round(-1) + 1
    samples = pd.DataFrame(
        {"os_days": days.clip(max=1200), "os_event": 1.0 * (days < 1200), "batch": kind.astype(str)}
    )
    (patients,) = traits.usual_patients(samples.rename(index=str))
    ours = traits.with_survival(scores, patients)
    for score, row in zip(scores, ours.itertuples(), strict=True):
        model = lifelines.CoxPHFitter().fit(
            samples.assign(x=normal_scores(score)), "os_days", "os_event", strata="batch"
        )
        theirs = model.summary.loc["x", ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]]
        assert (row.effect, row.lower, row.upper, row.p_value) == pytest.approx(tuple(theirs), rel=1e-3)
    assert ours["verdict"].tolist() == ["Significant", "Not significant"]


@pytest.mark.slow
def test_random_groups_of_real_patients_with_batches_and_replicates_are_seldom_marked():
    values = np.log2(read_example("geuvadis").cohort.values + 1.0)
    real = principal_components(values - values.mean(axis=1, keepdims=True), 20, 0)[2]
    scores, rng, marked = stats.zscore(real**3, axis=1), np.random.default_rng(0), []
    rows = np.r_[np.arange(85), np.tile(np.arange(15), 3)]
    for size in [4, 40] * 25:
        batch = rng.integers(2, size=85)
        case = stats.rankdata(-rng.random(85) - 0.3 * batch) <= size
        samples = (
            pd.DataFrame({"patient": np.arange(85), "batch": batch, "group": case}).iloc[rows].astype(str)
        )
        samples = declare(
            samples.reset_index(drop=True), StudyDesign(roles={"patient": "patient", "batch": "batch"})
        )
        marked.append(
            len(traits.high_in(traits.with_variable((scores + 2 * batch)[:, rows], samples, "group"))) > 0
        )
    assert np.mean(marked) <= 0.1


def test_what_follows_depth_batch_or_sex_is_marked(found, planted, modules):
    cohort, truth = planted()
    samples = cohort.samples.assign(run=np.where(truth["8q24"] > 0, "first", "second"))
    deeper = cohort.values * 4 ** truth["Interferon response"].to_numpy()
    cohort = replace(cohort, values=deeper, samples=declare(samples, StudyDesign(roles={"batch": "run"})))
    expected = {
        "Interferon response": "sequencing depth",
        "8q24": "the batch (“run”)",
        "Y chromosome": "sex",
        "Hepatocytes": "",
    }
    assert dict(zip(found.names, found.follows(cohort), strict=True)) == expected
    deeper[np.ix_(cohort.genes["symbol"].isin(modules["Y chromosome"]), samples["sex"] == "female")] = 0
    unrecorded = replace(cohort, values=deeper.copy(), samples=cohort.samples[[]])
    assert found.follows(unrecorded)[found.names.index("Y chromosome")] == "sex"


def test_findings_say_whom_a_programme_marks_and_never_test_a_circular_group(found, planted):
    cohort, truth = planted()
    groups = np.where(truth["8q24"] > 0.5, "gained", "other")
    days = np.random.default_rng(0).exponential(900 * np.exp(-truth["Hepatocytes"])).round() + 1

    def said(variable):
        samples = pd.DataFrame(
            {variable: groups, "os_days": days, "os_event": 1.0 * (days > 30)}, cohort.samples.index
        )
        return {each.topic: each for each in found.findings(Results(replace(cohort, samples=samples), {}))}

    plain, circular = said("group"), said("group (from expression)")
    assert (plain["Groups"].statement, plain["Groups"].verdict) == ("gained is high in 8q24.", "Significant")
    assert plain["Survival"].statement.startswith("Worse overall survival with Hepatocytes (HR")
    assert (
        circular["Groups"].verdict == "Circular" and "gained is high in 8q24" in circular["Groups"].statement
    )
