"""A corrected cohort in the workspace and on its pages."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

from exprism.analysis.core import Normalisation
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.som import CLASSIFIER, SOM
from exprism.analysis.workspace import references
from exprism.analysis.workspace.admin.backup import back_up, restore
from exprism.analysis.workspace.admin.integrity import damage
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Apply, Fit, Follow
from exprism.analysis.workspace.tasks.stored_samples import ReadStored
from exprism.dashboard import shell
from exprism.dashboard.cli import main
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.figures.embeddings import scatter
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.overview import batches

SECOND = (np.arange(28) % 2 == 1) == (np.arange(28) < 20)


@pytest.fixture
def original(store, add_cohort, study):
    """Its batch, “place”, is not declared, and holds most of one group."""
    counts, samples = study(28)
    shifts = 2 ** np.random.default_rng(0).normal(0, 1.5, (len(counts), 1))
    table = samples.assign(place=np.where(SECOND, "far", "near"), sex=list("ffmm" * 7))
    return add_cohort(store, "study", (counts * shifts**SECOND).round().astype(int), table)


@pytest.fixture
def derived(store, original):
    return store.cohorts.correct(original.id, "even", "place", ["group"])


@pytest.fixture
def result_of(store, finish):
    def run(method, record, **settings):
        request = Fit.of(method, store.cohorts.record(record.id), method.settings(**settings))
        return store.jobs.result(finish(store, request), method.result)

    return run


def test_the_command_keeps_the_main_grouping_unless_told_otherwise(store, original):
    def correct(*words):
        return CliRunner().invoke(
            main, ["correct", "study", *words], env={"EXPRISM_HOME": str(store.workspace.home)}
        )

    assert (
        "Made from study. Corrected for “place”, keeping “group”."
        in correct("--batch=place", "--name=a").stdout
    )
    assert "keeping no variable" in correct("--batch=place", "--keep=", "--name=b").stdout
    assert "“sex” and “age”" in correct("--batch=place", "--keep=sex", "--keep=age", "--name=c").stdout
    Editor(store.cohorts, original.id).assign("day", list(range(1, 28, 2)), "Monday")
    refused = correct("--batch=day", "--keep=group", "--name=d")
    assert refused.exit_code == 2 and "“day” is confounded with “group”" in refused.stderr
    assert [record.name for record in store.cohorts.own()] == ["study", "a", "b", "c"]


@pytest.mark.parametrize(
    "settings",
    [
        {"by": "group", "case": "treated", "control": "control"},
        {"by": "group", "case": "treated", "control": "control", "test": "deseq2"},
        {"by": "group", "case": "treated", "control": "control", "interaction": "sex"},
        {"by": "group", "case": "treated", "control": "control", "within": "sex=f"},
        {"by": "group"},
        {"by": "age"},
    ],
)
def test_a_comparison_is_the_originals_with_the_batch_even_once_that_is_deleted(
    store, original, derived, result_of, settings
):
    Editor(store.cohorts, original.id).set_role("batch", "place")
    expected = result_of(DIFFERENTIAL, original, **settings)
    store.delete_cohort(original.id)
    found = result_of(DIFFERENTIAL, derived, **settings)
    pd.testing.assert_frame_equal(found.genes, expected.genes, check_exact=True)
    assert found.methods_paragraph() == expected.methods_paragraph() and "place" in found.adjustment.within


def test_models_take_the_corrected_values_and_say_so_but_quality_is_as_measured(original, derived, result_of):
    before, after = (result_of(OVERVIEW, each) for each in (original, derived))
    treated = np.arange(28) % 2
    assert abs(np.corrcoef(before.scores["PC1"], SECOND)[0, 1]) > 0.95
    assert abs(np.corrcoef(after.scores["PC1"], treated)[0, 1]) > 0.95
    pd.testing.assert_frame_equal(*(each.samples.drop(columns="median_r") for each in (before, after)))
    for result in (after, result_of(SOM, derived, grid=10)):
        assert "2 batches of “place”" in result.methods_paragraph()


def test_what_would_mislead_on_corrected_values_is_refused(store, original, derived, finish):
    analysis = Analysis(store, derived)
    refused = {name for name, step in analysis.steps.items() if "needs uncorrected values" in step.obstacle}
    assert refused == {"rank", "sweep", "supersets", "outliers"} and "classifier" not in analysis.steps
    som = finish(store, Fit.of(SOM, derived, SOM.settings(grid=10)))
    reading = finish(store, ReadStored.of(original, derived.id))
    for attempt in (
        lambda: finish(store, Follow.of(CLASSIFIER, derived, som, CLASSIFIER.settings(by="group"))),
        lambda: store.submit(Apply(cohort=derived.id, fit=som, reading=reading)),
        lambda: references.next_version(Analysis(store, derived), "ref"),
    ):
        with pytest.raises(Refusal, match="needs uncorrected values"):
            attempt()
    as_new = ReadStored.of(derived, original.id).run(store.context, None)
    assert (as_new.cohort.values == store.cohorts.load(original.id).values).all()
    assert as_new.receipt.units is original.units


def test_edits_cannot_take_the_batch_out_of_the_tests(store, derived):
    editor = Editor(store.cohorts, derived.id)
    for edit in (
        lambda: editor.set_role("batch", ""),
        lambda: editor.set_cell("place", 0, "far"),
        lambda: editor.edit(lambda table: table.drop(columns="place"), lambda *_: ""),
        lambda: editor.normalise(Normalisation.MEDIAN_RATIO),
    ):
        with pytest.raises(Refusal, match="correct that again"):
            edit()
    editor.merge("place", ["far"], "abroad")
    editor.set_cell("group", 0, "treated")
    subset = store.cohorts.derive(derived.id, "fewer", [1], keep=False)
    uncorrected = store.cohorts.load(subset.id).uncorrected
    assert subset.correction == derived.correction and uncorrected.samples["group"].iloc[0] == "treated"
    assert (uncorrected.values % 1 == 0).all() and uncorrected.n_samples == 27


def test_a_guest_can_compare_and_learns_how_it_was_corrected_but_not_from_what(store, derived, finish):
    guest = store.workspace.store("guest")
    store.share(derived.id, lab=True)
    seen = guest.cohorts.record(derived.id)
    assert seen.correction == derived.correction and not seen.original and "study" not in str(seen.lineage)
    key = finish(guest, Analysis(guest, seen).steps["compare"].request)
    assert guest.jobs.result(key, DIFFERENTIAL.result).units == "counts"
    with pytest.raises(Refusal, match="Only the owner"):
        guest.cohorts.correct(derived.id, "mine", "sex", [])


def test_a_backup_holds_the_uncorrected_values_and_damage_to_them_is_found(
    store, original, derived, tmp_path
):
    back_up(store.workspace, tmp_path / "backup.zip")
    restored = restore(tmp_path / "backup.zip", tmp_path / "again").store()
    assert restored.cohorts.load(derived.id).uncorrected.expression_hash == original.expression_hash
    assert not list(damage(store))
    path = store.cohorts.folder / derived.id / "data" / "correction" / "values.npy"
    np.save(path, np.load(path) + 1)
    assert len(list(damage(store))) == 1


def test_the_tab_shows_what_its_button_derives(store, original, ensure_at_once, monkeypatch):
    monkeypatch.setattr(Store, "ensure", ensure_at_once)
    address = f"overview?tab=batch&cohort={original.id}&batch={opaque('place')}"
    page = to_json_plotly(shell.page(view := View(store, address)))
    assert "Derive it" in page and "“place” explains" in json.dumps(json.loads(page), ensure_ascii=False)
    batches.correct.run(view, {"name": "even", "batch": "place", "keep": ["group"]})
    there = f"overview?tab=batch&cohort={store.cohorts.named('even').id}"
    page = to_json_plotly(shell.page(View(store, there)))
    assert "Made from" in page and "How it was corrected" in page and "Derive it" not in page
    for name in ("overview-before_correction", "overview-after_correction"):
        figures = [FIGURES[name](View(store, each)) for each in (address, there)]
        pd.testing.assert_frame_equal(*(each.table for each in figures))
        assert list(figures[0].table) == ["sample", "PC1", "PC2", "group", "place"]
    control = figures[0].plot.data[0]
    assert (control["marker"]["symbol"] == np.where(SECOND[::2], "circle", "triangle-up")).all()


def test_an_odd_sample_is_the_first_to_be_named():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    x[7] = 9
    points = pd.DataFrame({"sample": [f"S{i}" for i in range(400)], "x": x, "y": y})
    names = scatter(points, ["x", "y"], None, labelled=True)[0].layout["meta"]["names"]
    assert (names["text"][0], names["x"][0]) == ("S7", 9)
