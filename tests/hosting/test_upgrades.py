"""Stored data evolve: what the last release stored gives the same answers, or says that it is outdated."""

import io
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis import api
from exprism.analysis.core import Stored, migrations
from exprism.analysis.core.declaring import design_of
from exprism.analysis.differential import Preranked
from exprism.analysis.errors import Refusal
from exprism.analysis.reference import portable
from exprism.analysis.som import Classifier, Projection, SupSom
from exprism.analysis.workspace import recipes
from exprism.analysis.workspace.admin import backup, integrity
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.home import FORMAT_VERSION
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard import shell
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.view import View

FORMATS = Path(__file__).parent / "formats"


def ada_of(workspace):
    return workspace.store(workspace.accounts.named("ada").id)


def test_a_field_with_a_default_can_be_added(tmp_path):
    @dataclass(frozen=True)
    class Before(Stored):
        size: int

    @dataclass(frozen=True)
    class After(Before):
        name: str = "none"
        table: pd.DataFrame = field(default_factory=pd.DataFrame)

    Before(3).save(tmp_path)
    after = After.load(tmp_path)
    assert (after.size, after.name, after.table.empty) == (3, "none", True)


@pytest.mark.parametrize("crash", ["in a step", "after a step"])
def test_steps_run_in_order_and_a_crash_leaves_one_format_whole(tmp_path, monkeypatch, crash):
    def appending(letter):
        def step(changes):
            for name in "ab":
                changes.replacement(tmp_path / name).write_text((tmp_path / name).read_text() + letter)

        return step

    def stop(*_):
        raise KeyboardInterrupt

    def stop_halfway(changes):
        changes.replacement(tmp_path / "a").write_text("half")
        stop()

    for name, text in {"a": "", "b": "", "marker": '{"format": 1}'}.items():
        (tmp_path / name).write_text(text)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if crash == "after a step":
            move = Path.replace
            patch.setattr(Path, "replace", lambda old, new: (stop if old.name == "b" else move)(old, new))
        migrations.Format("marker", [appending("x"), stop_halfway]).migrate(tmp_path)
    for _ in range(2):
        migrations.Format("marker", [appending("x"), appending("y")]).migrate(tmp_path)
    found = {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != ".lock"}
    assert found == {"a": "xy", "b": "xy", "marker": '{"format": 3}'}


def test_a_backup_of_format_1_is_restored_whole(unpack, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations.Format, "migrate", lambda *_: None)
        old = Workspace(unpack(1))
        backup.back_up(old, file := tmp_path / "backup.zip")
    assert json.loads(zipfile.ZipFile(file).read("workspace.json")) == {"format": 1}
    restored = backup.restore(file, tmp_path / "new")
    assert json.loads((restored.home / "workspace.json").read_bytes()) == {"format": FORMAT_VERSION}
    ada = ada_of(restored)
    assert list(integrity.damage(ada)) == []
    assert {job.key for job in ada.jobs.own()} == set(json.loads((old.home / "contents.json").read_bytes()))
    record = ada.cohorts.named("Secret cohort")
    assert design_of(ada.cohorts.load(record.id).samples).outcomes[0].event == "os_event"
    ada.cohorts.undo_edit(record.id)
    assert "seen" not in ada.cohorts.load(record.id).samples


@pytest.mark.parametrize("version", range(1, portable.FORMAT + 1))
def test_an_exported_reference_gives_the_report_that_its_release_gave(version, tmp_path, monkeypatch, finish):
    monkeypatch.setenv("EXPRISM_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(api, "run_now", finish)
    zipfile.ZipFile(FORMATS / f"report-{version}.zip").extractall(tmp_path)
    report = api.import_reference(FORMATS / f"reference-{version}.zip").report(tmp_path / "counts.tsv")
    np.testing.assert_allclose(
        report.sections["som"].metagenes, pd.read_csv(tmp_path / "metagenes.tsv", sep="\t"), atol=1e-5
    )
    for name in ("samples", "calls", "features", "supersets"):
        old = pd.read_csv(tmp_path / f"{name}.tsv", sep="\t")
        new = pd.read_csv(io.StringIO(report.tables()[name].to_csv()))
        assert len(old)
        for table in (old, new) if "reason" in old else ():  # It can be reworded, but its figures stay.
            table["reason"] = table["reason"].str.findall(r"\d+(?:\.\d+)?").str.join(" ")
        pd.testing.assert_frame_equal(new[old.columns], old, rtol=1e-3, atol=1e-4, check_dtype=False)


def test_results_of_format_1_are_shown_marked_and_can_be_run_again(unpack, finish):
    ada = ada_of(Workspace(unpack(1)))
    record = ada.cohorts.named("Secret cohort")
    analysis = Analysis(ada, record)
    assert {step.name for step in analysis.outdated} == set(analysis.steps) - {"programmes", "subtypes"}
    assert analysis.results()["som"].grid == 10
    assert "Outdated" in analysis.results().caution

    def portraits():
        return to_json_plotly(shell.page(View(ada, f"/portraits?cohort={record.id}")))

    assert "Run it again" in portraits()
    finish(ada, analysis.steps["som"].request)
    assert "som" not in {step.name for step in Analysis(ada, record).outdated}
    assert Analysis(ada, record).results()["som"].grid == 10
    assert "Run it again" not in portraits()


def test_a_job_of_a_kind_that_is_gone_is_listed_and_can_be_deleted(lab):
    job = next(job for job in lab.ada.jobs.own() if job.request.kind == "follow")
    path = lab.ada.jobs.path(job.key) / "job.json"
    path.write_text(path.read_text().replace('"follow"', '"divination"'))
    ada = ada_of(Workspace(lab.home))
    assert job.title in to_json_plotly(shell.page(View(ada, "/jobs")))
    with pytest.raises(Refusal, match="no longer"):
        ada.jobs.get(job.key).request.check(ada)
    ada.delete_job(job.key)
    assert ada.jobs.find(job.key) is None


def test_every_released_figure_id_is_still_known():
    assert set((FORMATS / "figures-1.txt").read_text().split()) <= set(FIGURES)


@pytest.mark.parametrize(
    ("kind", "result"),
    [("sets", Preranked), ("supsom", SupSom), ("classifier", Classifier), ("project", Projection)],
)
def test_the_releases_own_kinds_of_request_open_and_run_from_a_recipe(unpack, finish, kind, result):
    home = unpack(1)
    stored = {path.parent.name: json.loads(path.read_bytes())["request"] for path in home.rglob("job.json")}
    ada = ada_of(Workspace(home))
    key = next(key for key, request in stored.items() if request["kind"] == kind)
    then = ada.jobs.result(key, result)
    assert not ada.is_current(ada.jobs.get(key))

    record, jobs = ada.cohorts.record(stored[key]["cohort"]), recipes.with_needs(ada, [ada.jobs.get(key)])
    recipe = recipes.Recipe.model_validate(
        {
            "figure": "",
            "address": f"?job={key}",
            "cohort": record.id,
            "hashes": {record.id: record.expression_hash},
            "jobs": [(job.key, stored[job.key]) for job in jobs],
            "files": {},
            "table_sha256": "",
        }
    )
    address = recipes.replay(ada, record, recipe, [], lambda request: finish(ada, request))
    job = ada.jobs.get(address.removeprefix("?job="))
    assert job.key != key and ada.is_current(job)
    now = ada.jobs.result(job.key, result)
    for fact in {"collection", "variable", "method", "centred", "radius"} & set(then.summary()):
        assert now.summary()[fact] == then.summary()[fact]
