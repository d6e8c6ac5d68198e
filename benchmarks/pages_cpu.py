"""The server's CPU time for the views that pages.py and hosting_load.py visit, with no browser.

    python benchmarks/pages_cpu.py [HOME]

It holds on a busy machine, so it suits comparing two versions. Looking at a page can start a job: a first
round, in another process, runs those. Name a HOME to keep them for the next time.
"""

import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np
import psutil
from common import report
from hosting_load import USERS, random_address
from pages import CLICKS, SUBJECTS, addresses
from plotly.io.json import to_json_plotly
from threadpoolctl import threadpool_limits

from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.workers.worker import run_now
from exprism.dashboard import shell
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.sections import draw_section

PAGES_EACH = 6
Times = dict[str, dict[str, float]]
"""Milliseconds, by kind of visit and then by view."""


class Tab:
    """Asks for sections as assets/sections.js does: each by its path from the outermost."""

    def __init__(self, store: Store) -> None:
        self.store, self.params = store, {}
        self.reads: dict[tuple[str, ...], dict[str, str] | None] = {}

    def open(self, address: str) -> float:
        page, _, query = address.partition("?")
        self.params = {}
        self.reads = {(registered_name(part),): None for part in (shell.sidebar, shell.page)}
        return self.change({**dict(parse_qsl(query)), "page": page})

    def change(self, params: dict[str, str]) -> float:
        self.params |= params
        spent = 0.0
        while path := min(filter(self._is_due, self.reads), key=len, default=None):
            address = f"{self.params['page']}?{urlencode(self.params)}"
            start = time.process_time()
            content, state = draw_section(path[-1], self.store, address)
            text = to_json_plotly(content)
            spent += time.process_time() - start
            assert "error code" not in text, address
            self.reads = {other: read for other, read in self.reads.items() if other[: len(path)] != path}
            self._note(path, state, json.loads(text))
        return 1000 * spent

    def _is_due(self, path: tuple[str, ...]) -> bool:
        reads = self.reads[path]
        return reads is None or any(self.params.get(name, "") != value for name, value in reads.items())

    def _note(self, path: tuple[str, ...], state: str, content: Any) -> None:
        self.reads[path] = json.loads(state)["reads"]
        self.params |= json.loads(state)["pins"]
        for inner in sections_in(content):
            self._note((*path, inner["data-section"]), inner["data-state"], inner["children"])


def sections_in(content: Any) -> Iterator[dict[str, Any]]:
    if isinstance(content, list):
        for each in content:
            yield from sections_in(each)
    elif isinstance(content, dict):
        props = content.get("props", {})
        yield from [props] if "data-section" in props else sections_in(props.get("children"))


def tour(store: Store, when: str, times: Times) -> None:
    tab = Tab(store)
    for address, _ in addresses():
        page = address.partition("?")[0]
        record = store.cohorts.named("example-geuvadis" if page == "outliers" else "example-colon")
        whole = f"{address}&cohort={record.id}&{SUBJECTS.get(page, '')}"
        times[f"A page or tab, {when}"][address] = tab.open(whole)
        for click in CLICKS.get(address, []):
            times[f"One control changed, {when}"][f"{address} {click}"] = tab.change(click)


def crowd(workspace: Workspace, times: Times) -> None:
    rng, stores = random.Random(0), [workspace.store(f"user{i}") for i in range(USERS)]
    for store in stores * PAGES_EACH:
        address = random_address(store, rng)
        times[f"{USERS} users, random pages"][address] = Tab(store).open(address)


def measure(home: Path) -> Times:
    workspace, times = Workspace(home), defaultdict(dict)
    for store in (workspace.store(), workspace.store("user0")):
        examples.install(store)
    for when in ("first", "again"):
        tour(workspace.store(), when, times)
    crowd(workspace, times)
    return times


def prepare(home: Path) -> None:
    import exprism.dashboard.framework.view as view

    view.PATIENCE_SECONDS, workspace = 0, Workspace(home)
    while not (home / "prepared").exists():
        measure(home)
        waiting = [*workspace.unfinished(quick=True), *workspace.unfinished(quick=False)]
        for job in waiting:
            run_now(workspace.store(job.owner), job.request)
        if not waiting:
            (home / "prepared").touch()


def main(home: Path) -> None:
    preparing = multiprocessing.get_context("spawn").Process(target=prepare, args=(home,))
    preparing.start()
    preparing.join()
    assert preparing.exitcode == 0
    with threadpool_limits(1):
        times = measure(home)
    for kind, views in times.items():
        each = np.array(list(views.values()))
        spread = f"mean {each.mean():.0f}, median {np.median(each):.0f}, most {each.max():.0f}"
        report(f"{kind}, ms", f"{spread}; {len(each)} views")
    memory = psutil.Process().memory_info()
    report("Memory, without mapped files", f"{(memory.rss - memory.shared) / 1e6:.0f} MB")
    (home / "times.json").write_text(json.dumps(times, indent=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
