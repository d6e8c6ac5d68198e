"""Every job at the usual size, at ten times that, and at the size of all TCGA, through real workspaces.

python benchmarks/scale.py DATA_DIR WORK_DIR [SAMPLES [JOB...]]

WORK_DIR keeps a workspace for each size and the figures, so a run can be stopped and taken up again.
"""

import json
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from common import report
from resampled import resampled, write

from exprism.analysis.outliers import HELD_OUT, OUTLIERS, OutlierSettings
from exprism.analysis.overview import UMAP
from exprism.analysis.overview.batches import CORRECTION
from exprism.analysis.programmes.plugin import KNOWN
from exprism.analysis.signature import SIGNATURE, SignatureSettings
from exprism.analysis.som import SUPSOM
from exprism.analysis.supersets import CLASSIFIER, EMBEDDING, REPRODUCIBILITY
from exprism.analysis.sweep import LATENT_UMAP, PREDICTION
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import AnyRequest, Fit, Follow, ProjectCohort, Read, Report
from exprism.analysis.workspace.workers.processes import KEPT
from exprism.analysis.workspace.workers.worker import run_now

NAME, USUAL, TENFOLD, PAN_CANCER = "big", 550, 5_500, 11_000
EVERY_JOB = (
    *("import", "overview", "som", "classifier", "sweep", "coverage", "trait", "supersets", "agreement"),
    *("outliers", "planted", "compare", "rank", "signature", "freeze", "report", "umap", "abeille", "supsom"),
    *("held-out", "prediction", "latent-umap", "superset-map", "superset-classifier", "superset-splits"),
    *("programmes", "known-programmes", "subtypes", "enrichment", "correction", "validation"),
)
JOBS = {USUAL: EVERY_JOB, TENFOLD: EVERY_JOB, PAN_CANCER: ("import", "overview", "som", "sweep")}
MOST_GB = {TENFOLD: 8, PAN_CANCER: 16}
FOLLOW_UPS = {
    "held-out": ("outliers", HELD_OUT, {}),
    "prediction": ("sweep", PREDICTION, {"by": "project", "case": "LUSC", "algorithm": "ica", "k": 50}),
    "latent-umap": ("sweep", LATENT_UMAP, {"algorithm": "ica", "k": 50}),
    "superset-map": ("supersets", EMBEDDING, {}),
    "superset-classifier": ("supersets", CLASSIFIER, {"by": "project"}),
    "superset-splits": ("supersets", REPRODUCIBILITY, {"time": "os_days", "event": "os_event"}),
    "known-programmes": ("programmes", KNOWN, {}),
    "correction": ("overview", CORRECTION, {"batch": "project", "keep": ["group"]}),
}
GROW_FASTER = ("outliers", "planted", "held-out", "report", "supsom")
"""The first four invert the ridge caller's samples x samples matrix."""
GENES = ("TP63", "SOX2", "MKI67", "KRT5", "EGFR")


def request_for(job: str, store: Store, files: Path) -> AnyRequest:
    if job == "import":
        counts, samples = (store.uploads.add_file(files / name) for name in ("counts.tsv", "samples.tsv"))
        return Read(expression=(counts,), samples=samples)
    analysis = Analysis(store, record := store.cohorts.named(NAME))
    if job in FOLLOW_UPS:
        parent, work, settings = FOLLOW_UPS[job]
        return Follow.of(work, record, analysis.finished[parent], work.settings.parse(settings))
    match job:
        case "umap":
            return Fit.of(UMAP, record)
        case "abeille":
            return Fit.of(OUTLIERS, record, OutlierSettings(method="abeille"))
        case "signature":
            return Fit.of(SIGNATURE, record, SignatureSettings(genes=GENES))
        case "supsom":
            return Follow.of(SUPSOM, record, analysis.finished["som"])
        case "freeze":
            return references.next_version(analysis, NAME)
        case "validation":
            return ProjectCohort(cohort=record.id, reference=references.named(store, NAME).key)
        case "report":
            key = references.named(store, NAME).key
            reading = Read(expression=(store.uploads.add_file(files / "new.tsv"),), reference=key)
            return Report(reference=key, reading=run_now(store, reading))
    step = analysis.steps[job]
    return step.request or sys.exit(step.obstacle)


def measure(job: str, samples: int, work: Path) -> dict[str, float]:
    """In a process of its own, whose children are then only this job's. Their start is counted too."""
    store = Workspace(work / f"home{samples}").store()
    request = request_for(job, store, work / f"files{samples}")
    if store.jobs.find(key := store.key(request)):
        store.delete_job(key)
    KEPT.end()  # A process’s time is counted only once it has ended.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_now(store, request)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {"seconds": sum(after[:2]) - sum(before[:2]), "gb": after.ru_maxrss * 1024 / 1e9}
    if job == "import":
        store.accept(key, NAME)
    elif isinstance(request, Fit):
        given = store.cohorts.load(request.cohort), request.parsed
        figures |= {
            "said_seconds": request.work.seconds(*given),
            "said_gb": request.work.memory(*given) / 1e9,
        }
    return figures


def compiled() -> set[Path]:
    return set(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc"))


def make_files(samples: int, work: Path) -> None:
    write(resampled(samples), work / f"files{samples}")


def show(job: str, samples: int, figures: dict[str, float], usual: dict[str, float] | None) -> None:
    measured, target, met = f"{figures['seconds']:.1f} s, {figures['gb']:.2f} GB", "", True
    if samples in MOST_GB:
        target, met = f"{MOST_GB[samples]} GB", figures["gb"] < MOST_GB[samples]
    if usual and samples != USUAL:
        measured += f", {(growth := figures['seconds'] / usual['seconds']):.1f} times the time"
        if samples == TENFOLD and job not in GROW_FASTER:
            target, met = f"{target} and 12 times", met and growth <= 12
    said = (
        f" (estimated {figures['said_seconds']:.0f} s, {figures['said_gb']:.2f} GB)"
        if "said_gb" in figures
        else ""
    )
    report(f"{samples:,} samples: {job}{said}", measured, target, met)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    work, named = Path(sys.argv[2]), sys.argv[4:]
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ.setdefault("NUMBA_CACHE_DIR", str(work / "numba"))
    (kept := work / "figures").mkdir(parents=True, exist_ok=True)

    def recall(job: str, samples: int) -> dict[str, float] | None:
        file = kept / f"{samples}-{job}.json"
        return json.loads(file.read_bytes()) if file.exists() else None

    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for samples in [int(sys.argv[3])] if sys.argv[3:] else JOBS:
            if not (work / f"files{samples}" / "samples.tsv").exists():
                fresh.submit(make_files, samples, work).result()
            for job in named or JOBS[samples]:
                if named or not (figures := recall(job, samples)):
                    before, figures = compiled(), fresh.submit(measure, job, samples, work).result()
                    if samples == USUAL and compiled() != before:  # Compiling would flatter the growth.
                        figures = fresh.submit(measure, job, samples, work).result()
                    (kept / f"{samples}-{job}.json").write_text(json.dumps(figures))
                show(job, samples, figures, recall(job, USUAL))


if __name__ == "__main__":
    main()
