"""The background callback that follows the jobs on a page. It runs no model: losing it loses nothing."""

import importlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
import multiprocess
import psutil
from dash import ClientsideFunction, Dash, DiskcacheManager, Input, Output
from itsdangerous import BadData, URLSafeSerializer

from exprism.analysis.workspace.jobs import Job
from exprism.analysis.workspace.store import Workspace

_STEP_SECONDS = 0.25
_LONGEST_SECONDS = 120
"""Then the page starts another, so the follower of a closed tab does not linger."""


class _Manager(DiskcacheManager):
    """Dash checks that a follower exists and then inspects it, but it can end in between."""

    def terminate_job(self, job: Any) -> None:
        with suppress(psutil.NoSuchProcess):
            super().terminate_job(job)

    def job_running(self, job: Any) -> bool:
        with suppress(psutil.NoSuchProcess):
            return bool(super().job_running(job))
        return False


def pass_for(workspace: Workspace, job: Job) -> str:
    """Lets its holder follow one job. The follower runs outside the request, so it cannot see who asks."""
    return _signer(workspace).dumps([job.owner, job.key])


def _signer(workspace: Workspace) -> URLSafeSerializer:
    return URLSafeSerializer(workspace.secret, salt="follow")


def follow(workspace: Workspace, passes: list[str], report: Callable[[dict[str, Any]], None]) -> None:
    """Report progress until one of the jobs ends."""
    try:
        shown = {text: _signer(workspace).loads(text) for text in passes}
    except BadData:
        return
    deadline = time.monotonic() + _LONGEST_SECONDS
    while time.monotonic() < deadline:
        progress = {}
        for text, (owner, key) in shown.items():
            jobs = workspace.store(owner).jobs
            job = jobs.find(key)
            if job is None or not job.state.unfinished:
                return
            progress[text] = jobs.progress(job)
        report({"jobs": progress, "at": time.time()})
        time.sleep(_STEP_SECONDS)


def start_processes_safely() -> None:
    """Never by a fork of the web process: thread pools that it has used can hang the child."""
    if "forkserver" not in multiprocess.get_all_start_methods():
        multiprocess.set_start_method("spawn", force=True)
        return
    # With the imports done once and ahead, a follower starts at once instead of in two seconds.
    multiprocess.set_start_method("forkserver", force=True)
    multiprocess.set_forkserver_preload(["exprism.dashboard.cli", __name__])
    importlib.import_module("multiprocess.forkserver").ensure_running()


def register(app: Dash, workspace: Workspace) -> None:
    home = str(workspace.home)

    @app.callback(
        Output("follow-end", "data"),
        Input("follow-request", "data"),
        background=True,
        manager=_Manager(diskcache.Cache(workspace.cache / "followers"), expire=600),
        progress=Output("follow-progress", "data"),
        interval=300,
        prevent_initial_call=True,
    )
    def follow_jobs(report: Callable[[dict[str, Any]], None], request: dict[str, Any]) -> float:
        follow(Workspace(Path(home)), request["passes"], report)
        return time.time()

    for function, store in (("jobsAdvanced", "follow-progress"), ("jobEnded", "follow-end")):
        app.clientside_callback(
            ClientsideFunction("exprism", function), Input(store, "data"), prevent_initial_call=True
        )
