"""Every page, tab and kind of click, in Chromium against `exprism serve`; and the time to start.

    python benchmarks/pages.py                     the start, and the colon example
    python benchmarks/pages.py HOME COHORT...      analysed cohorts of a workspace

Looking at a page can start a job. A first round lets those finish, and the server is then started again, so
"first" is a view that the process has never drawn, and "again" is what the next visitor gets.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from common import EXPRISM, child_environment, finish_examples, report
from playwright.sync_api import Browser, Page, Request, sync_playwright

from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.pages import survival
from exprism.dashboard.pages.registry import pages

STARTS = 5
TARGETS = {"page": (1000, 1000), "tab": (250, 800), "click": (300, 300)}
"""The median and the longest, in milliseconds."""
SUBJECTS = {"gene": "gene=MKI67", "gene-set": "find=hypoxia", "sample": "sample=3"}
SUBJECTS["survival"] = "gene=MKI67&find=hypoxia"
CLICKS: dict[str, list[dict[str, str]]] = {
    "overview?tab=structure": [{"x": "PC3"}],
    "portraits?tab=spots": [{"at": "B"}, {"at": "77", "only": "node"}, {"sets": "reactome"}],
    "portraits?tab=gallery": [{"sample": "5"}, {"sheet": "1"}, {"sort": "spot-A"}],
    "portraits?tab=groups": [{"scale": "own"}],
    "portraits?tab=locate": [{"find": "TOP2A"}],
    "sweep?tab=reconstruction": [{"measure": "sample_r"}, {"among": "training"}],
    "sweep?tab=features": [{"scope": "all"}, {"feature": "30"}, {"feature": "31"}],
    "coverage?tab=set": [{"row": "3"}],
    "supersets?tab=groups": [{"shift": "1"}],
    "supersets?tab=one": [{"node": "2"}, {"of": "halves"}],
    "supersets?tab=survival": [{"pick": "7"}],
    "outliers?tab=sample": [{"sample": "7"}],
    "outliers?tab=gene": [{"sample": "9"}],
    "ranking?tab=rank": [{"of": "fold_change"}],
    "survival?tab=gene": [{"gene": "TOP2A"}, {"split": "quartile"}, {"unit": "months"}, {"horizon": "5"}],
    "survival?tab=feature": [{"feature": "30"}],
}
# The times at which the first page, its findings and its map have been painted.
FIRST_PAGE = """const parts = ["main h1", ".findings", "[data-section=summary-found] .heatmaplayer image"];
window.firstPage = parts.map((part) => new Promise((done) =>
  new MutationObserver(() => {
    if (document.querySelector(part)) requestAnimationFrame(() => setTimeout(() => done(Date.now())));
  }).observe(document, { childList: true, subtree: true })))"""
# The milliseconds until all that is in the window is drawn, and until the whole page is.
SETTLED = """async (change) => {
  const start = change ? performance.now() : 0;
  if (change) typeof change === "string" ? exprism.visit(change) : exprism.go(change);
  const inSight = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  };
  const times = [null, null];
  while (times[1] === null || performance.now() - start < times[1] + 200) {
    await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    const unfinished = [
      ...document.querySelectorAll("main [aria-busy]"),
      ...[...document.querySelectorAll("main .grid")].filter((grid) => !grid.querySelector(".ag-header")),
    ];
    const waiting = [unfinished.some(inSight), unfinished.length || !document.querySelector("h1")];
    waiting.forEach((waits, i) => (times[i] = waits ? null : (times[i] ?? performance.now() - start)));
  }
  return times;
}"""


@dataclass(frozen=True)
class Visit:
    name: str
    kind: str
    in_sight: float
    whole: float
    browser: float
    """The CPU time of the page's main thread. Times are in milliseconds."""
    cpu: float
    """The server's, for all the callbacks."""
    callbacks: int
    largest: int


def addresses() -> Iterator[tuple[str, str]]:
    """Each with its kind: a page, or a further tab of it."""
    for path, page in pages().items():
        tabs = survival.kinds() if path == "survival" else page.tabs or [""]
        for i, tab in enumerate(tabs):
            yield f"{path}?tab={tab}", "tab" if i else "page"


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update", "--disable-gpu"],
        )


@contextmanager
def served(home: Path, browser: Browser) -> Iterator[tuple[Page, psutil.Process, float]]:
    """A browser on the first page, the web process, and the time at which that was started."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    command = [*EXPRISM, "serve", "--no-browser", "--port", "0"]
    page.add_init_script(FIRST_PAGE)
    start, environment = time.time(), child_environment(home)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
            page.evaluate("firstPage[0]")  # Not every cohort has findings or a map.
            page.evaluate(SETTLED, None)
            yield page, psutil.Process(server.pid), start
        finally:
            page.close()
            server.terminate()


def start_up(home: Path, browser: Browser) -> np.ndarray:
    with served(home, browser) as (page, _, start):
        return np.array(page.evaluate("Promise.all(firstPage)")) / 1000 - start


def visit(page: Page, server: psutil.Process, name: str, kind: str, change: object) -> Visit:
    requests: list[Request] = []

    def note(request: Request) -> None:
        if request.method == "POST":
            requests.append(request)

    page.on("requestfinished", note)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> np.ndarray:
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        return 1000 * np.array([metrics["TaskDuration"], sum(server.cpu_times()[:2])])

    before = clocks()
    in_sight, whole = page.evaluate(SETTLED, change)
    browser, cpu = clocks() - before
    tools.detach()
    page.remove_listener("requestfinished", note)
    sizes = [request.sizes()["responseBodySize"] for request in requests]
    return Visit(name, kind, in_sight, whole, browser, cpu, len(sizes), max(sizes, default=0))


def tour(page: Page, server: psutil.Process, cohort: str, only: str, patience: float) -> list[Visit]:
    """Views that wait for a job are left out, as are clicks that change nothing in this cohort."""
    visits = []
    for address, kind in addresses():
        if not re.search(only, address):
            continue
        whole = f"{address}&cohort={cohort}&{SUBJECTS.get(address.partition('?')[0], '')}"
        steps = [
            (address, kind, whole),
            *((f"    {click}", "click", click) for click in CLICKS.get(address, [])),
        ]
        for step in steps:
            made = visit(page, server, *step)
            if made.callbacks and not page.locator("[data-job], .job-panel").count():
                visits.append(made)
            deadline = time.monotonic() + patience
            while page.locator("[data-job]").count() and time.monotonic() < deadline:
                page.wait_for_timeout(200)
    return visits


def summarise(rounds: dict[str, list[Visit]]) -> None:
    print(
        f"{'ms':<44}{'in sight':>14}{'whole page':>14}{'browser CPU':>14}{'server CPU':>16}"
        f"{'callbacks':>11}{'largest, kB':>13}"
    )
    for first, again in zip(*rounds.values(), strict=False):
        print(
            f"{first.name:<44}{first.in_sight:>7.0f}{again.in_sight:>7.0f}"
            f"{first.whole:>7.0f}{again.whole:>7.0f}{first.browser:>7.0f}{again.browser:>7.0f}"
            f"{first.cpu:>7.0f}{again.cpu:>7.0f}"
            f"{first.callbacks:>11}{first.largest / 1e3:>13.0f}"
        )
    for when, visits in rounds.items():
        for kind, target in TARGETS.items():
            for part in ("in_sight", "whole"):
                if not (walls := [getattr(each, part) for each in visits if each.kind == kind]):
                    continue
                middle, most = np.median(walls), max(walls)
                report(
                    f"A {kind}, {when}, {part.replace('_', ' ')}, ms",
                    f"median {middle:.0f}, most {most:.0f}; {len(walls)} views",
                    "{}; {} ms".format(*target),
                    middle <= target[0] and most <= target[1],
                )
        mean = sum(each.cpu for each in visits) / sum(each.callbacks for each in visits)
        report(f"Server CPU a callback, {when}", f"mean {mean:.0f} ms")
    largest = max(each.largest for visits in rounds.values() for each in visits)
    report("Largest response", f"{largest / 1e6:.2f} MB", "2 MB", largest <= 2e6)


def report_memory(when: str, server: psutil.Process) -> None:
    """Results are mapped files. The system takes their pages back at will, so they are given apart."""
    memory = server.memory_info()
    own, mapped = memory.rss - getattr(memory, "shared", 0), {part.path for part in server.memory_maps()}
    report(
        f"Web process, {when}", f"{own / 1e6:.0f} MB; {memory.rss / 1e6:.0f} with files", "400 MB", own < 4e8
    )
    heavy = [name for name in ("torch", "numba", "sklearn") if any(f"/{name}/" in path for path in mapped)]
    report("Heavy libraries in it", ", ".join(heavy) or "none", "none", not heavy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", nargs="?", type=Path)
    parser.add_argument("cohorts", nargs="*", default=["example-colon"])
    parser.add_argument("--only", default="", help="a pattern for the addresses to visit")
    parser.add_argument("--patience", type=float, default=600, help="seconds for a job; 0 skips that round")
    parser.add_argument("--start", action="store_true", help="only time the start")
    options = parser.parse_args()
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        os.environ["EXPRISM_HOME"] = str(home)
        if not options.home:
            report("Start to the first page, the first time", f"{start_up(home, browser)[0]:.1f} s")
            finish_examples()
        starts, findings, maps = np.transpose([start_up(home, browser) for _ in range(STARTS)])
        measured = f"median {np.median(starts):.1f} s, most {max(starts):.1f} s"
        report("Start to the first page", measured, "2 s", np.median(starts) <= 2)
        report("  to its findings; its map", f"median {np.median(findings):.1f}; {np.median(maps):.1f} s")
        for name in () if options.start else options.cohorts:
            record = examples.named(Workspace(home).store(), name)
            print(f"\n{name}: {record.genes:,} genes, {record.samples:,} samples")
            if options.patience:
                with served(home, browser) as (page, server, _):
                    tour(page, server, record.id, options.only, options.patience)
            with served(home, browser) as (page, server, _):
                summarise(
                    {when: tour(page, server, record.id, options.only, 0) for when in ("first", "again")}
                )
                report_memory("after every page", server)


if __name__ == "__main__":
    main()
