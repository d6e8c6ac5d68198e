from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from lifelines.utils import concordance_index
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import confusion_matrix

from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.signature import SIGNATURE, SignatureSettings
from exprism.analysis.validation import Outcome, Signature
from exprism.analysis.validation.matching import same_patients
from exprism.analysis.validation.prediction import Accuracy
from exprism.analysis.validation.prognosis import Prognosis, concordances


def test_subtypes_are_predicted_on_another_platform_and_counted_as_scikit_learn_does(validate, second):
    validation = validate(projected=True, second=second)
    found, table = validation.accuracies.found["second"], validation.samples(None)
    table = table[table["group"].isin(found.classes)]
    assert "centred on its own mean" in validation.cohorts[0].platform
    assert found.accuracy == (table["group"] == table["predicted"]).mean() > found.chance
    counts = confusion_matrix(table["group"], table["predicted"], labels=found.classes)
    assert (
        found.confusion.loc[list(found.classes), list(found.classes)].to_numpy().tolist() == counts.tolist()
    )
    assert (counts.diagonal() / counts.sum(axis=1)).min() > 0.7
    assert found.interval == pytest.approx(tuple(stats.binomtest(found.correct, found.n).proportion_ci()))


def test_a_cohort_of_one_subtype_on_the_same_platform_is_not_centred(validate, colon):
    msi = colon.select(200 + np.flatnonzero(colon.samples["subtype"][200:] == "MSI"))
    validation = validate(projected=True, msi=msi)
    assert not validation.cohorts[0].projected.centred
    assert validation.accuracies.found["msi"].accuracy > 0.8


def test_no_prediction_is_wrong_an_unknown_group_is_not_counted_and_replicates_add_no_certainty():
    truth, calls = ["a", "a", "b", "b", "other"], ["a", "", "b", "b", "a"]

    def accuracy(times):
        samples = pd.DataFrame({"patient": list("vwxyz") * times}).rename(str)
        return Accuracy.of(
            ("a", "b"), pd.Categorical(truth * times), np.array(calls * times, object), samples, "g"
        )

    once, often = accuracy(1), accuracy(5)
    assert (once.correct, once.n, once.confusion.at["a", "No prediction"]) == (3, 4, 1)
    assert (often.interval, often.p_value) == (once.interval, once.p_value)


@pytest.fixture(scope="module")
def planted(discovery, second):
    """Five genes, of which the last protects, decide survival in both cohorts."""
    names = second.genes["gene"].iloc[100:105].tolist()

    def with_outcome(cohort, seed):
        z = stats.zscore(complete_logs(cohort, pd.Index(cohort.genes["gene"]).get_indexer(names)), axis=1)
        days = (
            np.random.default_rng(seed).exponential(1500 * np.exp(-np.array([0.4] * 4 + [-0.6]) @ z)).round()
            + 1
        )
        return replace(
            cohort, samples=cohort.samples.assign(os_days=days.clip(max=2000), os_event=1.0 * (days < 2000))
        )

    first = with_outcome(discovery.cohort, 0)
    result = SIGNATURE.fit(first, SignatureSettings(genes=names, permutations=99))
    return Signature.fitted(result, first), first, with_outcome(second, 1)


def test_a_planted_signature_holds_with_the_figures_of_lifelines_and_beats_random_lists(planted, validate):
    signature, _, second = planted
    outcome = Outcome(validate(second=second), signature)
    summary, table = outcome.summary(), outcome.tables()["samples"].join(second.samples, on="sample")
    rows = pd.Index(second.genes["gene"]).get_indexer(signature.genes["gene"])
    score = signature.genes["coefficient"] @ stats.zscore(complete_logs(second, rows), axis=1)
    assert table["risk_score"].to_numpy() == pytest.approx(score, abs=1e-4)
    assert (table["risk"] == "high").tolist() == (score > np.median(score)).tolist()

    table["high"] = table["risk"] == "high"
    fitted = CoxPHFitter().fit(table[["os_days", "os_event", "high"]], "os_days", "os_event")
    high, low = table[table["high"]], table[~table["high"]]
    p_value = logrank_test(high["os_days"], low["os_days"], high["os_event"], low["os_event"]).p_value
    concordance = concordance_index(table["os_days"], -score, table["os_event"])
    found = [summary[name] for name in ("hazard_ratio", "p_value", "concordance")]
    assert found == pytest.approx([fitted.hazard_ratios_["high"], p_value, concordance], rel=1e-3)
    assert summary["hazard_ratio"] > 2 and outcome.hazards["random_percentile"].iloc[-1] > 99
    assert "The signature holds" in list(outcome.lines())[-1]


@pytest.mark.slow
def test_with_the_new_survival_shuffled_p_is_small_one_time_in_twenty_and_no_risk_moves(planted):
    signature, _, second = planted
    risks, rng, p_values = signature.risks(second), np.random.default_rng(0), []
    for _ in range(60):
        outcome = second.samples[["os_days", "os_event"]].iloc[rng.permutation(second.n_samples)]
        null = replace(second, samples=second.samples.assign(**outcome.set_axis(second.samples.index)))
        p_values.append(Prognosis.of(signature, null, risks).comparison.p_value)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert signature.risks(null).equals(risks)


def test_a_plain_mean_takes_its_direction_from_the_discovery_and_not_from_the_new_patients(planted):
    signature, first, second = planted
    protective = [signature.genes["gene"].iloc[-1], "nothing"]
    ratios = [
        Prognosis.of(
            mean := Signature.mean(protective, first.genes, known), second, mean.risks(second)
        ).comparison.hazard_ratio
        for known in (first, None)
    ]
    assert ratios[0] > 1.3 and ratios[1] == pytest.approx(1 / ratios[0], rel=0.05)
    assert Signature.mean(protective, first.genes, first).unknown == ("nothing",)


def test_normal_tissue_gets_no_risk_and_moves_no_tumours(planted):
    signature, _, second = planted
    normal = np.arange(second.n_samples) < 40
    mixed = replace(second, samples=second.samples.assign(tissue=np.where(normal, "normal", "tumour")))
    risks = signature.risks(mixed)["risk"]
    assert set(risks[normal]) == {""} and (risks == "high").sum() == (~normal).sum() // 2


def test_a_signature_without_most_of_its_weight_is_refused_with_the_genes_that_it_lacks(planted):
    signature, _, second = planted
    rows = np.delete(np.arange(second.n_genes), range(101, 105))
    cohort = replace(second, values=second.values[rows], genes=second.genes.iloc[rows].reset_index(drop=True))
    with pytest.raises(Refusal, match=f"measured 1 of .* lacks {second.genes['symbol'][101]}"):
        signature.risks(cohort)


def test_a_missing_gene_counts_as_its_ridge_estimate_from_the_others(planted):
    signature, first, second = planted
    rows = np.delete(np.arange(second.n_genes), 100)
    cohort = replace(second, values=second.values[rows], genes=second.genes.iloc[rows].reset_index(drop=True))
    known = complete_logs(first, first.rows_of(signature.genes, first.samples.index))
    known = stats.zscore(known[:, signature.held_out.patients.positions], axis=1).T
    z = stats.zscore(complete_logs(cohort, np.arange(100, 104)), axis=1).T
    estimate = Ridge(alpha=5).fit(known[:, 1:], known[:, 0]).predict(z)
    expected = np.c_[estimate, z] @ signature.genes["coefficient"]
    assert signature.risks(cohort)["risk_score"].to_numpy() == pytest.approx(expected, abs=1e-4)


def test_many_concordances_are_those_of_lifelines(second):
    patients = same_patients(second.samples, "")
    scores = np.random.default_rng(0).normal(size=(3, patients.n))
    expected = [concordance_index(patients.time, -each, patients.event) for each in scores]
    assert concordances(scores, patients) == pytest.approx(expected)
