"""Stored cohorts. The expression data never change; each edit of the sample table is a new revision."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field

from exprism.analysis.core import Cohort, Normalisation
from exprism.analysis.core.declaring import with_design
from exprism.analysis.core.variables import tidy_name
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.preprocess.batch_correction import corrected, require_same_correction
from exprism.analysis.readers import Receipt
from exprism.analysis.readers.restating import restated
from exprism.analysis.util import files
from exprism.analysis.util.cache import loaded_once
from exprism.analysis.util.snapshot import once_per_snapshot
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.storage.listing import Listed, Listing
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER

_READABLE = {*Listed.model_fields, "expression_hash", "renames", "correction"}


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True)

    revision: str
    description: str


class Revision(BaseModel):
    """What goes with one state of the sample table."""

    model_config = ConfigDict(frozen=True)

    receipt: Receipt
    normalisation: Normalisation


class CohortRecord(Listed):
    expression_hash: str
    receipt: Receipt
    """Of the files that it came from, or its first ancestor did, and of its sample table as it is now."""
    uploads: tuple[str, ...] = ()
    sample_tables: tuple[str, ...] | None = None
    """Which of `uploads` are sample tables, where that was recorded."""
    lineage: tuple[str, ...] = ()
    """How it was derived from the cohort on the receipt, a sentence a step."""
    correction: str = ""
    """For which batch its values were corrected, and what was kept."""
    original: str = ""
    """The id of the cohort that it is the correction of, which may be gone."""
    edits: tuple[Edit, ...] = ()
    undone: tuple[Edit, ...] = ()
    """Those that can be redone, the next one last."""
    example: str | None = None
    renames: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For a method that names what it finds: the user's names, by those that it gave."""

    @property
    def revision(self) -> str | None:
        return self.edits[-1].revision if self.edits else None

    @property
    def changes(self) -> list[str]:
        return [*self.lineage, *(edit.description for edit in self.edits if edit.description)]

    def for_readers(self) -> "CohortRecord":
        """The cohort as it is, without its past: files, notes and edits name what is no longer in it."""
        return CohortRecord(
            **self.model_dump(include=_READABLE),
            receipt=self.receipt.without_sources(self.samples),
            lineage=("Derived from another cohort.",) if self.lineage else (),
            edits=tuple(Edit(revision=edit.revision, description="") for edit in self.edits[-1:]),
        )


class Cohorts(Listing[CohortRecord]):
    """One owner's cohorts and, to read only, those of others."""

    def __init__(
        self,
        folder: Path,
        owner: str,
        lenders: Callable[[], dict[str, Path]],
        make_room: Callable[[int], None],
    ) -> None:
        super().__init__(folder, lenders, parse_record)
        self.owner = owner
        self.lock = FileLock(folder / ".lock")
        self._make_room = make_room

    @once_per_snapshot
    def record(self, cohort_id: str) -> CohortRecord:
        record = super().record(cohort_id)
        return record if record.owner in (self.owner, EXAMPLES_OWNER) else record.for_readers()

    def exists(self, cohort_id: str) -> bool:
        """Within reach, even if it is damaged."""
        return (self._lenders().get(cohort_id, self.folder) / cohort_id).exists()

    def owned(self, cohort_id: str) -> CohortRecord:
        """For whatever only its owner may do."""
        if (record := self.record(cohort_id)).owner != self.owner:
            remedy = "Derive a cohort of your own from it." if record.example else "Ask its owner."
            raise Refusal(f"{record.name} is shared with you, so you cannot change it. {remedy}")
        return record

    def may_copy(self, record: CohortRecord) -> bool:
        """A copy would outlast its owner's deleting it."""
        return record.owner == self.owner or bool(record.example)

    def check_copyable(self, cohort_id: str) -> None:
        if not self.may_copy(record := self.record(cohort_id)):
            raise Refusal(
                f"Only the owner of {record.name} can derive a cohort or freeze a reference from it."
            )

    def named(self, name: str) -> CohortRecord:
        records = self.all()
        alike = [record for record in records if record.name.casefold() == name.strip().casefold()]
        if len(alike) > 1 and alike[-1].owner != self.owner:
            raise Refusal(f"Several users have shared a cohort named “{name}”. Ask one of them to rename it.")
        if alike:
            return alike[-1]
        known = f" There are: {listed((record.name for record in records), 20)}." if records else ""
        raise NotFound(f"There is no cohort named “{name}”.{known}")

    def load(self, cohort_id: str) -> Cohort:
        return self.load_revision(cohort_id, self.record(cohort_id).revision)

    def load_revision(self, cohort_id: str, revision: str | None) -> Cohort:
        return _load(self._folder(cohort_id), revision)

    def first_receipt(self, cohort_id: str) -> Receipt:
        """As it was before any edit."""
        return _revision(self._folder(self.owned(cohort_id).id), None).receipt

    def free_name(self, name: str, keeping: str | None = None) -> str:
        """The name tidied, if no cohort other than `keeping` has it."""
        name = tidy_name(name, "cohort")
        if any(other.name.casefold() == name.casefold() and other.id != keeping for other in self.own()):
            raise Refusal(f"There is already a cohort named “{name}”. Choose another name.")
        return name

    def add(self, name: str, cohort: Cohort, receipt: Receipt, **origin: Any) -> CohortRecord:
        """`origin` gives the record's `uploads`, `sample_tables`, `lineage`, `original` or `example`."""
        self._make_room(cohort.values.nbytes + (cohort.correction.values.nbytes if cohort.correction else 0))
        with self.lock:
            record = CohortRecord(
                id=files.new_id(),
                owner=self.owner,
                name=self.free_name(name),
                created=datetime.now(UTC),
                genes=cohort.n_genes,
                samples=cohort.n_samples,
                units=cohort.units,
                expression_hash=cohort.expression_hash,
                receipt=receipt,
                correction=cohort.correction.summary if cohort.correction else "",
                **origin,
            )
            with files.scratch_folder(self.folder / record.id) as scratch:
                replace(cohort, samples=with_design(cohort.samples)).save(scratch / "data")
                first = Revision(receipt=receipt, normalisation=cohort.normalisation)
                revision_file(scratch, None).write_text(first.model_dump_json(), encoding="utf-8")
                files.write_record(scratch / "record.json", record.model_dump_json())
                files.publish(scratch, self.folder / record.id)
        return record

    def derive(self, cohort_id: str, name: str, ticked: list[int], *, keep: bool) -> CohortRecord:
        """A new cohort of only the ticked samples, or of all but them. It records which."""
        self.check_copyable(cohort_id)
        parent, cohort = self.record(cohort_id), self.load(cohort_id)
        if not ticked:
            raise Refusal("Tick at least one sample.")
        chosen = set(ticked)
        derived = cohort.select([i for i in range(cohort.n_samples) if (i in chosen) == keep])
        names = listed(cohort.samples.index[sorted(chosen)], 12)
        step = f"{'Kept' if keep else 'Excluded'} {len(chosen):,} of the {parent.samples:,} samples"
        return self.add(
            name,
            derived,
            restated(parent.receipt, derived),
            lineage=(*parent.changes, f"{step} of {parent.name}: {names}."),
        )

    def correct(self, cohort_id: str, name: str, batch: str, keep: Sequence[str]) -> CohortRecord:
        """A new cohort without the batch's shift. It holds the original's values too, and outlasts it."""
        self.check_copyable(cohort_id)
        parent, name = self.record(cohort_id), self.free_name(name)
        derived = corrected(self.load(cohort_id), batch, keep)
        assert derived.correction
        return self.add(
            name,
            derived,
            restated(parent.receipt, derived),
            lineage=(*parent.changes, f"Made from {parent.name}. {derived.correction.summary}."),
            original=parent.id,
        )

    def rename(self, cohort_id: str, name: str) -> None:
        with self.lock:
            self._update(cohort_id, name=self.free_name(name, keeping=cohort_id))

    def rename_finding(self, cohort_id: str, method: str, given: str, name: str) -> None:
        """It holds for every run of the method. The `given` name takes the renaming back."""
        with self.lock:
            renames = self.owned(cohort_id).renames
            own = {old: new for old, new in (renames.get(method, {}) | {given: name}).items() if old != new}
            self._update(
                cohort_id, renames={of: each for of, each in (renames | {method: own}).items() if each}
            )

    def edit(self, cohort_id: str, change: Callable[[Cohort, Receipt], tuple[Cohort, Receipt, str]]) -> str:
        """`change` is given the cohort as it is now, and no other edit comes between. It describes itself."""
        with self.lock:
            record, folder = self.owned(cohort_id), self._folder(cohort_id)
            cohort, receipt, description = change(before := self.load(cohort_id), record.receipt)
            require_same_correction(before, cohort)
            edit = Edit(revision=files.new_id(), description=description)
            state = Revision(receipt=restated(receipt, cohort), normalisation=cohort.normalisation)
            files.write_atomically(folder / f"{edit.revision}.parquet", cohort.samples.to_parquet())
            files.write_atomically(revision_file(folder, edit.revision), state.model_dump_json())
            self._move(cohort_id, (*record.edits, edit), ())
        return description

    def undo_edit(self, cohort_id: str) -> Edit:
        with self.lock:
            if not (record := self.owned(cohort_id)).edits:
                raise Refusal("There is no edit to undo.")
            self._move(cohort_id, record.edits[:-1], (*record.undone, record.edits[-1]))
        return record.edits[-1]

    def redo_edit(self, cohort_id: str) -> Edit:
        with self.lock:
            if not (record := self.owned(cohort_id)).undone:
                raise Refusal("There is no edit to redo.")
            self._move(cohort_id, (*record.edits, record.undone[-1]), record.undone[:-1])
        return record.undone[-1]

    def _move(self, cohort_id: str, edits: tuple[Edit, ...], undone: tuple[Edit, ...]) -> None:
        state = _revision(self._folder(cohort_id), edits[-1].revision if edits else None)
        self._update(cohort_id, edits=edits, undone=undone, receipt=state.receipt)

    def remove(self, cohort_id: str) -> None:
        with self.lock:
            _load.cache_clear()
            _as_imported.cache_clear()
            files.remove(self.folder / self.owned(cohort_id).id)

    def _update(self, cohort_id: str, **changes: Any) -> None:
        record = self.owned(cohort_id).model_copy(update=changes)
        files.write_record(self._folder(cohort_id) / "record.json", record.model_dump_json())


@lru_cache(maxsize=256)
def parse_record(text: bytes) -> CohortRecord:
    return CohortRecord.model_validate_json(text)


def revision_file(folder: Path, revision: str | None) -> Path:
    return folder / f"{revision or 'imported'}.json"


def _revision(folder: Path, revision: str | None) -> Revision:
    return Revision.model_validate_json(revision_file(folder, revision).read_bytes())


@loaded_once(16)
def _as_imported(folder: Path) -> Cohort:
    return Cohort.load(folder / "data")


@loaded_once(32)
def _load(folder: Path, revision: str | None) -> Cohort:
    if not revision:
        return _as_imported(folder)
    samples = pd.read_parquet(folder / f"{revision}.parquet")
    return replace(
        _as_imported(folder), samples=samples, normalisation=_revision(folder, revision).normalisation
    )


def provenance(record: CohortRecord) -> dict[str, Any]:
    """What `summary.json` says of the cohort."""
    return {
        "cohort": record.name,
        "input_hash": record.expression_hash,
        "receipt": record.receipt.model_dump(mode="json"),
        "changes": record.changes,
    }
