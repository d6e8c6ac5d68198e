"""What users stored must open whole in every later release, and come back whole from a backup."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from exprism.analysis.errors import Refusal
from exprism.analysis.reference import SampleReport
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references
from exprism.analysis.workspace.admin import backup, integrity
from exprism.analysis.workspace.home import FORMAT_VERSION
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard import shell
from exprism.dashboard.cli import main
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of


@pytest.mark.slow
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_workspace_of_each_format_opens_whole(unpack, version, finish, caplog):
    workspace = Workspace(unpack(version))
    ada = workspace.store(workspace.accounts.verify("ada", "a long password").id)
    assert list(integrity.damage(ada)) == []
    record = workspace.store(workspace.accounts.named("cleo").id).cohorts.named("Secret cohort")
    assert ada.cohorts.load(record.id).samples["seen"].count() == 2
    contents = json.loads((workspace.home / "contents.json").read_bytes())
    assert {job.key for job in ada.jobs.own()} == set(contents)
    for job in ada.jobs.own():
        tables = ada.jobs.result(job.key, job.request.result_kind(ada.context)).tables()
        for name, expected in contents[job.key].items():
            sums = tables[name].sum(numeric_only=True)
            found = {"rows": len(tables[name])} | {f"sum {column}": total for column, total in sums.items()}
            assert {key: found[key] for key in expected} == pytest.approx(
                expected, rel=1e-4, abs=1e-2, nan_ok=True
            )
        if address := address_of(View(ada, ""), job):
            shell.page(View(ada, address))
            assert not caplog.records, address
    (old,) = references.reports(ada, references.named(ada, "Frozen").key)
    again = finish(ada, old.request.model_copy(update={"trial": True}))
    before, after = (ada.jobs.result(key, SampleReport).samples for key in (old.key, again))
    assert after[["verdict", "predicted"]].equals(before[["verdict", "predicted"]])


@pytest.mark.parametrize(
    "line", ["list", "doctor", "serve --no-browser", "worker", "user list", "backup out.zip"]
)
def test_a_newer_format_is_refused_untouched(unpack, tree, line, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    ((home := unpack()) / "workspace.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    before = sorted(home.rglob("*")), tree(home)
    done = CliRunner().invoke(main, line.split(), env={"EXPRISM_HOME": str(home)})
    assert done.exit_code == 2 and "newer Exprism" in done.stderr
    assert (sorted(home.rglob("*")), tree(home)) == before


def test_a_backup_comes_back_whole_with_its_unfinished_jobs(lab, tree, tmp_path, is_private):
    waiting = lab.ada.submit(Fit.of(SOM, lab.ada.cohorts.record(lab.cohort), SOM.settings(grid=12)))
    backup.back_up(lab, file := tmp_path / "backup.zip")
    restored = backup.restore(file, tmp_path / "new")
    lasting = {path: data for path, data in tree(lab.owners).items() if path.name != "progress.json"}
    assert tree(restored.owners) == lasting
    assert (restored.secret, restored.accounts.all()) == (lab.secret, lab.accounts.all())
    assert restored.store(lab.cleo.owner).cohorts.record(lab.cohort).name == "Secret cohort"
    assert restored.unfinished(quick=False) == [waiting]
    assert is_private(file) and is_private(restored.home)
    with pytest.raises(Refusal, match="not empty"):
        backup.restore(file, lab.home)

    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2 : len(damaged) // 2 + 4000] = b"x" * 4000
    file.write_bytes(damaged)
    with pytest.raises(Refusal, match="damaged"):
        backup.restore(file, tmp_path / "other")
    assert list((tmp_path / "other").iterdir()) == []


def test_damage_is_found_and_named_without_data(lab):
    lab.ada.uploads.source(upload := lab.ada.uploads.ids()[0]).path.write_text("other")
    (lab.ada.jobs.path(key := lab.ada.fits(lab.cohort, SOM)[0].key) / "result" / "fields.json").unlink()
    with (lab.ada.cohorts.folder / lab.cohort / "data" / "values.npy").open("r+b") as values:
        values.seek(1000)
        values.write(b"1234")
    found = [Path(line).name for line in integrity.damage(lab.ada)]
    assert found == [
        f"{upload} has changed",
        f"{lab.cohort} has changed",
        f"{key} does not open (FileNotFoundError)",
    ]
