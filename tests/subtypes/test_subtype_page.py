"""The page's numbers, its command, and the variable that it saves."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import PROGRAMMES, Programmes
from exprism.analysis.subtypes import SUBTYPES
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.cli import main
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.subtypes import samples as saving


@pytest.fixture(scope="module")
def store(tmp_path_factory, study, follow_up, add_cohort, finish):
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    counts, samples = study(30)
    record = add_cohort(store, "trial", counts, samples.assign(**follow_up(samples)))
    finish(store, Fit.of(SUBTYPES, record))
    return store


def table(store, name, address=""):
    return FIGURES[name](View(store, f"?{address}")).table


def test_the_command_writes_every_sample_and_k(store, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRISM_HOME", str(store.workspace.home))
    assert CliRunner().invoke(main, ["subtypes", "trial", "--out", str(tmp_path)]).exit_code == 0
    written = pd.read_csv(tmp_path / "samples.tsv", sep="\t")
    assert list(written)[:3] == ["sample", "subtype", "confidence"]
    assert written["subtype"].factorize()[0].tolist() == [0, 1] * 15
    assert json.loads((tmp_path / "summary.json").read_text())["k"] == 2


def test_the_cross_table_opens_on_the_closest_variable_and_counts_its_samples(store):
    counts = table(store, "subtypes-cross_table", "k=3").set_index("group")
    subtypes = table(store, "subtypes-samples", "k=3")["subtype"]
    expected = pd.crosstab(View(store, "").cohort.samples["group"].to_numpy(), subtypes)
    np.testing.assert_array_equal(counts, expected)


def test_programmes_are_averaged_over_each_subtype(store, finish):
    key = finish(store, Fit.of(PROGRAMMES, store.cohorts.named("trial")))
    scores = store.jobs.result(key, Programmes).sample_scores()
    subtypes = table(store, "subtypes-samples", "k=3")["subtype"]
    means = table(store, "subtypes-programmes", "k=3").set_index("programme")
    assert list(means.index) == list(scores) != []
    for name in subtypes.unique():
        np.testing.assert_allclose(means[name], scores[subtypes == name].mean(), atol=1e-5)


def test_saved_subtypes_survive_as_on_this_page_and_are_circular_elsewhere(store):
    here = table(store, "subtypes-survival-numbers")
    with pytest.raises(Refusal, match="one group"):
        saving.save.run(View(store, "?k=1"), {"name": "Found", "who": "all"})
    saving.save.run(View(store, ""), {"name": "Found", "who": "all"})
    name = "Found (from expression)"
    pd.testing.assert_frame_equal(here, table(store, "survival-numbers", f"tab=variable&by={opaque(name)}"))
    assert here["p_value"][0] < 0.01
    assert "group" in table(store, "subtypes-cross_table")
    crossed = FIGURES["subtypes-cross_table"](View(store, f"?with={opaque(name)}"))
    assert "there is no p" in crossed.caption


def test_unsure_samples_can_be_left_unlabelled(tmp_path, study, add_cohort, finish):
    counts, samples = study(30)
    counts["S1"] = np.random.default_rng(0).permutation(counts["S1"])
    store = Workspace(tmp_path).store()
    record = add_cohort(store, "odd", counts, samples)
    finish(store, Fit.of(SUBTYPES, record))
    saving.save.run(View(store, ""), {"name": "Sure", "who": "confident"})
    assert View(store, "").cohort.samples["Sure (from expression)"].isna().tolist() == [True] + [False] * 29
