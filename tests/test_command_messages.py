"""Commands say what they did, and say in words what the operating system refused."""

import errno
import os
import socket

import pytest
from click.testing import CliRunner

from exprism.analysis.util import output
from exprism.dashboard.cli import main


@pytest.fixture
def exprism(store, add_cohort, study, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRISM_HOME", str(store.workspace.home))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    add_cohort(store, "mine", *study(6))

    def run(line):
        done = CliRunner().invoke(main, line.split(), input="a long password\n", catch_exceptions=False)
        return done.exit_code, done.output.strip()

    return run


def test_each_change_is_reported(exprism):
    said = {
        "export mine --out out": "Wrote expression.tsv, samples.tsv, design.json, summary.json to out.",
        "gene-list save Board TP53": "Saved the list “Board”: 1 gene.",
        "gene-list delete Board": "Deleted the list “Board”.",
        "user add ben --password-stdin": "Added ben. From its next start, the server asks for a password.",
        "user password ben --password-stdin": "Changed the password of ben, who is signed out everywhere.",
        "share mine --with ben": "mine is shared with ben.",
        "share mine --lab": "mine is shared with the lab.",
        "share mine --stop": "mine is private.",
        "user disable ben": "Disabled ben. Their work is kept.",
        "user enable ben": "Enabled ben.",
        "user remove ben --yes": "Removed ben, with all their work.",
        "delete mine --yes": "Deleted mine, with its files and results.",
    }
    assert {line: exprism(line) for line in said} == {line: (0, text) for line, text in said.items()}


def test_a_path_that_cannot_be_written_is_named_before_any_work(exprism, store, monkeypatch, tmp_path):
    jobs = len(store.jobs.own())
    missing = "there is no such file or folder."
    in_a_file = missing if os.name == "nt" else "a part of that path is a file, not a folder."
    assert exprism("overview mine --out file/out") == (2, f"Cannot write to file{os.sep}out: {in_a_file}")
    assert len(store.jobs.own()) == jobs
    assert exprism("backup no/b.zip") == (2, f"Cannot write to no{os.sep}b.zip: {missing}")
    monkeypatch.setenv("EXPRISM_HOME", str(tmp_path / "file" / "home"))
    status, text = exprism("list")
    assert status == 2
    assert (in_a_file in text or os.name == "nt") and "Set EXPRISM_HOME" in text


def test_a_full_disk_is_that_of_the_output(exprism, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(output, "write_tsv", full)
    assert exprism("export mine --out out") == (2, "Cannot write to out: the disk is full.")


def test_a_port_in_use(exprism):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, text = exprism(f"serve --no-browser --port {taken.getsockname()[1]}")
    assert status == 2
    assert "another program is using it. Choose another with --port." in text
