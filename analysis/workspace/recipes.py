"""A recipe: the jobs and the view behind one figure, in a form that another workspace can replay."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.readers import sources
from exprism.analysis.workspace.cohorts import CohortRecord
from exprism.analysis.workspace.jobs import Job
from exprism.analysis.workspace.requests import AnyRequest
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.xena import Download

_ID = re.compile(r"\b(?:[0-9a-f]{24}|[0-9a-f]{12})\b")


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

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise Refusal(f"{path.name} is not the recipe of an Exprism figure.") from None


def with_needs(store: Store, jobs: Iterable[Job]) -> list[Job]:
    """Each once, after those that it needs."""
    ordered: dict[str, Job] = {}
    for job in jobs:
        needed = with_needs(store, map(store.jobs.get, sorted(job.request.needs() - set(ordered))))
        ordered |= {each.key: each for each in (*needed, job)}
    return list(ordered.values())


def recipe(
    store: Store, record: CohortRecord, figure: str, address: str, jobs: list[Job], table_sha256: str
) -> Recipe:
    mentioned = set(_ID.findall(address))
    uploads = {upload: store.uploads.source(upload).name for job in jobs for upload in job.request.uploads()}
    return Recipe(
        figure=figure,
        address=address,
        cohort=record.id,
        hashes={r.id: r.expression_hash for r in store.cohorts.all() if r.id in {record.id, *mentioned}},
        jobs=[(job.key, job.request) for job in jobs],
        files=uploads | {id_: name for id_, name in store.collections.titles().items() if id_ in mentioned},
        table_sha256=table_sha256,
    )


def replay(
    store: Store,
    record: CohortRecord,
    recipe: Recipe,
    paths: Sequence[Path],
    run: Callable[[AnyRequest], str],
) -> str:
    """Run the recipe's jobs on this cohort, and give the figure's address here."""
    if record.expression_hash != recipe.hashes.get(recipe.cohort):
        raise Refusal(f"{record.name} does not hold the expression values that this figure was made from.")
    here = {each.expression_hash: each.id for each in (*store.cohorts.all(), record)}
    if not set(recipe.hashes.values()) <= set(here):
        raise NotFound("This figure also reads a second cohort. Import that first.")
    ids = {old: here[expression] for old, expression in recipe.hashes.items()}
    given = {source.name: source.path for source in sources(paths)}
    uploads = {upload for _, request in recipe.jobs for upload in request.uploads()}
    for old, name in recipe.files.items():
        if name not in given:
            raise NotFound(f"This figure also reads {name}. Give that file after the recipe.")
        upload = store.uploads.add_file(given[name], name)
        ids[old] = upload if old in uploads else store.add_collection(upload)

    def moved(text: str) -> str:
        return _ID.sub(lambda old: ids.get(old[0], old[0]), text)

    adapter: TypeAdapter[Any] = TypeAdapter(AnyRequest)
    for key, request in recipe.jobs:
        if isinstance(request, Download):
            raise Refusal("A recipe cannot start a download.")
        now = {"revision": record.revision, "version": None}
        today = request.model_copy(
            update={name: value for name, value in now.items() if hasattr(request, name)}
        )
        ids[key] = run(adapter.validate_json(moved(today.model_dump_json())))
    # What else the address named played no part in the figure.
    return re.sub(
        r"(?<==)[0-9a-f]{24}\b", lambda key: key[0] if key[0] in ids.values() else "", moved(recipe.address)
    )
