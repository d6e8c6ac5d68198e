"""What the benchmarks share: their data, their clock and their report."""

import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from exprism.analysis.cohort import Cohort
from exprism.analysis.genes.identifiers import annotate
from exprism.analysis.method import silent
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM, SomResult, SomSettings
from exprism.analysis.units import Units

T = TypeVar("T")
_EXAMPLES = {"colon": Units.LOG, "geuvadis": Units.COUNTS}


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


def report(what: str, measured: str, target: str = "", met: bool = True) -> None:
    outcome = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{what:<62} {measured:<40} {outcome}".rstrip(), flush=True)
