"""One damaged or half-written file takes nothing else down, and no other file is overwritten."""

import json
import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM
from exprism.analysis.util import files, output
from exprism.analysis.workspace import references
from exprism.analysis.workspace.admin import backup, health, integrity
from exprism.analysis.workspace.housekeeping import mend_records, tidy
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.pages.registry import pages


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def doctor(exprism, monkeypatch):
    for name in ("known_results", "folder_checks"):  # These are about the machine.
        monkeypatch.setattr(health, name, lambda *_: [])
    return lambda workspace, *words, status=0: exprism(workspace, "doctor", *words, status=status)


def test_a_truncated_record_is_read_from_its_copy_and_mended(lab, doctor, tree):
    mend_records(lab)
    before, jobs = tree(lab.owners), lab.cleo.jobs.all()
    paths = [lab.ada.jobs.path(jobs[0].key) / "job.json", lab.ada.cohorts.folder / lab.cohort / "record.json"]
    for path in (*paths, lab.home / "shares.json", lab.home / "accounts.json"):
        truncate(path)
    assert lab.cleo.jobs.all() == jobs and len(lab.accounts.all()) == 3
    assert doctor(lab, status=1).count("is damaged") == 4
    assert doctor(lab, "--repair").count("mended from its copy") == 4
    assert tree(lab.owners) == before


def test_a_job_that_is_past_mending_breaks_no_page_and_takes_nothing_with_it(
    lab, visit, doctor, exprism, caplog, finish
):
    ada, jobs, uploads = lab.ada, lab.ada.jobs.own(), set(lab.ada.uploads.ids())
    som = ada.fits(lab.cohort, SOM)[0]
    reading = next(job for job in jobs if job.request.kind == "read" and job.request.cohort)
    for job in (som, reading):
        truncate(ada.jobs.path(job.key) / "job.json")
    for upload in uploads:
        os.utime(ada.uploads.folder / upload, (0, 0))
    tidy(ada)
    assert {job.key for job in jobs} - {job.key for job in ada.jobs.own()} == {som.key, reading.key}
    assert set(ada.uploads.ids()) == uploads
    client = visit(lab, "ada")
    drawn = {page: client.page(f"{page}?cohort={lab.cohort}") for page in pages()}
    assert not caplog.records and "Set aside as damaged: 2 items" in drawn["jobs"]
    assert "Frozen" in exprism(lab, "reference", "list", user="ada")

    assert ada.jobs.get(finish(ada, reading.request)).state is State.DONE
    assert doctor(lab, "--repair").count("was set aside") == 1
    assert len(ada.damage.items()) == 2
    client.act("jobs-delete_damaged")
    assert len(ada.damage.items()) == 0 and list(integrity.damage(ada)) == []


def test_a_damaged_result_is_named_and_can_be_made_again(lab, visit, doctor):
    key = references.named(lab.ada, "Frozen").key
    references.publish(lab.ada, key)
    lab.ada.delete_job(references.reports(lab.ada, key)[0].key)  # Which empties the cache of loaded results.
    truncate(lab.ada.jobs.path(key) / "result" / "fields.json")
    assert "is damaged" in visit(lab, "ada").page("references?")
    assert "Import a reference" in visit(lab, "ben").page("references?")
    assert "Retry" in doctor(lab, "--repair")
    assert lab.ada.retry(key).state is State.QUEUED


def test_with_a_damaged_list_of_shares_all_is_private_and_nothing_is_deleted(lab, doctor):
    own = lab.cleo.submit(
        lab.ada.fits(lab.cohort, SOM)[0].request.model_copy(update={"settings": {"grid": 11}})
    )
    truncate(lab.home / "shares.json")
    tidy(lab.cleo)
    assert lab.cleo.cohorts.all() == [] and lab.cleo.jobs.all() == [own]
    assert "Everything is private" in doctor(lab, "--repair")


KILLED_BACKUP = """
import os, pathlib, shutil, sys
from exprism.analysis.workspace import store
from exprism.analysis.workspace.admin import backup
shutil.copyfileobj = lambda *_: os._exit(9)
backup.back_up(store.Workspace(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]))
"""


@pytest.mark.slow
def test_a_killed_backup_leaves_nothing_in_the_data_folder_and_keeps_the_last_one(lab, tree, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    backup.back_up(lab, file := disk / "backup.zip")
    before = tree(lab.home), file.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_BACKUP, lab.home, file], check=False).returncode == 9
    assert (tree(lab.home), file.read_bytes()) == before
    backup.back_up(lab, file)
    assert list(disk.iterdir()) == [file]

    files.scratch_path(tmp_path / "half restored" / "restored").mkdir(parents=True)
    assert not list(backup.restore(file, tmp_path / "half restored").home.glob(".scratch-*"))

    (left := files.scratch_path(lab.cache / "snapshot")).mkdir()
    (left / "values.npy").write_text("as the first release left it")
    Workspace(lab.home)
    assert not left.exists()


@pytest.mark.parametrize("after", [1, 30, 200])
def test_a_backup_is_whole_though_a_cohort_is_deleted_while_it_runs(lab, tmp_path, monkeypatch, after):
    copied, copy = [], backup.shutil.copyfileobj

    def copy_and_delete(*args):
        copied.append(copy(*args))
        if len(copied) == after:
            lab.ada.delete_cohort(lab.cohort)

    with monkeypatch.context() as patch:
        patch.setattr(backup.shutil, "copyfileobj", copy_and_delete)
        backup.back_up(lab, tmp_path / "backup.zip")
    restored = backup.restore(tmp_path / "backup.zip", tmp_path / "new").store(lab.ada.owner)
    assert len(copied) > after and list(integrity.damage(restored)) == []
    assert references.named(restored, "Frozen").samples == 60


def test_no_command_overwrites_a_file_that_it_did_not_write(lab, store, exprism, tmp_path):
    with zipfile.ZipFile(thesis := tmp_path / "thesis.docx", "w") as archive:
        archive.writestr("text", "Four years")
    (own := tmp_path / "samples.tsv").write_text("mine")
    backup.back_up(store.workspace, other := tmp_path / "another lab.zip")
    before = [path.read_bytes() for path in (thesis, own, other)]
    for words in (
        ["backup", thesis],
        ["backup", other],
        ["reference", "export", "Frozen", thesis],
        ["export", "Secret cohort", "--out", tmp_path],
    ):
        assert "Choose another" in exprism(lab, *words, user="ada", status=2)
    assert [path.read_bytes() for path in (thesis, own, other)] == before
    for _ in range(2):
        exprism(lab, "reference", "export", "Frozen", tmp_path / "frozen.exprism", user="ada")
        exprism(lab, "export", "Secret cohort", "--out", tmp_path / "out", user="ada")


def test_output_that_fails_halfway_leaves_the_earlier_output_whole(tmp_path, tree):
    def fail(path):
        path.write_text("half")
        raise Refusal("The disk is full.")

    output.write_folder(tmp_path, {"genes": pd.DataFrame({"run": [1]})}, {}, {"report.html": "first"})
    before = tree(tmp_path)
    with pytest.raises(Refusal, match="full"):
        output.write_folder(tmp_path, {"genes": pd.DataFrame({"run": [2]})}, {}, {"report.html": fail})
    assert tree(tmp_path) == before
    assert json.loads((tmp_path / "summary.json").read_text())["files"] == ["genes.tsv", "report.html"]


def test_a_commands_output_for_other_input_does_not_linger(tmp_path):
    def write(command, data, *names):
        output.write_folder(tmp_path, {}, {"command": command, "input_hash": data}, dict.fromkeys(names, ""))
        return {path.name for path in tmp_path.iterdir()} - {"summary.json"}

    assert write("report", "three patients", "1", "2", "3") == {"1", "2", "3"}
    assert write("report", "two patients", "1", "2") == {"1", "2"}
    assert write("som", "a cohort", "map") == {"1", "2", "map"}


def test_deleting_a_cohort_clears_what_a_killed_export_left_but_not_one_under_way(lab):
    (left := files.scratch_path(lab.cleo.folder / "export")).mkdir()
    with files.scratch_folder(lab.cleo.folder / "export") as under_way:
        lab.ada.delete_cohort(lab.cohort)
        assert under_way.exists() and not left.exists()
    assert not list(lab.home.rglob(".scratch-*"))
