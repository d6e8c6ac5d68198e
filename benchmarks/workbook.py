"""The time that the Excel workbook takes, alone and as a part of `exprism compare`.

python benchmarks/workbook.py DATA_DIR
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from common import load, report, run, timed

from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT
from exprism.analysis.method import silent
from exprism.analysis.method.workbook import Run
from exprism.analysis.util.spreadsheet import write_workbook

SIDES = {"by": "group", "case": "tumour", "control": "normal", "pairing": "unpaired"}
COMMAND = """
import sys
from exprism.analysis.differential import DIFFERENTIAL
from exprism.dashboard.cli import main
if sys.argv.pop(1) == "without":
    object.__setattr__(DIFFERENTIAL, "workbook", None)
main()
"""


def alone(folder: Path) -> None:
    whole = load("tcga_lusc")
    some = [np.flatnonzero(whole.samples["group"] == name)[:6] for name in ("tumour", "normal")]
    for cohort in (whole.select(np.concatenate(some)), whole):
        result = DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(**SIDES), silent)
        found = ENRICHMENT.run(result, cohort, ENRICHMENT.settings(), silent)
        for count in (1, 3):
            sheets = list(
                DIFFERENTIAL.workbook.sheets(cohort, [Run("", result, {"Hallmark": found}, [])] * count)
            )
            seconds = timed(lambda sheets=sheets: write_workbook(folder / "book.xlsx", sheets))[1]
            size = (folder / "book.xlsx").stat().st_size / 1e6
            report(
                f"{cohort.n_genes:,} x {cohort.n_samples}, contrasts: {count}",
                f"{seconds:.1f} s, {size:.1f} MB",
            )


def cpu_seconds(home: Path, *words: object) -> float:
    """Of a command and the job processes that it starts, some of which it does not wait for."""
    command = [sys.executable, "-c", COMMAND, *map(str, words)]
    process = psutil.Popen(command, env=os.environ | {"EXPRISM_HOME": str(home)}, stdout=subprocess.DEVNULL)
    seen: dict[int, float] = {}
    while process.poll() is None:
        with suppress(psutil.Error):
            seen |= {each.pid: sum(each.cpu_times()[:2]) for each in (process, *process.children(True))}
        time.sleep(0.05)
    assert process.returncode == 0
    return sum(seen.values())


def in_the_command(folder: Path) -> None:
    data, seconds = Path(sys.argv[1]) / "tcga_lusc", {}
    files = [data / "counts.tsv.gz", "--samples", data / "samples.tsv", "--yes"]
    cpu_seconds(folder / "with", "with", "import", "lusc", *files)
    shutil.copytree(folder / "with", folder / "without")
    options = [f"--{name}={value}" for name, value in SIDES.items()]
    for way in ("without", "with"):
        seconds[way] = cpu_seconds(folder / way, way, "compare", "lusc", *options, "--out", folder / "out")
    measured = "{without:.1f} s / {with:.1f} s".format(**seconds)
    report(
        "exprism compare, 550 samples: without it / with it",
        measured,
        "2 x",
        seconds["with"] < 2 * seconds["without"],
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        alone(Path(folder))
        in_the_command(Path(folder))


if __name__ == "__main__":
    run(main)
