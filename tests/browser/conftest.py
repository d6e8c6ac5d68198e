import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from exprism.analysis.workspace.store import Workspace

PATIENCE_MS = 90_000
ONLY_THIS_MACHINE = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
expect.set_options(timeout=PATIENCE_MS)


class Server:
    """`exprism serve`, as a user starts it."""

    def __init__(self, home):
        self.home, self.port = home, "0"
        self.start()

    def start(self):
        command = [Path(sys.executable).with_name("exprism"), "serve", "--no-browser", "--port", self.port]
        env = {**os.environ, "EXPRISM_HOME": str(self.home)}
        self.process = subprocess.Popen(command, env=env, cwd=self.home, stdout=subprocess.PIPE, text=True)
        found = re.search(r"(http://127.0.0.1:(\d+)/)\S+", self.process.stdout.readline())
        self.first_address, self.address, self.port = found[0], found[1], found[2]

    def stop(self, abruptly=False):
        with self.process:
            (self.process.kill if abruptly else self.process.terminate)()
            self.process.wait(60)


class User:
    """One browser. It notes every script error and every request that leaves the server."""

    def __init__(self, context, server):
        self.context, self.server, self.faults = context, server, []
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", self._console)
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("request", self._request)  # A route would turn the browser's cache off.
        self.open(server.first_address)

    def _console(self, message):
        if message.type == "error":
            self.faults.append(f"{message.location['url']}: {message.text}")

    def _request(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.server.address):
            self.faults.append(f"outside request: {request.url}")

    def open(self, address):
        self.page = self.context.new_page()
        self.page.goto(address)
        self.settle()

    def settle(self):
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator("[aria-busy]")).to_have_count(0)
        for message in self.page.locator(".toast-message").all_inner_texts():
            print("Told:", message)  # A failed test shows these, long after they have left the page.

    def sign_in(self, name, password):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()
        expect(self.page.get_by_role("navigation")).to_be_visible()
        self.settle()

    def visit(self, title):
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        expect(self.page.locator("h1")).to_have_text(title)
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def diagnostic(self, tab):
        self.page.locator(".tabs summary").click()
        self.press(tab)

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.select_option(label=option)
        self.settle()

    def drop(self, zone, files):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=zone).click()
        chooser.value.set_files(files)

    def add_cohort(self, name, expression, samples):
        """Gives the text of the receipt."""
        self.visit("Cohorts")
        self.drop("Expression table", expression)
        self.drop("Sample table", samples)
        self.press("Read the files")
        expect(self.page.get_by_role("button", name="Keep this cohort")).to_be_visible()
        receipt = self.page.locator("main").inner_text()
        self.page.get_by_label("Name of the cohort").fill(name)
        self.press("Keep this cohort")
        expect(self.card("^Principal components")).to_be_visible()
        return receipt

    def card(self, title):
        return self.page.locator("figure", has=self.page.get_by_role("heading", name=re.compile(title)))

    def export(self, title, kind, width=None):
        card = self.card(title)
        card.locator("summary", has_text="Export").click()
        if width:
            card.get_by_role("button", name=f"{width} mm").click()
        with self.page.expect_download() as download:
            card.get_by_role("button", name=kind).click()
        return download.value.path()

    def search(self, text):
        self.page.get_by_label("Search").fill(text)
        self.page.keyboard.press("Enter")

    def tick(self, *samples):
        for name in samples:
            self.page.get_by_role("row", name=re.compile(rf"\b{name}\b")).get_by_role("checkbox").check()

    def click_node(self, title, node):
        area = self.card(title).locator(".heatmaplayer image")
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        x = box["x"] + box["width"] * (node % 40 + 0.5) / 40
        y = box["y"] + box["height"] * (39.5 - node // 40) / 40
        self.page.mouse.move(x, y, steps=3)
        expect(self.card(title).locator(".hovertext")).to_contain_text(f"Node {node}:")
        self.page.mouse.click(x, y)
        expect(self.page).to_have_url(re.compile(f"at={node}"))
        self.settle()

    def table(self, title):
        return pd.read_csv(self.export(title, "Table"), sep="\t")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=ONLY_THIS_MACHINE)


@pytest.fixture(scope="module")
def server(tmp_path_factory, install_examples):
    """One for each file: which files share a process differs from run to run, and they edit the examples."""
    server = Server(install_examples(Workspace(tmp_path_factory.mktemp("home")).store()).workspace.home)
    yield server
    server.stop()


@pytest.fixture
def browse(chromium):
    """Gives a new browser on a server."""
    users = []

    def open_browser(server, **options):
        users.append(User(chromium.new_context(viewport={"width": 1280, "height": 900}, **options), server))
        return users[-1]

    yield open_browser
    for user in users:
        for page in user.context.pages:
            print("Left at", page.url, *page.locator("main").all_inner_texts(), sep="\n")
        user.context.close()
    assert [fault for user in users for fault in user.faults] == []


@pytest.fixture
def alone_at(browse):
    """Gives a browser on a server of its own, in this folder."""
    users = []

    def start(home):
        users.append(browse(Server(home)))
        return users[-1]

    yield start
    for user in users:
        user.context.close()
        user.server.stop()


@pytest.fixture
def newcomer(alone_at, install_examples, tmp_path):
    """Alone on a server that has only the examples."""
    return alone_at(install_examples(Workspace(tmp_path / "home").store()).workspace.home)


@pytest.fixture
def user(browse, server):
    return browse(server)
