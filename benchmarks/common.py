"""What the benchmarks share: their data, their clock and their report."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM, SomResult, SomSettings
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Workspace

T = TypeVar("T")
EXPRISM = [sys.executable, "-P", "-c", "from exprism.dashboard.cli import main; main()"]
"""The command, of whichever exprism this process imports."""
_EXAMPLES = {"colon": Units.LOG, "geuvadis": Units.COUNTS}
_STATUS = Path("/proc/self/status")
_R_STATUS: list[str] = []


def run(main: Callable[[], None]) -> None:
    """Run a benchmark on one thread. Libraries are loaded first, so that the limit reaches them."""
    import sklearn.cluster
    import sklearn.svm  # noqa: F401

    if len(sys.argv) < 2:
        sys.exit(f"usage: python {sys.argv[0]} DATA_DIR")
    with threadpool_limits(1):
        main()


@cache
def load(name: str) -> Cohort:
    """A shipped example, or a folder of DATA_DIR with `counts.tsv.gz` or `log2.tsv.gz`, and `samples.tsv`."""
    folder = PRECOMPUTED / "examples" / name if name in _EXAMPLES else Path(sys.argv[1]) / name
    (file,) = folder.glob("*.tsv.gz")
    table = pd.read_csv(file, sep="\t", index_col=0, keep_default_na=False)
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0).loc[table.columns]
    units = _EXAMPLES.get(name, Units.COUNTS if file.name.startswith("counts") else Units.LOG)
    return Cohort(np.ascontiguousarray(table, np.float32), annotate(list(table.index)), samples, units)


def child_environment(home: Path) -> dict[str, str]:
    """Bytecode is kept, as it is in any installation."""
    return os.environ | {"EXPRISM_HOME": str(home), "PYTHONDONTWRITEBYTECODE": ""}


def finish_examples(owner: str | None = None) -> None:
    """Or a new server would make their results while it is being timed."""
    for example in examples.EXAMPLES:
        examples.named(Workspace().store(owner), examples.NAME_PREFIX + example)


def fit(cohort: Cohort) -> SomResult:
    return SOM.fit(cohort, SomSettings(), silent)


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the median CPU seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, float(np.median(seconds))


def run_r(script: str, folder: Path, *arguments: object) -> str:
    """What the script prints, run on one thread. From then on `peak_bytes` is that of R."""
    (folder / "script.R").write_text(f'{script}\nwriteLines(readLines("{_STATUS}"), "status")')
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = ["Rscript", "script.R", *map(str, arguments)]
    printed = subprocess.check_output(command, cwd=folder, env=one_thread, text=True)
    _R_STATUS[:] = [(folder / "status").read_text()]
    return printed


def peak_bytes() -> int:
    """From Linux's own record, since `ru_maxrss` starts at the size of the parent."""
    status = _R_STATUS[0] if _R_STATUS else _STATUS.read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def product_rate() -> float:
    """Floating-point operations a second in a large single-precision matrix product, at best."""
    a, b = np.random.default_rng(0).random((2, 3000, 3000), np.float32)
    return 2 * len(a) ** 3 / min(timed(lambda: a @ b)[1] for _ in range(5))


def report(what: str, measured: str, target: str = "", met: bool = True) -> None:
    outcome = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{what:<62} {measured:<40} {outcome}".rstrip(), flush=True)
