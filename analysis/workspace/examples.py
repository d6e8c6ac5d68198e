"""The shipped example cohorts and their precomputed results. Run this module to rebuild the results."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.method import FollowUp, Method
from exprism.analysis.outliers import HELD_OUT, OUTLIERS, PLANTED
from exprism.analysis.overview import OVERVIEW, UMAP
from exprism.analysis.ranking import RANKING
from exprism.analysis.readers.examples import read_example, record_reading
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM
from exprism.analysis.supersets import CLASSIFIER, EMBEDDING, REPRODUCIBILITY, SUPERSETS
from exprism.analysis.sweep import COVERAGE, LATENT_UMAP, SWEEP, TRAIT, SweepResult
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks.fitting import Fit, Follow
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER, local_number
from exprism.analysis.workspace.users.shares import Grant
from exprism.analysis.workspace.workers.worker import run_now

EXAMPLES = {
    "colon": "Colon adenocarcinomas from TCGA, with subtype, stage and survival",
    "geuvadis": "Lymphoblastoid cell lines of healthy donors, from GEUVADIS",
}
_MSI: dict[str, Any] = {"by": "subtype", "case": "MSI", "control": "CIN"}


@dataclass(frozen=True)
class Shipped:
    method: Method[Any, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    follow_ups: tuple[tuple[FollowUp[Any, Any, Any], dict[str, Any]], ...] = ()


_FIRST_LOOK = [Shipped(OVERVIEW), Shipped(UMAP), Shipped(SOM)]
_COLON_SWEEP = Shipped(
    SWEEP,
    {"preset": "full"},
    (
        (COVERAGE, {"sets": "hallmark"}),
        (COVERAGE, {"sets": "reactome"}),
        (TRAIT, {"by": "subtype", "case": "MSI"}),
        (LATENT_UMAP, {"algorithm": "ica", "k": 40}),
    ),
)
_COLON_SUPERSETS = Shipped(
    SUPERSETS,
    follow_ups=(
        (EMBEDDING, {"layout": "tsne"}),
        (EMBEDDING, {"layout": "umap"}),
        (CLASSIFIER, {"by": "subtype"}),
        (REPRODUCIBILITY, {"time": "os_days", "event": "os_event", "horizon": 0}),
    ),
)
_BOTH_CALLERS = [
    Shipped(OUTLIERS, {"method": method}, ((PLANTED, {}), (HELD_OUT, {}))) for method in ("abeille", "ridge")
]
SHIPPED_FITS = {
    "colon": [
        *_FIRST_LOOK,
        Shipped(RANKING, _MSI),
        Shipped(DIFFERENTIAL, _MSI),
        _COLON_SWEEP,
        _COLON_SUPERSETS,
    ],
    "geuvadis": [*_FIRST_LOOK, *_BOTH_CALLERS],
}
NAME_PREFIX = "example-"
RESULTS = PRECOMPUTED / "results"


def install(store: Store) -> None:
    """Give an owner each example once, so a deleted one stays deleted, and any shipped result it lacks.

    The accounts of a lab share one copy.
    """
    if not local_number(store.owner):
        store = store.workspace.store(EXAMPLES_OWNER)
    with FileLock(store.folder / ".examples.lock"):
        _add_cohorts(store)
        for archive, request in shipped_requests(store):
            if archive.exists() and all(map(store.jobs.find, request.needs())):
                store.jobs.add(store.key(request), request, request.title(store.context), result=archive)
        for record in store.cohorts.own() if store.owner == EXAMPLES_OWNER else ():
            with suppress(files.Damaged):  # The server still starts.
                store.workspace.shares.set(Grant(owner=store.owner, kind="cohort", id=record.id, lab=True))


def named(store: Store, name: str) -> CohortRecord:
    """Any cohort. The examples are installed when one of them is asked for."""
    if name.lower().startswith(NAME_PREFIX):
        install(store)
    return store.cohorts.named(name)


def _add_cohorts(store: Store) -> None:
    taken = {record.name.casefold() for record in store.cohorts.own()}
    for example in EXAMPLES:
        given = store.folder / f".example-{example}"
        if not given.exists() and NAME_PREFIX + example not in taken:
            reading = read_example(example)
            store.cohorts.add(NAME_PREFIX + example, reading.cohort, reading.receipt, example=example)
        given.touch()


def shipped_requests(store: Store) -> Iterator[tuple[Path, Fit | Follow]]:
    """Each with its archive, which is named by all that the result depends on, so a stale one is never found.

    They are of each example's sample table as shipped, whatever has been edited since.
    """
    for edited in store.cohorts.own():
        record = edited.model_copy(update={"edits": ()})
        for shipped in SHIPPED_FITS.get(record.example or "", []):
            fit = Fit.of(shipped.method, record, shipped.method.settings.parse(shipped.settings))
            yield _archive(record.example, fit.method, fit.identity(store.context)), fit
            for follow_up, settings in shipped.follow_ups:
                follow = Follow.of(follow_up, record, store.key(fit), follow_up.settings.parse(settings))
                identity = follow.identity(store.context) | {"fit": fit.identity(store.context)}
                yield _archive(record.example, follow_up.name, identity), follow


def _archive(example: str | None, name: str, identity: dict[str, Any]) -> Path:
    return RESULTS / f"{example}-{name}-{files.digest(identity)[:12]}.zip"


def rebuild() -> None:
    """Make the archives that are missing, and remove the stale ones."""
    for example in EXAMPLES:
        record_reading(example)
    with tempfile.TemporaryDirectory() as home:
        store = Workspace(Path(home)).store()
        install(store)
        wanted = dict(shipped_requests(store))
        for archive, request in wanted.items():
            if not archive.exists():
                print(archive.stem, flush=True)
                result = store.jobs.result(run_now(store, request), request.work.result)
                folder = Path(home) / archive.stem
                (result.compacted() if isinstance(result, SweepResult) else result).save(folder)
                shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
        for stale in set(RESULTS.iterdir()) - set(wanted):
            stale.unlink()


if __name__ == "__main__":
    rebuild()
