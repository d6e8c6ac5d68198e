"""The shipped example cohorts and their precomputed results. Run this module to rebuild the results."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.method import Method, Settings
from exprism.analysis.overview import OVERVIEW, UMAP
from exprism.analysis.ranking import RANKING
from exprism.analysis.readers import Source, read_cohort
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM
from exprism.analysis.workspace import files
from exprism.analysis.workspace.requests import Fit
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.worker import run_now

EXAMPLES = {
    "colon": "Colon adenocarcinomas from TCGA, with subtype, stage and survival",
    "geuvadis": "Lymphoblastoid cell lines of healthy donors, from GEUVADIS",
}
_MSI: dict[str, Any] = {"by": "subtype", "case": "MSI", "control": "CIN"}
_FIRST_LOOK: list[tuple[Method[Any, Any], Settings | None]] = [(OVERVIEW, None), (UMAP, None), (SOM, None)]
SHIPPED_FITS = {
    "colon": [
        *_FIRST_LOOK,
        (RANKING, RANKING.settings(**_MSI)),
        (DIFFERENTIAL, DIFFERENTIAL.settings(**_MSI)),
    ],
    "geuvadis": _FIRST_LOOK,
}
NAME_PREFIX = "example-"
RESULTS = PRECOMPUTED / "results"


def install(store: Store) -> None:
    """Give an owner each example once, so a deleted one stays deleted, and any shipped result it lacks."""
    with FileLock(store.folder / ".examples.lock"):
        _add_cohorts(store)
        for example, request in _shipped_requests(store):
            if (folder := _result_folder(store, example, request)).exists():
                store.jobs.add(store.key(request), request, request.title(store), result=folder)


def _add_cohorts(store: Store) -> None:
    taken = {record.name.casefold() for record in store.cohorts.all()}
    for example in EXAMPLES:
        given = store.folder / f".example-{example}"
        if not given.exists() and NAME_PREFIX + example not in taken:
            expression, samples = (
                Source(PRECOMPUTED / "examples" / example / name, name)
                for name in ("expression.tsv.gz", "samples.tsv")
            )
            reading = read_cohort([expression], samples)
            store.cohorts.add(NAME_PREFIX + example, reading.cohort, reading.receipt, example=example)
        given.touch()


def _shipped_requests(store: Store) -> list[tuple[str, Fit]]:
    """Of each example's sample table as shipped, whatever has been edited since."""
    return [
        (record.example or "", Fit.of(method, record, settings).model_copy(update={"revision": None}))
        for record in store.cohorts.all()
        for method, settings in SHIPPED_FITS.get(record.example or "", [])
    ]


def _result_folder(store: Store, example: str, request: Fit) -> Path:
    """Named by all that the result depends on, so a stale one is never found."""
    return RESULTS / f"{example}-{request.method}-{files.digest(request.identity(store))[:12]}"


def rebuild() -> None:
    with tempfile.TemporaryDirectory() as home:
        store = Workspace(Path(home)).store()
        _add_cohorts(store)
        fitted = {}
        for example, request in _shipped_requests(store):
            print(f"{example}: {request.title(store)}", flush=True)
            fitted[_result_folder(store, example, request)] = run_now(store, request)
        shutil.rmtree(RESULTS, ignore_errors=True)
        for folder, key in fitted.items():
            shutil.copytree(store.jobs.path(key) / "result", folder)


if __name__ == "__main__":
    rebuild()
