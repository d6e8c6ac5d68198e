"""tcga_lusc in new workspaces: its first results in the browser, all its analyses, a report and a search.

Unlike the other benchmarks this takes wall time on every core, so run it on an idle machine.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import EXPRISM, child_environment, finish_examples, report
from playwright.sync_api import Page, sync_playwright

GENES = ("TP63", "her2", "SOX2", "MKI67", "KRT5")
_DRAWN = """title => document.querySelector('h1')?.innerText === title
    && document.querySelector('main figure :is(.main-svg, img, td, [role=gridcell])')"""


def analyse() -> None:
    start, peak = time.monotonic(), 0
    process = psutil.Popen(
        [*EXPRISM, "analyse", "lusc"], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            )
        time.sleep(0.25)
    seconds = time.monotonic() - start
    report("analyse, with nothing compiled", f"{seconds:.0f} s", "70 s", seconds <= 70)
    report("Peak memory", f"{peak / 2**30:.1f} GB", "6 GB", peak < 6 * 2**30)


def upload(page: Page, address: str, file: Path) -> float:
    page.goto(address)
    page.wait_for_timeout(9000)  # The worker's spare processes start meanwhile.
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Drop expression files").click()
    start = time.monotonic()
    chooser.value.set_files(file)
    # This looks at every frame. A locator looks only twice a second.
    page.wait_for_function(
        "() => document.querySelector('iframe')?.contentDocument?.body?.innerText.includes('Risk group')"
    )
    return time.monotonic() - start


def search(page: Page, gene: str) -> tuple[float, float]:
    """Until its expression is drawn, and until every part of the page is."""
    page.get_by_label("Search").fill(gene)
    old, start = page.url, time.monotonic()
    page.keyboard.press("Enter")
    page.wait_for_function("old => location.href !== old", arg=old)
    page.get_by_role("heading", name=f"Expression of {re.search(r'gene=([^&]+)', page.url)[1]}").wait_for()
    first = time.monotonic() - start
    page.wait_for_function(
        "() => !document.querySelector('[aria-busy]') && document.querySelectorAll('main figure').length > 6"
    )
    return first, time.monotonic() - start


@contextmanager
def dashboard() -> Iterator[Page]:
    """A browser on a new server."""
    command = [*EXPRISM, "serve", "--no-browser", "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                bypass_csp=True
            )
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            yield page
        finally:
            server.terminate()


def first_results(folder: Path) -> None:
    """From Keep, through Analyse everything, until each of three pages has drawn its first figure."""
    with dashboard() as page:
        page.set_default_timeout(60_000)
        pages, button = page.get_by_role("navigation"), partial(page.get_by_role, "button")
        pages.get_by_role("link", name="Cohorts").click()
        for zone, name in (("Expression table", "counts.tsv.gz"), ("Sample table", "samples.tsv")):
            with page.expect_file_chooser() as chooser:
                button(name=zone).click()
            chooser.value.set_files(folder / name)
        button(name="Read the files").click()
        button(name="Keep this cohort").wait_for()
        page.wait_for_timeout(5000)  # To read the import summary.
        start = time.monotonic()
        button(name="Keep this cohort").click()
        button(name="Analyse everything").click()
        page.get_by_role("heading", name="Analysing").wait_for()
        for title in ("QC and PCA", "Programmes", "SOM portraits"):
            pages.get_by_role("link", name=title).click()
            page.wait_for_function(_DRAWN, arg=title)
            seconds = time.monotonic() - start
            report(f"From Keep to {title} on screen", f"{seconds:.1f} s", "15 s", seconds <= 15)


def browse(files: list[Path]) -> None:
    with dashboard() as page:
        page.get_by_role("navigation").get_by_role("link", name="References").click()
        page.get_by_role("link", name="lusc, version 1").click()
        address = page.url
        seconds = [upload(page, address, file) for file in files]
        measured = f"median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s"
        report("Upload to sample report", measured, "2 s", np.median(seconds) <= 2)
        page.wait_for_timeout(9000)
        first, whole = np.median([search(page, gene) for gene in GENES], axis=0)
        report("Search to gene page", f"median {first:.2f} s; every part {whole:.2f} s", "1 s", first <= 1)


def main() -> None:
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(child_environment(Path(scratch, "first")))
        finish_examples()
        shutil.copytree(Path(scratch, "first"), Path(scratch, "second"))
        first_results(data / "tcga_lusc")
        os.environ.update(child_environment(Path(scratch, "second")))
        tables = [data / "tcga_lusc" / "counts.tsv.gz", "--samples", data / "tcga_lusc" / "samples.tsv"]
        subprocess.run([*EXPRISM, "import", "lusc", *tables, "--yes"], check=True, stdout=subprocess.DEVNULL)
        analyse()
        subprocess.run([*EXPRISM, "reference", "freeze", "lusc"], check=True)
        new = pd.read_csv(data / "tcga_luad" / "counts.tsv.gz", sep="\t", index_col=0, usecols=range(6))
        files = [Path(scratch, f"{name}.tsv") for name in new]
        for name, file in zip(new, files, strict=True):
            new[name].to_csv(file, sep="\t")
        browse(files)


if __name__ == "__main__":
    main()
