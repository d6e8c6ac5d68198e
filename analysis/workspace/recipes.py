"""A recipe: the jobs and the view behind one figure, in a form that another workspace can replay."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pandas.api.types import is_numeric_dtype
from pydantic import BaseModel, ValidationError

from exprism.analysis.core import Cohort, Normalisation
from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.lists import SavedList
from exprism.analysis.readers import Receipt, sources
from exprism.analysis.util import files
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.sample_tables import exported_design
from exprism.analysis.workspace.staleness import EDITED, own_reason
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import AnyRequest, Download, Job, Request
from exprism.analysis.workspace.tasks.registry import ID, with_ids
from exprism.analysis.workspace.tasks.request import TableRequest
from exprism.analysis.workspace.users.accounts import LOCAL_OWNER


class Table(BaseModel):
    """A sample table exactly: a file would lose its variables' types, its design and the normalisation."""

    columns: list[tuple[str, Literal["object", "float32", "float64"], list[str | float | None]]]
    design: StudyDesign
    normalisation: Normalisation

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        columns = [
            (name, _kind(values), values.astype(object).where(values.notna(), None).tolist())
            for name, values in cohort.samples.items()
        ]
        return cls(
            columns=columns, design=exported_design(cohort.samples), normalisation=cohort.normalisation
        )

    def samples(self, index: pd.Index) -> pd.DataFrame:
        columns = {name: pd.Series(values, index, kind) for name, kind, values in self.columns}
        return declare(pd.DataFrame(columns, index), self.design)

    def put_on(self, cohort: Cohort, receipt: Receipt) -> tuple[Cohort, Receipt, str]:
        edited = replace(cohort, samples=self.samples(cohort.samples.index), normalisation=self.normalisation)
        return edited, receipt, "Took the sample table of a recipe."


def _kind(values: pd.Series) -> Any:
    return "float32" if values.dtype == "float32" else "float64" if is_numeric_dtype(values) else "object"


class Recipe(BaseModel):
    figure: str
    address: str
    cohort: str
    hashes: dict[str, str]
    """Of the expression of each cohort that it reads, by id."""
    jobs: list[tuple[str, AnyRequest]]
    """By key, each after those that it needs."""
    files: dict[str, str]
    """The names of the new samples and gene sets that it reads, by id."""
    table_sha256: str
    tables: dict[str, list[tuple[str | None, Table]]] = {}
    """Of each cohort, by revision: those of any outdated results, and last that of the day of the export."""
    renames: dict[str, dict[str, str]] = {}
    """As in the cohort's record."""
    gene_lists: list[SavedList] = []
    """The saved ones that its address names."""

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise Refusal(f"{path.name} is not the recipe of an Exprism figure.") from None


def with_needs(store: Store, jobs: Iterable[Job]) -> list[Job]:
    """Each once, after those that it needs. Another's reference is not among them."""
    ordered: dict[str, Job] = {}
    published = store.workspace.shares.lent_to(store.owner, "reference")
    for job in jobs:
        needed = with_needs(store, map(store.jobs.get, sorted(job.request.needs() - {*ordered, *published})))
        ordered |= {each.key: each for each in (*needed, job)}
    return list(ordered.values())


def recipe(
    store: Store, record: CohortRecord, figure: str, address: str, jobs: list[Job], table_sha256: str
) -> Recipe:
    mentioned = {*ID.findall(address), *(job.request.copies for job in jobs)}
    uploads = {upload: store.uploads.source(upload).name for job in jobs for upload in job.request.uploads()}
    read = [each for each in store.cohorts.all() if each.id in {record.id, *mentioned}]
    requests = [(job.key, _as_made(store, job)) for job in jobs]
    return Recipe(
        figure=figure,
        address=address,
        cohort=record.id,
        hashes={r.id: r.expression_hash for r in read},
        jobs=requests,
        files=uploads | {id_: name for id_, name in store.collections.titles().items() if id_ in mentioned},
        table_sha256=table_sha256,
        renames=record.renames,
        tables={each.id: _tables(store, each, [request for _, request in requests]) for each in read},
    )


def _as_made(store: Store, job: Job) -> Any:
    """On today's table wherever that gives the same result."""
    if isinstance(job.request, TableRequest) and own_reason(store.context, job) != EDITED:
        return job.request.on_todays_table(store.context)[0]
    return job.request


def _tables(store: Store, record: CohortRecord, requests: list[Request]) -> list[tuple[str | None, Table]]:
    """A cohort's readers get no earlier table, as its owner may have taken something out of it since."""
    earlier = [r.revision for r in requests if isinstance(r, TableRequest) and r.cohort == record.id]
    earlier = [each for each in earlier if each != record.revision and record.owner == store.owner]
    revisions = [*dict.fromkeys(earlier), record.revision]
    return [(each, Table.of(store.cohorts.load_revision(record.id, each))) for each in revisions]


def _cohorts(store: Store, record: CohortRecord, recipe: Recipe) -> dict[str, CohortRecord]:
    """Those here with the same expression, by their ids in the recipe."""
    if record.expression_hash != recipe.hashes.get(recipe.cohort):
        raise Refusal(f"{record.name} does not hold the expression values that this figure was made from.")
    here = {each.expression_hash: each for each in store.cohorts.all()}
    if not set(recipe.hashes.values()) <= set(here):
        raise NotFound("This figure also reads a second cohort. Import that first.")
    return {old: here[expression] for old, expression in recipe.hashes.items()} | {recipe.cohort: record}


@contextmanager
def with_its_tables(
    store: Store, record: CohortRecord, recipe: Recipe
) -> Iterator[tuple[Store, CohortRecord]]:
    """These, if they have the recipe's tables, names and lists. Else copies that do, sparing the user's."""
    cohorts = _cohorts(store, record, recipe)
    has_lists = all(each in store.gene_lists.all() for each in recipe.gene_lists)
    if (
        has_lists
        and recipe.renames == record.renames
        and all(
            table == Table.of(store.cohorts.load(cohorts[old].id))
            for old in cohorts
            for _, table in recipe.tables.get(old, ())
        )
    ):
        yield store, record
        return
    with files.scratch_folder(store.folder / "replay") as home:
        copy, ids = Workspace(home).store(LOCAL_OWNER), {}
        copy.workspace.cache = store.workspace.cache  # For the compiled code.
        for old, source in cohorts.items():
            if source.example:
                examples.install(copy)
                ids[old] = copy.cohorts.named(examples.NAME_PREFIX + source.example).id
            else:
                name = source.name if old == recipe.cohort else old
                ids[old] = copy.cohorts.add(name, store.cohorts.load(source.id), source.receipt).id
            for _, table in recipe.tables.get(old, ()):
                copy.cohorts.edit(ids[old], table.put_on)
        for method, names in recipe.renames.items():
            for given, name in names.items():
                copy.cohorts.rename_finding(ids[recipe.cohort], method, given, name)
        for saved in recipe.gene_lists:
            copy.gene_lists.add(saved)
        yield copy, copy.cohorts.record(ids[recipe.cohort])


def _revision_here(store: Store, record: CohortRecord, recipe: Recipe, revision: str | None) -> str | None:
    wanted = dict(recipe.tables.get(recipe.cohort, ())).get(revision)
    edits = (edit.revision for edit in reversed(record.edits) if wanted)
    found = (each for each in edits if Table.of(store.cohorts.load_revision(record.id, each)) == wanted)
    return next(found, record.revision)


def replay(
    store: Store,
    record: CohortRecord,
    recipe: Recipe,
    paths: Sequence[Path],
    run: Callable[[AnyRequest], str],
) -> str:
    """Run the recipe's jobs on this cohort, and give the figure's address here."""
    ids = {old: here.id for old, here in _cohorts(store, record, recipe).items()}
    given = {source.name: source.path for source in sources(paths)}
    uploads = {upload for _, request in recipe.jobs for upload in request.uploads()}
    for old, name in recipe.files.items():
        if name not in given:
            raise NotFound(f"This figure also reads {name}. Give that file after the recipe.")
        upload = store.uploads.add_file(given[name], name)
        ids[old] = upload if old in uploads else store.add_collection(upload)

    for key, request in recipe.jobs:
        if isinstance(request, Download):
            raise Refusal("A recipe cannot start a download.")
        now = {
            "revision": _revision_here(store, record, recipe, getattr(request, "revision", None)),
            "version": None,
        }
        today = request.model_copy(
            update={name: value for name, value in now.items() if hasattr(request, name)}
        )
        here = with_ids(today, ids)
        ids[key] = run(here.today(store.context)[0] if here.copies else here)
    moved = ID.sub(lambda old: ids.get(old[0], old[0]), recipe.address)
    # What else the address named played no part in the figure.
    return re.sub(r"(?<==)[0-9a-f]{24}\b", lambda key: key[0] if key[0] in ids.values() else "", moved)
