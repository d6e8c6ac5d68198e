"""The background callback that follows the jobs on a page. It runs no model: losing it loses nothing."""

import importlib
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
import multiprocess
import psutil
from dash import ClientsideFunction, Dash, DiskcacheManager, Input, Output

from exprism.analysis.workspace.jobs.folder import Jobs
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.server.access import current_store

_STEP_SECONDS = 0.25
_MOST_FOR_A_USER = 8
_LONGEST_SECONDS = 120
"""Then the page starts another, so the follower of a closed tab does not linger."""


class _Manager(DiskcacheManager):
    """A follower runs outside the request, so this tells it who asked, and gives its news only to them."""

    def __init__(self, cache: diskcache.Cache) -> None:
        super().__init__(cache, expire=600)
        self._followers: defaultdict[str, list[psutil.Process]] = defaultdict(list)

    def call_job_fn(self, key: str, job_fn: Any, args: Any, context: Any) -> int:
        owner = current_store().owner
        pid: int = super().call_job_fn(key, job_fn, [{"owner": owner, "keys": args[0]["keys"]}], context)
        with suppress(psutil.Error):
            self._followers[owner] = [
                *filter(psutil.Process.is_running, self._followers[owner]),
                psutil.Process(pid),
            ]
            for oldest in self._followers[owner][:-_MOST_FOR_A_USER]:
                oldest.kill()
        return pid

    @staticmethod
    def _make_progress_key(key: str) -> str:
        return f"{current_store().owner}-{key}-progress"

    def terminate_job(self, job: Any) -> None:
        """Dash checks that a follower exists and then inspects it, but it can end in between."""
        with suppress(psutil.NoSuchProcess):
            super().terminate_job(job)

    def job_running(self, job: Any) -> bool:
        with suppress(psutil.NoSuchProcess):
            return bool(super().job_running(job))
        return False


def follow(jobs: Jobs[Job], keys: list[str], report: Callable[[dict[str, Any]], None]) -> None:
    """Report progress until one of the jobs ends."""
    deadline = time.monotonic() + _LONGEST_SECONDS
    while keys and time.monotonic() < deadline:
        progress = {}
        for key in keys:
            job = jobs.find(key)
            if job is None or not job.state.unfinished:
                return
            progress[key] = jobs.progress(job)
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
    # Its socket's folder is fixed now, in the system's: a workspace's path can be too long for a socket.
    importlib.import_module("multiprocess.util").get_temp_dir()


def prepare_followers() -> None:
    if multiprocess.get_start_method() == "forkserver":
        importlib.import_module("multiprocess.forkserver").ensure_running()


def end_followers() -> None:
    """Or the server would wait for them as it exits, while they wait for a job that it has put back."""
    for follower in multiprocess.active_children():
        follower.kill()


def register(app: Dash, workspace: Workspace) -> None:
    home = str(workspace.home)

    @app.callback(
        Output("follow-end", "data"),
        Input("follow-request", "data"),
        background=True,
        manager=_Manager(diskcache.Cache(workspace.cache / "followers")),
        progress=Output("follow-progress", "data"),
        interval=300,
        prevent_initial_call=True,
    )
    def follow_jobs(report: Callable[[dict[str, Any]], None], request: dict[str, Any]) -> float:
        follow(Workspace(Path(home)).store(request["owner"]).jobs, request["keys"], report)
        return time.time()

    for function, store in (("jobsAdvanced", "follow-progress"), ("jobEnded", "follow-end")):
        app.clientside_callback(
            ClientsideFunction("exprism", function), Input(store, "data"), prevent_initial_call=True
        )
