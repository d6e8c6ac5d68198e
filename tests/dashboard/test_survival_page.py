from urllib.parse import quote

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
from exprism.dashboard.components.drawing import edits_param
from exprism.dashboard.figures.brackets import p_text
from exprism.dashboard.framework.edits import Edits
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
    table = numbers(store, f"event_is={opaque('2')}&timed_in=days&unit=days&by={opaque('group')}")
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
    assert numbers(store, f"by={opaque('group')}")["group"].tolist() == ["a", "b", "c"]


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


def test_curves_follow_the_address_and_the_editor(store, add_cohort, study, follow_up):
    counts, samples = study(60)
    samples = samples.assign(**follow_up(samples), site=["x", "y", "z"] * 20)
    add_cohort(store, "followed", counts, samples)

    def curves(query="", *hidden):
        edits = quote(Edits(toggled=tuple(map(opaque, hidden))).written())
        address = f"survival?{query}&{edits_param('survival-curves')}={edits}"
        return FIGURES["survival-curves"](View(store, address))

    def has_bands(figure):
        return any("fill" in trace for trace in figure.plot.data)

    opened, chosen = numbers(store), numbers(store, f"by={opaque('group')}")
    assert opened["p_value"][0] == pytest.approx(3 * chosen["p_value"][0])
    assert "most prognostic of 3 variables" in curves().caption

    site = f"by={opaque('site')}"
    assert has_bands(curves()) and not has_bands(curves(site)) and has_bands(curves(f"{site}&bands=on"))
    assert "yaxis2" not in curves("at_risk=off").plot.layout
    assert numbers(store, f"{site}&versus={opaque('z')}")["group"].tolist() == ["z", "x", "y"]

    two, kept = curves(f"{site}&versus={opaque('z')}", "y"), samples[samples["site"] != "y"]
    p_value = multivariate_logrank_test(kept["os_days"], kept["site"], kept["os_event"]).p_value
    drawn = two.plot.layout["annotations"][0]["text"]
    assert f"p = {p_text(p_value, markup=True)}" in drawn and drawn.endswith("x vs z")
    assert [trace["text"][0] for trace in two.plot.data if trace.get("yaxis") == "y2"] == ["20", "20"]
    assert not curves(site, "x", "y").plot.layout["annotations"][0].get("name")

    gene = f"tab=gene&gene={counts.index[0]}"
    patients = FIGURES["survival-patients"](View(store, f"survival?{gene}")).table
    (legend,) = [trace["name"] for trace in curves(gene).plot.data if "Low" in trace.get("name", "")]
    assert ((patients["score"] <= float(legend[7:-1])) == (patients["group"] == "Low")).all()
