"""Time from choosing a one-sample file to its portrait on screen, in Chromium, on a tcga_lusc map.

Usage: python benchmarks/upload_to_portrait.py DATA_DIR
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import finish_examples
from playwright.sync_api import Page, sync_playwright

EXPRISM = Path(sys.executable).with_name("exprism")
SAMPLES = 7
SECONDS_TO_CHOOSE_A_FILE = 10


def time_upload(page: Page, address: str, file: Path) -> float:
    """Each sample is new to the workspace and each page freshly loaded, so no result is cached."""
    page.goto(f"{address}new-sample")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Drop expression files").click()
    time.sleep(SECONDS_TO_CHOOSE_A_FILE)
    start = time.perf_counter()
    chooser.value.set_files(file)
    page.wait_for_function("() => document.querySelector('figure .heatmaplayer image')")
    return time.perf_counter() - start


def main(data: Path, scratch: Path) -> None:
    os.environ["EXPRISM_HOME"] = str(scratch / "home")
    finish_examples()
    lusc = data / "tcga_lusc"
    for command in (
        ["import", "lusc", lusc / "counts.tsv.gz", "--samples", lusc / "samples.tsv"],
        ["som", "lusc", "--out", scratch / "map"],
    ):
        subprocess.run([EXPRISM, *command], check=True, stdout=subprocess.DEVNULL)
    luad = pd.read_csv(
        data / "tcga_luad" / "counts.tsv.gz", sep="\t", index_col=0, usecols=range(SAMPLES + 1)
    )
    serve = [EXPRISM, "serve", "--no-browser", "--port", "0"]
    with (
        subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            seconds = []
            for name in luad:
                luad[[name]].to_csv(scratch / "new.tsv", sep="\t")
                seconds.append(time_upload(page, address.partition("?")[0], scratch / "new.tsv"))
        finally:
            server.terminate()
    print("Upload to portrait, s:", " ".join(f"{each:.2f}" for each in seconds))
    print(f"Median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s (target 2 s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
