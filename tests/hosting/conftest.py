import json
import re
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from exprism.analysis.workspace.home import FORMAT_VERSION
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.app import create_app
from exprism.dashboard.cli import main
from exprism.dashboard.commands import common
from exprism.dashboard.server.access import csrf_cookie_name
from exprism.dashboard.server.sign_in import sign_in_for

PASSWORD = "a long password"


@pytest.fixture
def unpack(tmp_path):
    """Gives the folder of the stored workspace of a format. `formats/make.py` says what it holds."""

    def run(version=FORMAT_VERSION):
        with zipfile.ZipFile(Path(__file__).parent / "formats" / f"workspace-{version}.zip") as archive:
            archive.extractall(tmp_path / "lab")
        return tmp_path / "lab"

    return run


@pytest.fixture
def lab(unpack):
    """Ada has a cohort with every kind of result, which she shares with Cleo. Ben has nothing."""
    workspace = Workspace(unpack())
    for account in workspace.accounts.all():
        setattr(workspace, account.name, workspace.store(account.id))
    workspace.cohort = workspace.ada.cohorts.named("Secret cohort").id
    return workspace


@pytest.fixture
def exprism(finish, monkeypatch):
    """Runs a command on a workspace, as the admin or as a user, and its jobs in this process."""

    def run_now(store, request, progress):
        return job.key if (job := store.jobs.find(store.key(request))) else finish(store, request)

    monkeypatch.setattr(common, "run_now", run_now)

    def run(workspace, *words, user="", status=0):
        env = {"EXPRISM_HOME": str(workspace.home), "EXPRISM_USER": user}
        done = CliRunner().invoke(
            main, list(map(str, words)), f"{PASSWORD}\n", env=env, catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return done.output

    return run


@pytest.fixture(scope="session")
def tree():
    def read(folder):
        paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    return read


class Client:
    """Talks to the app as the page's scripts do."""

    def __init__(self, app, workspace, still_wanted):
        self.app, self.workspace, self.http = app, workspace, app.server.test_client()
        self.still_wanted = still_wanted

    def sign_in(self, name, password=PASSWORD, **options):
        csrf = re.search(r'name="csrf" value="(.*?)"', self.http.get("/sign-in", **options).text)[1]
        return self.http.post("/sign-in", data={"name": name, "password": password, "csrf": csrf}, **options)

    def headers(self):
        if not self.http.get_cookie(name := csrf_cookie_name(self.workspace)):
            self.http.get("/signed-in")
        return {"X-CSRFToken": cookie.value} if (cookie := self.http.get_cookie(name)) else {}

    def post(self, path, body):
        return self.http.post(path, json=body, headers=self.headers())

    def callback(self, output, outputs, source, value, query=""):
        inputs = [{"id": source, "property": "data", "value": value}]
        body = {"output": output, "outputs": outputs, "inputs": inputs, "changedPropIds": []}
        return self.post(f"/_dash-update-component{query}", body)

    def section(self, name, address):
        output = next(key for key in self.app.callback_map if "data-state" in key)
        outputs = [
            {"id": {"part": "body", "section": name}, "property": p} for p in ("children", "data-state")
        ]
        return self.callback(
            output, outputs, {"part": "request", "section": name}, {"name": name, "address": address}
        )

    def page(self, address):
        """With the sections that the browser would go on to ask for."""
        text = self.section("shell-page", address).text
        return text + "".join(self.section(name, address).text for name in self.still_wanted(text))

    def action(self, name, address="", /, **fields):
        order = {"name": name, "address": address, "fields": fields, "sent": 0}
        return self.callback(
            "action-outcome.data", {"id": "action-outcome", "property": "data"}, "action-request", order
        )

    def act(self, name, address="", /, **fields):
        return json.loads(self.action(name, address, **fields).text)["response"]["action-outcome"]["data"]

    def follow(self, keys, query=""):
        order = {"keys": keys, "owner": self.workspace.ada.owner}
        return self.callback(
            "follow-end.data", {"id": "follow-end", "property": "data"}, "follow-request", order, query
        )


@pytest.fixture
def visit(monkeypatch, still_wanted):
    """Gives a client of the workspace's one app, signed in if a name is given."""
    # There is no worker to wait for.
    monkeypatch.setattr("exprism.dashboard.framework.view.PATIENCE_SECONDS", 0)
    apps = {}

    def client(workspace, name=None):
        if workspace not in apps:
            apps[workspace] = create_app(workspace, sign_in_for(workspace))
        client = Client(apps[workspace], workspace, still_wanted)
        assert name is None or client.sign_in(name).status_code == 303
        return client

    return client
