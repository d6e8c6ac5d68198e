"""Exprism beside the real Redis, Celery workers and a Procfile runner, all on loopback."""

import shlex
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import requests
from click.testing import CliRunner

from exprism.analysis.som import SOM
from exprism.analysis.sweep import SWEEP, SweepResult
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def health(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=30, proxies={"http": ""}).json()
    except requests.ConnectionError:
        return {}


def test_two_celery_workers_share_a_sweep_and_outlast_redis_and_each_other(lab, start, free_port, until):
    redis_port, port = free_port(), free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", redis_port, "--save", ""]
    env = {"EXPRISM_HOME": lab.home, "EXPRISM_BROKER": f"redis://127.0.0.1:{redis_port}", "EXPRISM_JOBS": 1}
    lab.store("examples").folder.joinpath(".example-colon").touch()
    lab.store("examples").folder.joinpath(".example-geuvadis").touch()
    broker = start(*redis)
    start("exprism", "serve", "--no-browser", "--port", port, **env)
    until(lambda: health(port) == {"folder": True, "disk": True, "broker": True, "workers": False})
    record, jobs = lab.ada.cohorts.record(lab.cohort), lab.ada.jobs
    workers = [start("exprism", "worker", **env) for _ in range(2)]
    until(lambda: len(lab.queue.workers()) == 2)

    request = Fit.of(SWEEP, record, SWEEP.settings(genes=50, seed=1))
    key, checkpoints, writers = (
        lab.ada.submit(request).key,
        request.checkpoints(lab.ada.context).folder,
        set(),
    )
    while jobs.get(key).state.unfinished:
        assert all(worker.poll() is None for worker in workers)
        writers |= {w.pid for w in workers if holds_a_claim(w, checkpoints)}
        time.sleep(0.2)
    assert len(writers) == 2
    spread, alone = jobs.result(key, SweepResult), SWEEP.fit(request.input(lab.ada.context), request.parsed)
    pd.testing.assert_frame_equal(spread.models, alone.models, check_exact=True)
    np.testing.assert_array_equal(spread.stored_scores, alone.stored_scores)

    broker.kill()
    until(lambda: health(port)["broker"] is False)
    key = lab.ada.submit(Fit.of(SOM, record, SOM.settings(grid=12))).key
    start(*redis)
    until(lambda: jobs.get(key).state is State.RUNNING)
    next(
        w for w in workers if any(f".{key}.lock" in f.path for f in psutil.Process(w.pid).open_files())
    ).kill()
    job = jobs.wait(key, 120)
    assert (job.state, job.interruptions) == (State.DONE, 1)


def holds_a_claim(worker, checkpoints):
    try:
        children = psutil.Process(worker.pid).children(recursive=True)
        files = [file for child in children for file in child.open_files()]
    except psutil.Error:
        return False
    return any(Path(file.path).parent == checkpoints / ".claims" for file in files)


def test_the_procfile_serves_once_there_is_a_sign_in(tmp_path, start, free_port, until):
    """A platform would give it a network. Here it gets loopback, and is otherwise as written."""
    line = (ROOT / "Procfile").read_text()
    assert "--host 0.0.0.0" in line
    (tmp_path / "Procfile").write_text(line.replace("0.0.0.0", "127.0.0.1"))
    env = {"EXPRISM_HOME": str(tmp_path / "home")}
    added = CliRunner().invoke(main, ["user", "add", "ada", "--password-stdin"], "a long password\n", env=env)
    assert added.exit_code == 0
    start("honcho", "--app-root", tmp_path, "start", "--port", port := free_port(), **env)
    until(lambda: health(port) == {"folder": True, "disk": True, "workers": True})
    assert (
        requests.get(f"http://127.0.0.1:{port}/signed-in", timeout=30, proxies={"http": ""}).status_code
        == 401
    )


def test_the_admins_commands(lab):
    def exprism(line, status=0, user=""):
        env = {"EXPRISM_HOME": str(lab.home), "EXPRISM_USER": user}
        done = CliRunner().invoke(main, shlex.split(line), "short\n", env=env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    assert "10 to" in exprism("user add dan --password-stdin", 2)
    assert exprism("list", user="ben") == ""
    exprism("share 'Secret cohort' --with ben", user="ada")
    assert "Secret cohort" in exprism("list", user="ben") and "Secret cohort" in exprism("list", user="cleo")
    exprism("reference publish Frozen", user="ada")
    assert "Frozen, version 1" in exprism("reference list", user="ben")
    assert "Only its owner" in exprism(f"reference export Frozen {lab.home.parent / 'out'}", 2, "ben")
    assert not (lab.home.parent / "out").exists()
    key = lab.ben.submit(Fit.of(SOM, lab.ben.cohorts.record(lab.cohort), SOM.settings(grid=12))).key
    assert exprism("jobs") == f"{key}\tben\tsom\tqueued\t0%\n"
    exprism(f"jobs cancel {key}")
    assert lab.ben.jobs.get(key).state is State.CANCELLED
    assert "Add --yes" in exprism("user remove ada", 2)
    exprism("user remove ada --yes")
    assert [line.split()[0] for line in exprism("user list").splitlines()] == ["ben", "cleo"]
    assert exprism("list", user="cleo") == exprism("reference list", user="ben") == ""
    report = exprism("doctor --data", 1)  # Unzipped, the folder is open to others.
    assert "FAULT privacy" in report
    assert all(f"ok    {name}:" in report for name in ("locks", "map", "outliers", "data"))
