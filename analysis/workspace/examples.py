"""The example cohorts, and the results that they open on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.methods import FOLLOW_UPS, METHODS, STEPS
from exprism.analysis.readers.examples import read_example
from exprism.analysis.reference import Label
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit, Follow, Freeze
from exprism.analysis.workspace.tasks.reports import VERSION, fingerprint
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER, local_number
from exprism.analysis.workspace.users.shares import Grant
from exprism.analysis.workspace.workers.worker import run_now

EXAMPLES = {
    "colon": "Colon adenocarcinomas from TCGA, with subtype, stage and survival",
    "geuvadis": "Lymphoblastoid cell lines of healthy donors, from GEUVADIS",
}


class Run(NamedTuple):
    """A method, or a follow-up of the method listed last before it."""

    name: str
    settings: Mapping[str, Any] = {}
    shipped: bool = False
    """For what takes over about 10 s, and for the front page. The rest is computed on the user's machine."""


_MSI = {"by": "subtype", "case": "MSI", "control": "CIN"}
_FIRST_LOOK = Run("overview"), Run("programmes", shipped=True), Run("som"), Run("umap", shipped=True)
RUNS = {
    "colon": (
        *_FIRST_LOOK[:3],
        Run("classifier", {"by": "subtype"}),
        *_FIRST_LOOK[3:],
        Run("rank", _MSI, shipped=True),
        Run("compare", _MSI),
        Run("enrichment", {"sets": "hallmark"}),
        Run("subtypes"),
        Run("sweep", {"preset": "full"}, shipped=True),
        Run("coverage", {"sets": "hallmark"}, shipped=True),
        Run("coverage", {"sets": "reactome"}, shipped=True),
        Run("trait", {"by": "subtype", "case": "MSI"}),
        Run("latent-umap", {"algorithm": "ica", "k": 40}, shipped=True),
        Run("supersets", shipped=True),
        Run("superset-map", {"layout": "tsne"}, shipped=True),
        Run("superset-map", {"layout": "umap"}, shipped=True),
        Run("superset-classifier", {"by": "subtype"}, shipped=True),
        Run("superset-splits", {"time": "os_days", "event": "os_event", "horizon": 0}, shipped=True),
    ),
    "geuvadis": (
        *_FIRST_LOOK,
        Run("outliers", {"method": "abeille"}, shipped=True),
        Run("outliers-planted"),
        Run("outliers-held-out", shipped=True),
        Run("outliers", {"method": "ridge"}),
        Run("outliers-planted"),
        Run("outliers-held-out"),
    ),
}
NAME_PREFIX = "example-"
REFERENCE = f"{NAME_PREFIX}colon-reference"
RESULTS = PRECOMPUTED / "results"


def showing(store: Store, method: str = "") -> CohortRecord | None:
    """The example on which a method has been run; otherwise the one with groups and survival."""
    name = next((name for name, runs in RUNS.items() if any(run.name == method for run in runs)), "colon")
    return next((record for record in store.cohorts.all() if record.example == name), None)


def install(store: Store) -> None:
    """Give an owner each example once, so a deleted one stays deleted, and add or queue each result it lacks.

    The accounts of a lab share one copy.
    """
    store = _holder(store)
    with FileLock(store.folder / ".examples.lock"):
        _add_cohorts(store)
        for record in store.cohorts.own():
            for _, request, archive in requests(store, record):
                ready = archive if archive.exists() else None
                store.jobs.add(store.key(request), request, request.title(store.context), result=ready)
            if record.example == "colon":
                _add_reference(store, record)
        for record in store.cohorts.own() if store.owner == EXAMPLES_OWNER else ():
            with suppress(files.Damaged):  # The server still starts.
                store.workspace.shares.set(Grant(owner=store.owner, kind="cohort", id=record.id, lab=True))


def named(store: Store, name: str, progress: Progress = silent) -> CohortRecord:
    """Any cohort. An example is installed when it is asked for, and its queued results are made."""
    if name.lower().startswith(NAME_PREFIX):
        install(store)
    record = store.cohorts.named(name)
    for _, request, _ in requests(store, record):
        if (job := store.jobs.find(store.key(request))) and job.state.unfinished:
            with suppress(Refusal):  # Whatever needs that result says why it is missing.
                run_now(store, request, progress)
    return record


def finish_reference(store: Store, name: str, progress: Progress = silent) -> None:
    """Make the example's reference, if that is what is named and no worker has done so."""
    if name.casefold() == REFERENCE:
        install(store)
        holder = _holder(store)
        for job in holder.jobs.own():
            if (
                isinstance(job.request, Freeze)
                and job.request.label.name == REFERENCE
                and job.state.unfinished
            ):
                run_now(holder, job.request, progress)


def _holder(store: Store) -> Store:
    return store if local_number(store.owner) else store.workspace.store(EXAMPLES_OWNER)


def reference_request(store: Store, colon: CohortRecord) -> tuple[Freeze, Path]:
    """Of the first run of each step that a reference holds. Its archive is not shipped, being large."""
    fits: dict[str, str] = {}
    archives = []
    for _, request, archive in requests(store, colon):
        if isinstance(request, Fit):
            method = request.work
        if (step := method.step_of(request.work)) in STEPS and request.work.in_references:
            fits.setdefault(step, store.key(request))
            archives.append(archive.name)
    label = Label(name=REFERENCE, version=1, fingerprint=fingerprint(store.context, colon.id, fits, ()))
    revision = colon.model_copy(update={"edits": ()}).revision
    freeze = Freeze(label=label, source=colon.id, revision=revision, fits=fits, signatures=())
    return freeze, RESULTS / f"colon-reference-{files.digest([archives, VERSION])[:12]}.zip"


def _add_reference(store: Store, colon: CohortRecord) -> None:
    """It waits in the queue for the example's results."""
    if (given := store.folder / ".example-colon-reference").exists():
        return
    request, archive = reference_request(store, colon)
    ready = archive if archive.exists() else None
    job = store.jobs.add(store.key(request), request, request.title(store.context), result=ready)
    with suppress(files.Damaged):  # It is published at the next start.
        if store.owner == EXAMPLES_OWNER:
            store.workspace.shares.set(Grant(owner=store.owner, kind="reference", id=job.key, lab=True))
        given.touch()


def _add_cohorts(store: Store) -> None:
    taken = {record.name.casefold() for record in store.cohorts.own()}
    for example in EXAMPLES:
        given = store.folder / f".example-{example}"
        if not given.exists() and NAME_PREFIX + example not in taken:
            reading = read_example(example)
            store.cohorts.add(NAME_PREFIX + example, reading.cohort, reading.receipt, example=example)
        given.touch()


def requests(store: Store, example: CohortRecord) -> Iterator[tuple[Run, Fit | Follow, Path]]:
    """Each with its archive, which is named by all that the result depends on, so a stale one is never found.

    They are of the sample table as shipped, whatever has been edited since.
    """
    record = example.model_copy(update={"edits": ()})
    request: Fit | Follow
    for run in RUNS.get(record.example or "", ()):
        if method := METHODS.get(run.name):
            request = fit = Fit.of(method, record, method.settings.parse(run.settings))
            identity = fit.identity(store.context)
        else:
            follow_up = FOLLOW_UPS[run.name]
            request = Follow.of(follow_up, record, store.key(fit), follow_up.settings.parse(run.settings))
            identity = request.identity(store.context) | {"fit": fit.identity(store.context)}
        yield run, request, RESULTS / f"{record.example}-{run.name}-{files.digest(identity)[:12]}.zip"
