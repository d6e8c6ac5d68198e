import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test

from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.survival import OutcomeSettings, select_patients
from exprism.analysis.survival.expression import gene_flags, gene_score, random_strengths, share_beaten
from exprism.analysis.workspace.sample_tables import Editor
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages import survival


def numbers(store, query=""):
    return FIGURES[registered_name(survival.numbers)](View(store, f"survival?{query}")).table


def test_an_unclear_coding_and_unit_are_asked_for_and_then_used(store, add_cohort, study, follow_up):
    counts, samples = study(60)
    days, died = follow_up(samples).values()
    days = days / 2  # Short enough to be months.
    add_cohort(store, "coded", counts, samples.assign(time=days, status=died + 1), event="later")
    with pytest.raises(Refusal, match="which value of “status”"):
        numbers(store, "timed_in=days")
    with pytest.raises(Refusal, match="unit"):
        numbers(store, f"event_is={opaque('2')}")
    table = numbers(store, f"event_is={opaque('2')}&timed_in=days&unit=days")
    assert table["events"].sum() == died.sum()
    assert table["p_value"][0] == pytest.approx(
        multivariate_logrank_test(days, samples["group"], died).p_value
    )
    assert table["median"][1] == pytest.approx(np.median(days[1::2]))


def test_a_cached_subject_follows_the_address_and_edits(store, add_cohort, study, follow_up):
    counts, samples = study(60)
    record = add_cohort(store, "followed", counts, samples.assign(**follow_up(samples)))
    assert numbers(store, "horizon=1")["events"].sum() < numbers(store)["events"].sum()
    Editor(store.cohorts, record.id).edit(lambda old: old.assign(group=["a", "b", "c"] * 20), lambda *_: "")
    assert numbers(store)["group"].tolist() == ["a", "b", "c"]


def test_a_gene_set_is_its_mean_z_and_a_planted_one_beats_random_sets(store, add_cohort, study, follow_up):
    counts, samples = study(60)
    cohort = store.cohorts.load(
        add_cohort(store, "followed", counts, samples.assign(**follow_up(samples))).id
    )
    patients = select_patients(cohort.samples, OutcomeSettings())
    logs = pd.DataFrame(log_expression(cohort)[:5].T)
    score = gene_score(cohort, np.arange(5), patients)
    np.testing.assert_allclose(score, ((logs - logs.mean()) / logs.std(ddof=0)).mean(axis=1), atol=1e-4)
    strengths = random_strengths(cohort, gene_flags(cohort, patients)[1], 5, patients)
    assert share_beaten(score, strengths, patients) > 0.9
    assert share_beaten(np.random.default_rng(0).permutation(score), strengths, patients) < 0.5


def test_a_gene_has_its_genome_wide_fdr_and_every_figure_its_methods(store, add_cohort, study, follow_up):
    counts, samples = study(60)
    add_cohort(store, "followed", counts, samples.assign(**follow_up(samples), age=[np.nan, *range(30, 89)]))
    address = f"tab=gene&gene={counts.index[-1]}&split=tertile&horizon=5&adjust={opaque('age')}"
    table = numbers(store, address)
    assert table["p_value"][0] <= table["fdr"][0] <= 1
    forest = FIGURES[registered_name(survival.adjusted)](View(store, f"survival?{address}"))
    assert "the groups, age" in forest.caption
    for fact in ("top third vs bottom third", "censored at year 5", "adjusted for age", "Benjamini-Hochberg"):
        assert fact in forest.methods
