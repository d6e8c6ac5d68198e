"""The full sweep of tcga_lusc on one Celery worker and on two, each of one thread. Wall time: run it idle."""

import sys
from pathlib import Path

import numpy as np
from common import report
from hosting_common import lab, until

from exprism.analysis import api
from exprism.analysis.sweep import SWEEP, SweepResult
from exprism.analysis.workspace.tasks import Fit


def main(data: Path) -> None:
    with lab(users=0, broker=True) as running:
        study = api.add_study("lusc", data / "counts.tsv.gz", data / "samples.tsv")
        store, record = study.store, study.store.cohorts.record(study.id)
        study.fit("sweep", genes=50)  # Compiles, so that neither run pays for that.
        running.start("redis", "server")
        seconds, numbers = [], []
        for count in (1, 2):
            running.start(f"worker {count}")
            until(lambda count=count: running.health() and len(store.workspace.queue.workers()) == count)
            job = store.jobs.wait(
                store.submit(Fit.of(SWEEP, record, SWEEP.settings(preset="full"))).key, 7200
            )
            result = store.jobs.result(job.key, SweepResult)
            assert job.finished
            seconds.append((job.finished - job.submitted).total_seconds())
            numbers.append(
                (result.models, result.stability, np.array(result.stored_scores), np.array(result.top_genes))
            )
            report(f"{len(result.models):,} models on {count} worker(s)", f"{seconds[-1]:.0f} s")
            store.delete_job(job.key)
    gain = seconds[0] / seconds[1]
    same = all(
        a.equals(b) if hasattr(a, "equals") else np.array_equal(a, b) for a, b in zip(*numbers, strict=True)
    )
    report("Two workers against one", f"{gain:.2f} times as fast", "1.7", gain >= 1.7)
    report("Errors, stability, scores and top genes", "identical" if same else "different", "identical", same)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "tcga_lusc")
