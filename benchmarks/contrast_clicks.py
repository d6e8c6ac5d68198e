"""How long a user waits for a contrast and for its pathways, on 12 normal lungs with 26,942 genes.

It takes wall time on every core, so run it on an idle machine.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from across import dashboard
from common import EXPRISM, finish_examples, report
from designs import factorial, planted, source

CHOICES = [
    ("Within", "genotype = WT"),
    ("Within", "genotype = KO"),
    ("Interaction with", "genotype"),
    ("Variable", "age"),
    ("Variable", "genotype"),
]
_DRAWN = """title => [...document.querySelectorAll('figure')].some(
    card => card.querySelector('h2')?.innerText.startsWith(title) && card.querySelector('.point'))"""


def waited(page, act, until, argument):
    page.wait_for_function("() => !document.querySelector('[aria-busy], [data-job]')")
    page.wait_for_timeout(1500)
    start = time.monotonic()
    act()
    page.wait_for_function(until, arg=argument)
    return time.monotonic() - start


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.select_option(label=option)


def contrasts(page):
    volcanoes, pathways = [], []
    for label, option in CHOICES:
        choose(page, label, option)
        button = page.get_by_role("button", name="Test this contrast")
        button.wait_for()
        volcanoes.append(waited(page, button.click, _DRAWN, "Volcano plot"))
        page.get_by_role("button", name="Pathways", exact=True).click()
        page.wait_for_function(_DRAWN, arg="Pathways")
        many = "() => /of \\d,\\d{3} below/.test(document.querySelector('main').innerText)"
        collection = page.get_by_role("combobox", name="Collection")
        pathways.append(waited(page, lambda own=collection: own.select_option("go_process"), many, None))
        choose(page, "Collection", "Hallmark")  # Or the next contrast's GO would start before its click.
        page.get_by_role("button", name="Genes", exact=True).click()
        page.wait_for_function(_DRAWN, arg="Volcano plot")
    return volcanoes, pathways


def main():
    cohort, samples, rng = source("normals"), factorial(3).drop(columns="arm"), np.random.default_rng(0)
    counts, names = cohort.values[:, :12].astype(int), pd.Index([f"m{i}" for i in range(12)], name="sample")
    planted(counts, samples["treatment"] == "drug", rng)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EXPRISM_HOME"] = str(Path(scratch, "home"))
        pd.DataFrame(counts, cohort.genes["gene"], names).to_csv(table := Path(scratch, "counts.csv"))
        samples.set_axis(names).to_csv(sheet := Path(scratch, "samples.csv"))
        command = [*EXPRISM, "import", "lungs", table, "--samples", sheet, "--yes"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        finish_examples()
        with dashboard() as page:
            page.get_by_role("navigation").get_by_role("link", name="Differential expression").click()
            page.wait_for_function(_DRAWN, arg="Volcano plot", timeout=90_000)
            page.wait_for_timeout(9000)  # The worker's spare processes start meanwhile.
            measured = contrasts(page)
    for what, seconds, target in zip(
        ("From click to volcano", "Enrichment on GO"), measured, (2, 5), strict=True
    ):
        median = np.median(seconds)
        report(what, f"median {median:.2f} s, slowest {max(seconds):.2f} s", f"{target} s", median <= target)


if __name__ == "__main__":
    main()
