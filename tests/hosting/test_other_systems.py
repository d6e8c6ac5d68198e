"""The rules of Windows, NFS and macOS, imposed on Linux."""

import errno
import gc
import mimetypes
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import psutil
import pytest

from exprism.analysis.core import stored
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM, SomResult, SomSettings
from exprism.analysis.util import files, system
from exprism.analysis.workspace import references
from exprism.analysis.workspace.admin import health
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit, Read
from exprism.analysis.workspace.workers.processes import Runner
from exprism.analysis.workspace.workers.supervising import supervise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The rules are imposed through /proc.")


@dataclass(frozen=True, eq=False)
class Values(stored.Stored):
    values: stored.Array


def is_held(path):
    """Whether this process has the file, or one within the folder, open or mapped."""
    held = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            held.append(str(link.readlink()))
    return any(f"{each}/".startswith(f"{path}/") for each in held)


def whole(path, dir_fd):
    return Path(path) if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}").readlink() / path


@pytest.fixture
def windows(monkeypatch):
    """What is held can be neither deleted, moved nor replaced."""

    def refusing(operation):
        def run(*paths, **named):
            if any(is_held(whole(path, named.get("dir_fd"))) for path in paths):
                raise PermissionError(errno.EACCES, "It is being used by another process")
            operation(*paths, **named)

        return run

    for name in ("unlink", "rename", "replace"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(system, "WINDOWS", True)
    monkeypatch.setattr(stored, "MAPPED_FROM", 0)


@pytest.fixture
def nfs(monkeypatch):
    """What is held and deleted stays in its folder under another name."""
    unlink = os.unlink

    def silly_rename(path, dir_fd=None):
        if not is_held(path := whole(path, dir_fd)):
            return unlink(path)
        if path.name.startswith(".nfs"):
            raise OSError(errno.EBUSY, "Device or resource busy")
        return path.rename(path.with_name(f".nfs{files.new_id()}"))

    monkeypatch.setattr(os, "unlink", silly_rename)
    monkeypatch.setattr(system, "disk_kind", lambda path: "nfs4")
    monkeypatch.setattr(stored, "MAPPED_FROM", 0)


@pytest.fixture(params=["windows", "nfs"])
def strict_disk(request):
    request.getfixturevalue(request.param)


def contents(folder):
    """Locks hold no data."""
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]


def test_a_cohort_is_imported_and_deleted_while_its_arrays_are_in_use(
    strict_disk, store, add_cohort, study, finish
):
    counts, samples = study()
    record = add_cohort(store, "study", counts, samples)
    cohort = store.cohorts.load(record.id)
    result = store.jobs.result(finish(store, Fit.of(SOM, record, SomSettings(grid=10))), SomResult)
    store.delete_cohort(record.id)
    assert contents(store.folder) == []
    assert np.array_equal(cohort.values, counts) and result.metagenes.shape == (100, 24)
    assert not cohort.values.flags.writeable


def test_a_reference_travels_and_downloads_leave_nothing(strict_disk, lab, visit, finish, tmp_path):
    ada, frozen = visit(lab, "ada"), references.usable(lab.ada)[0]
    before = contents(lab.ada.folder)
    with ada.post("/download/h5ad", {"cohort": lab.cohort}) as answer:
        assert answer.data.startswith(b"\x89HDF")
    with ada.post("/download/reference", {"key": frozen.key}) as answer:
        assert zipfile.ZipFile(BytesIO(answer.data)).testzip() is None
        (exported := tmp_path / "reference.zip").write_bytes(answer.data)
    assert contents(lab.ada.folder) == before
    key = finish(lab.ben, references.importing(lab.ben, lab.ben.uploads.add_file(exported)))
    assert references.card(lab.ben, key).samples == frozen.samples
    lab.ben.delete_job(key)
    assert contents(lab.ben.folder) == []


def test_an_older_workspace_is_upgraded(strict_disk, unpack):
    workspace = Workspace(unpack(1))
    ada = workspace.store(workspace.accounts.named("ada").id)
    assert ada.cohorts.load(ada.cohorts.named("Secret cohort").id).n_samples > 0


@pytest.mark.parametrize("name", ["job.json", "progress.json"])
def test_a_jobs_record_is_replaced_once_its_reader_has_let_go(windows, store, upload, study, name):
    key = store.submit(Read(expression=[upload(store, study()[0], "counts.tsv")])).key
    store.jobs.start(key)
    store.jobs.report_progress(key, 0.1, "Early")
    with (store.jobs.path(key) / name).open("rb") as reader:
        threading.Timer(0.2, reader.close).start()
        store.jobs.report_progress(key, 0.9, "Late")
        store.jobs.conclude(key, State.FAILED, "No reason")
        assert reader.closed
    assert store.jobs.progress(job := store.jobs.get(key)) == (0.9, "Late") and job.state is State.FAILED


def test_an_assistant_leaves_no_lock(windows, store):
    with store.jobs.assisting(files.new_id()):
        assert len(list(store.jobs.folder.glob(".*.assistant"))) == 1
    assert list(store.jobs.folder.glob(".*.assistant")) == []


def test_what_another_program_keeps_open_stays_whole_on_windows(windows, tmp_path, monkeypatch):
    monkeypatch.setattr(system, "PATIENCE_SECONDS", 0)
    (folder := tmp_path / "cohort").mkdir()
    with (folder / "values.npy").open("wb"), pytest.raises(Refusal, match="another program"):
        files.remove(folder)
    assert (folder / "values.npy").exists()


def test_what_another_program_keeps_open_goes_later_on_nfs(nfs, tmp_path):
    (folder := tmp_path / "cohort").mkdir()
    with (folder / "values.npy").open("wb", buffering=0) as file:
        file.write(b"values")
        files.remove(folder)
        assert not folder.exists() and contents(tmp_path)
    files.clear_abandoned(tmp_path)
    assert contents(tmp_path) == []


def test_doctor_reads_no_modes_on_windows(store, monkeypatch):
    store.workspace.owners.chmod(0o777)
    assert not health.privacy(store.workspace).ok
    monkeypatch.setattr(system, "WINDOWS", True)
    assert (check := health.privacy(store.workspace)).ok and "Not checked" in check.detail


def test_scripts_and_styles_are_served_as_such_whatever_the_registry_says(lab, visit, monkeypatch):
    mimetypes.init()
    for extension in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, extension, "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    client = visit(lab, "ada")
    script = next(Path(client.app.config.assets_folder).glob("*.js"))
    for path, kind in {
        f"/assets/{script.name}": "text/javascript",
        "/assets/vendor/bootstrap.min.css": "text/css",
        "/_dash-component-suites/dash/dcc/dash_core_components.js": "text/javascript",
    }.items():
        client.http.get("/")
        assert client.http.get(path).mimetype == kind


@pytest.mark.parametrize(
    "disk, large, mapped", [("ext4", True, True), ("ext4", False, False), ("nfs4", True, False)]
)
def test_only_a_large_array_on_a_local_disk_stays_mapped(tmp_path, monkeypatch, disk, large, mapped):
    monkeypatch.setattr(system, "disk_kind", lambda path: disk)
    Values(np.ones(stored.MAPPED_FROM if large else 9, np.uint8)).save(tmp_path)
    loaded = Values.load(tmp_path)
    assert is_held(tmp_path) == mapped and loaded.values.all()


def test_references_keep_no_file_open(lab, finish, tmp_path):
    references.export_file(lab.ada, references.usable(lab.ada)[0].key, path := tmp_path / "one.zip", True)
    gc.collect()
    before = psutil.Process().num_fds()
    for name in "abcdefg":
        finish(lab.ben, references.importing(lab.ben, lab.ben.uploads.add_file(path), name))
    assert len(references.usable(lab.ben)) >= 7
    assert psutil.Process().num_fds() <= before + 2


def test_a_workspace_lifts_the_limit_of_256_open_files(tmp_path):
    script = """
import os, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))
from exprism.analysis.workspace.home import Home
Home(pathlib.Path(sys.argv[1]))
print(len([os.dup(1) for _ in range(900)]))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "900\n"


def test_commands_print_any_alphabet_into_a_pipe(lab):
    lab.ada.cohorts.rename(lab.cohort, "肺 ρ")
    env = os.environ | {"EXPRISM_HOME": str(lab.home), "EXPRISM_USER": "ada", "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-c", "from exprism.dashboard.cli import main; main()", "list"]
    assert "肺 ρ" in subprocess.check_output(command, env=env).decode()


@pytest.mark.slow
def test_without_a_fork_a_job_runs_with_nothing_reading_its_standard_input(
    store, upload, study, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(
        "from exprism.analysis.util import system\nsystem.FORKS = False"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("exprism.analysis.workspace.workers.processes.FORKS", False)
    key = store.submit(Read(expression=[upload(store, study()[0], "counts.tsv")])).key
    runner, inputs = Runner(store.workspace), []

    def look():
        with suppress(OSError):
            inputs.append(Path(f"/proc/{runner.process.pid}/fd/0").readlink())
        return True

    supervise(store, key, lambda: runner, look)
    assert store.jobs.get(key).state is State.DONE
    assert inputs[-1] == Path(os.devnull) and runner.process.poll() == 0
