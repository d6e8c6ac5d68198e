"""Edits of a stored sample table: none is lost, a rename changes no result, and the receipt keeps up."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from exprism.analysis.core import Normalisation
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM
from exprism.analysis.summary.findings import findings
from exprism.analysis.sweep import SWEEP
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit


@pytest.fixture
def editor(store, add_cohort, study):
    return Editor(store.cohorts, add_cohort(store, "study", *study()).id)


def table(editor):
    return editor.cohorts.load(editor.cohort_id).samples


def test_a_cell_is_edited_undone_and_redone(editor):
    was = table(editor)["age"]["S1"]
    assert editor.set_cell("age", 0, "61.5") == f"Changed age of S1 from “{was}” to “61.5”."
    editor.set_cell("group", 0, " Treated")
    assert table(editor).loc["S1"].tolist() == ["treated", 61.5]
    for _ in range(2):
        editor.cohorts.undo_edit(editor.cohort_id)
    assert table(editor).loc["S1"].tolist() == ["control", was]
    editor.cohorts.redo_edit(editor.cohort_id)
    assert table(editor).loc["S1"].tolist() == ["control", 61.5]
    editor.set_cell("age", 1, "")
    with pytest.raises(Refusal, match="no edit to redo"):
        editor.cohorts.redo_edit(editor.cohort_id)


def test_edits_at_once_are_all_kept(store, editor, upload, study):
    def add(source):
        Editor(Workspace(store.workspace.home).store().cohorts, editor.cohort_id).take([source], {}, add=True)

    names = [f"extra{i}" for i in range(6)]
    tables = [upload(store, study()[1][["age"]].set_axis([name], axis=1), "a.tsv") for name in names]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, map(store.uploads.source, tables)))
    assert sorted(table(editor)) == ["age", *names, "group"]


def test_the_receipt_describes_the_table_as_it_is_now(store, add_cohort, upload, study, follow_up):
    counts, samples = study()
    samples = samples.assign(**follow_up(samples))
    record = add_cohort(store, "study", counts, samples.rename(index={"S24": "stray"}))
    mended = upload(
        store,
        samples.assign(
            patient=[f"P{i // 2}" for i in range(24)],
            os_days=np.arange(24) // 2 * 90 + 30,
            os_event=np.arange(24) % 4 // 2,
        ),
        "mended.tsv",
    )
    Editor(store.cohorts, record.id).take([store.uploads.source(mended)], {}, add=False)
    now = store.cohorts.record(record.id).receipt
    assert (record.receipt.patients, now.patients) == (23, 12)
    assert "stray" in record.receipt.model_dump_json() and "stray" not in now.model_dump_json()
    store.cohorts.undo_edit(record.id)
    assert store.cohorts.record(record.id).receipt == record.receipt


@pytest.mark.slow
def test_renaming_a_group_changes_no_result(store, editor, finish, brief_sweep):
    def analysis():
        return Analysis(store, store.cohorts.record(editor.cohort_id))

    finish(store, Fit.of(SOM, analysis().record, SOM.settings(grid=10)))
    with brief_sweep():
        for name in ("overview", "classifier", "compare", "sweep", "trait"):
            finish(store, analysis().steps[name].request)
    finished, before = analysis().finished, list(findings(analysis().results()))
    editor.merge("group", ["treated"], "aspirin")
    assert analysis().finished == finished and SWEEP.name in finished
    after = list(findings(analysis().results()))
    assert [each.statement for _, each in after] == [
        each.statement.replace("treated", "aspirin") for _, each in before
    ]
    assert "aspirin" in analysis().results()["compare"].methods_paragraph()
    assert "aspirin" in str(after) and "treated" not in str(after)
    editor.set_cell("group", 0, "aspirin")
    assert set(analysis().finished) == {"overview", "som"}


def test_turning_normalisation_off_asks_for_new_results_until_it_is_undone(store, editor, finish):
    settings = DIFFERENTIAL.settings(by="group", case="treated", control="control")
    job = store.jobs.get(
        finish(store, Fit.of(DIFFERENTIAL, store.cohorts.record(editor.cohort_id), settings))
    )
    editor.normalise(Normalisation.NONE)
    assert not store.is_current(job)
    store.cohorts.undo_edit(editor.cohort_id)
    assert store.is_current(job)
