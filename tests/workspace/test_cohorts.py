import json

import numpy as np
import pytest

from exprism.analysis.core import editing, variables
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.som import CLASSIFIER, SOM, SomSettings
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Job, Read


@pytest.fixture
def record(store, add_cohort, study):
    return add_cohort(store, "study", *study())


def groups(store, record, name="group"):
    return store.cohorts.load(record.id).samples[name].tolist()


def test_a_cohort_opens_again_as_it_was_uploaded(store, record, study):
    counts, samples = study()
    cohort = Workspace(store.workspace.home).store().cohorts.load(record.id)
    np.testing.assert_array_equal(cohort.values, counts)
    assert cohort.samples.equals(samples)


def test_names_are_unique_and_never_paths(store, record, add_cohort, study):
    other = add_cohort(store, "../../<b>x</b>", study()[0])
    with pytest.raises(Refusal, match="already a cohort"):
        store.cohorts.rename(other.id, " STUDY ")
    store.cohorts.rename(record.id, "Study")
    assert [each.name for each in store.cohorts.all()] == ["Study", "../../<b>x</b>"]


def test_a_derived_cohort_records_its_origin_and_outlives_it(store, record, study):
    without = store.cohorts.derive(record.id, "without", [2, 0], keep=False)
    only = store.cohorts.derive(record.id, "only", [2, 0], keep=True)
    with pytest.raises(Refusal, match="no samples"):
        store.cohorts.derive(only.id, "none", [0, 1], keep=False)
    store.delete_cohort(record.id)
    np.testing.assert_array_equal(
        store.cohorts.load(without.id).values, study()[0].drop(columns=["S1", "S3"])
    )
    assert list(store.cohorts.load(only.id).samples.index) == ["S1", "S3"]
    assert without.lineage == ("Excluded 2 of the 24 samples of study: S1, S3.",)


def test_groups_are_added_merged_and_undone(store, record):
    def edit(change):
        Editor(store.cohorts, record.id).edit(change, lambda *_: "")

    edit(lambda old: editing.assign_group(old, "batch", [0, 1], " first "))
    edit(lambda old: editing.assign_group(old, "group", [0], "other"))
    edit(lambda old: editing.merge_groups(old, "group", ["other", "treated"], "not control"))
    assert groups(store, record, "batch")[:3] == ["first", "first", None]
    assert groups(store, record)[:3] == ["not control", "not control", "control"]
    store.cohorts.undo_edit(record.id)
    assert groups(store, record)[:3] == ["other", "treated", "control"]
    with pytest.raises(Refusal, match="measurements"):
        edit(lambda old: editing.assign_group(old, "age", [0], "old"))


def test_an_edit_keeps_the_map_and_outdates_only_the_classifier_of_that_variable(store, record, finish):
    fit = Fit.of(SOM, record, SomSettings(grid=10))
    map_key = finish(store, fit)

    def classifier_key():
        now = store.cohorts.record(record.id)
        return store.key(Follow.of(CLASSIFIER, now, map_key, CLASSIFIER.settings(by="group")))

    before = classifier_key()
    Editor(store.cohorts, record.id).edit(
        lambda old: editing.assign_group(old, "batch", [0], "a"), lambda *_: ""
    )
    assert classifier_key() == before
    Editor(store.cohorts, record.id).edit(
        lambda old: editing.assign_group(old, "group", [0], "treated"), lambda *_: ""
    )
    assert classifier_key() != before
    assert store.key(fit) == map_key


def test_a_fit_is_outdated_only_by_edits_to_the_variables_that_it_read(store, record, finish):
    settings = DIFFERENTIAL.settings(by="group", case="treated", control="control")
    job = store.jobs.get(finish(store, Fit.of(DIFFERENTIAL, record, settings)))
    Editor(store.cohorts, record.id).edit(
        lambda old: editing.assign_group(old, "colour", [0], "red"), lambda *_: ""
    )
    assert store.is_current(job)
    Editor(store.cohorts, record.id).edit(
        lambda old: editing.assign_group(old, "group", [0], "treated"), lambda *_: ""
    )
    assert not store.is_current(job)
    assert job.request.run(store.context, lambda *_: None).n_case == 12


def test_a_later_sample_table_is_added_or_replaces_and_keeps_results_that_it_does_not_touch(
    store, record, upload, study, finish
):
    def take(table, add):
        tables = [store.uploads.source(upload(store, table, "new.tsv"))]
        Editor(store.cohorts, record.id).take(tables, {}, add)

    settings = DIFFERENTIAL.settings(by="group", case="treated", control="control")
    job, samples = store.jobs.get(finish(store, Fit.of(DIFFERENTIAL, record, settings))), study()[1]
    with pytest.raises(Refusal, match="No sample is in both"):
        take(study(prefix="other")[1], add=False)
    take(samples[::-1].rename(columns={"group": "arm"}), add=True)
    assert store.cohorts.load(record.id).samples.columns.tolist() == ["group", "age", "arm"]
    assert groups(store, record, "arm") == samples["group"].tolist()
    assert store.is_current(job)
    take(samples[["age"]], add=False)
    assert not store.is_current(job)
    assert len(store.cohorts.record(record.id).edits) == 2


def test_a_corrected_type_lasts_and_outdates_only_results_that_use_the_variable(store, add_cohort, study):
    counts, samples = study()
    more = {"bench": np.arange(24) * 2 // 7, "dose": np.arange(24) // 8, "bmi": [">40", *range(23)]}
    record = add_cohort(store, "typed", counts, samples.assign(**more))

    def key(covariate):
        settings = DIFFERENTIAL.settings(
            by="group", case="treated", control="control", covariates=[covariate]
        )
        return store.key(Fit.of(DIFFERENTIAL, store.cohorts.record(record.id), settings))

    before = {name: key(name) for name in ("age", "bench", "dose")}
    Editor(store.cohorts, record.id).retype("bench", quantity=False)
    Editor(store.cohorts, record.id).retype("dose", quantity=True)
    assert "“>40” for S1" in Editor(store.cohorts, record.id).retype("bmi", quantity=True)
    assert variables.measurements(store.cohorts.load(record.id).samples) == ["age", "dose", "bmi"]
    assert [name for name, old in before.items() if key(name) == old] == ["age"]
    assert Editor(store.cohorts, record.id).retype("bench", quantity=False) == "Made bench groups."
    with pytest.raises(Refusal, match="holds no numbers"):
        Editor(store.cohorts, record.id).retype("group", quantity=True)


def test_a_stored_reading_with_one_sample_table_opens():
    request = {"cohort": None, "kind": "read", "expression": ["a"], "samples": "b", "answers": {}}
    job = Job.model_validate({"key": "k", "owner": "o", "title": "", "request": request, "submitted": 0})
    assert job.request.uploads() == {"a", "b"}


def test_answers_about_another_table_are_not_carried_over():
    request = Read(expression=["a"], samples="b", answers={"units": "counts", "event": "2"})
    shown = {"measure": "counts", "units": "counts", "event": "2"}
    assert request.answered(shown, shown | {"measure": "tpm"}, False).answers == {"measure": "tpm"}
    assert request.answered(shown, shown | {"units": "tpm"}, False).answers == {"units": "tpm", "event": "2"}
    assert request.with_sample_tables(["c"]).answers == {"units": "counts"}


def test_new_samples_for_a_cohort_of_tpm_are_read_as_tpm(store, upload, study, finish, tmp_path):
    tpm = Read(expression=[upload(store, study()[0] / 7, "tpm.tsv")])
    record = store.accept(finish(store, tpm), "rates")
    (tmp_path / "a.sf").write_text("Name\tTPM\tNumReads\nTP53\t1.5\t900\n")
    request = Read(cohort=record.id, expression=[store.uploads.add_file(tmp_path / "a.sf")])
    assert request.run(store.context, lambda *_: None).cohort.values.tolist() == [[1.5]]


def test_delete_leaves_nothing_of_a_cohort_but_spares_a_shared_upload(
    store, record, finish, upload, add_cohort, study
):
    twin = add_cohort(store, "twin", *study())
    map_key = finish(store, Fit.of(SOM, record, SomSettings(grid=10)))
    new = Read(cohort=record.id, expression=[upload(store, study(2, seed=5)[0], "new.tsv")])
    finish(store, Apply(cohort=record.id, fit=map_key, reading=finish(store, new)))
    store.delete_cohort(record.id)
    assert store.jobs.all() == []
    assert sorted(store.uploads.ids()) == sorted(twin.uploads)
    store.delete_cohort(twin.id)
    assert [path for path in store.folder.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_nothing_stored_is_a_pickle(store, record, finish):
    finish(store, Fit.of(SOM, record, SomSettings(grid=10)))
    stored = [path for path in store.folder.rglob("*.*") if path.is_file() and path.stat().st_size]
    assert {path.suffix for path in stored} == {".json", ".npy", ".parquet"}
    assert all(np.load(path, allow_pickle=False).dtype != object for path in stored if path.suffix == ".npy")


def test_the_workspace_is_private_and_a_newer_one_is_refused_untouched(store, is_private):
    home = store.workspace.home
    assert is_private(home)
    (home / "workspace.json").write_text(json.dumps({"format": 99}))
    (home / "cache").rmdir()
    with pytest.raises(Refusal, match="newer Exprism"):
        Workspace(home)
    assert not (home / "cache").exists()
