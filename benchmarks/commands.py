"""Two commands, from start to end: `list`, and `outliers` on 5,000 genes x 1,000 samples.

    python benchmarks/commands.py list
    python benchmarks/commands.py outliers DATA_DIR

`outliers` is run twice: to fit and write, and then only to write. A quarter of the samples shows what its
memory owes to the size of the file.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from common import EXPRISM, child_environment, report
from resampled import resampled, write

GENES, SAMPLES, REPEATS = 5_000, 1_000, 9


class Cost(NamedTuple):
    wall: float
    cpu: float
    """With that of the processes that it started."""
    memory: float
    """The peak of its own process, without mapped files."""


def cost(command: list[str], home: Path, watch: bool = False) -> Cost:
    before, start, peak = os.times(), time.perf_counter(), 0
    with psutil.Popen(command, env=child_environment(home), stdout=subprocess.DEVNULL) as process:
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                held = process.memory_info()
                peak = max(peak, held.rss - getattr(held, "shared", 0))
            time.sleep(0.02)
    assert not process.returncode, command
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), peak)


def listing(scratch: Path) -> None:
    cost([*EXPRISM, "samples", "example-geuvadis"], scratch)  # This installs the examples.
    commands = {"import pandas": [sys.executable, "-c", "import pandas"], "exprism list": [*EXPRISM, "list"]}
    costs = [[cost(command, scratch) for command in commands.values()] for _ in range(REPEATS)]
    pandas, own = (Cost(*each) for each in np.median(costs, axis=0))
    report("import pandas", f"{pandas.wall:.2f} s; CPU {pandas.cpu:.2f} s")
    report("exprism list", f"{own.wall:.2f} s; CPU {own.cpu:.2f} s", "less", own.wall < pandas.wall)


def outliers(scratch: Path) -> None:
    whole = resampled(SAMPLES)
    whole = replace(whole, values=whole.values[:GENES], genes=whole.genes[:GENES])
    home, out = scratch / "home", scratch / "out"
    for samples in (SAMPLES // 4, SAMPLES):
        write(whole.select(range(samples)), scratch)
        cost([*EXPRISM, "import", name := f"n{samples}", str(scratch / "counts.tsv"), "--yes"], home)
        for what in ("fit and write", "write"):
            spent = cost([*EXPRISM, "outliers", name, "--out", str(out)], home, watch=True)
            measured = f"{spent.wall:.1f} s; CPU {spent.cpu:.1f} s; {spent.memory / 1e6:.0f} MB"
            report(f"exprism outliers, {GENES:,} x {samples:,}: {what}", measured, "10 s", spent.wall <= 10)
        with (out / "scores.tsv").open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
            report("    scores.tsv", f"{file.tell() / 1e6:.0f} MB; SHA-256 {digest}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not (measure := {"list": listing, "outliers": outliers}.get(sys.argv.pop(1))):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))
