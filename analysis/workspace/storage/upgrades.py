"""The steps that bring a workspace, or a restored backup, up to today's format. `home.py` lists them."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.declaring import design_of, with_copies
from exprism.analysis.core.design import declare
from exprism.analysis.core.migrations import Changes
from exprism.analysis.core.outcomes import event_codes, guess_endpoints
from exprism.analysis.core.roles import holds_codes
from exprism.analysis.core.units import usual_normalisation
from exprism.analysis.core.variables import as_text
from exprism.analysis.genes.identifiers import species_of
from exprism.analysis.readers import Receipt, SampleTable
from exprism.analysis.readers.restating import restated, with_table
from exprism.analysis.reference.upgrades import identified, upgrade_result
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.cohorts import Revision, revision_file

_VERSIONS_IN_FORMAT_1 = {"outliers": 2, "rank": 2}
"""Of every other method and follow-up, 1."""

log = logging.getLogger(__name__)


def to_format_2(changes: Changes) -> None:
    """Cohorts get a species, a design and a normalisation. Jobs say which version of a method made them.

    What was damaged before stays so, for `exprism doctor` to name, and does not hold up the rest.
    """
    genes: dict[str, pd.DataFrame] = {}
    for part, upgrade in (("cohorts", _upgrade_cohort), ("jobs", _upgrade_job)):
        for folder in sorted(changes.folder.glob(f"owners/*/{part}/*/")):
            try:
                if files.is_id(folder.name):
                    upgrade(changes, folder, genes)
            except files.UNREADABLE:
                log.warning("%s is damaged, and was not upgraded.", folder.relative_to(changes.folder))


def _upgrade_cohort(changes: Changes, folder: Path, genes: dict[str, pd.DataFrame]) -> None:
    record, data = json.loads((folder / "record.json").read_bytes()), folder / "data"
    old, units = pd.read_parquet(data / "genes.parquet"), Units(record["units"])
    genes[folder.name] = identified(old)
    upgrade_result(changes, data, genes[folder.name])
    normalisation = usual_normalisation(len(old), units)
    _write_json(changes, data / "fields.json", {"units": units, "normalisation": normalisation})
    values = np.asarray(np.load(data / "values.npy", mmap_mode="r"))
    receipt, receipts = _upgraded_receipt(record, genes[folder.name]), {}
    revisions = {None: data / "samples.parquet"} | {path.stem: path for path in folder.glob("[!.]*.parquet")}
    for revision, path in revisions.items():
        samples = _declared(pd.read_parquet(path))
        samples.to_parquet(changes.replacement(path))
        replaced = any(
            edit["description"].startswith("Took the sample table")
            for edit in _up_to(record["edits"], revision)
        )
        own = with_table(receipt, SampleTable(samples, (), ()), add=False) if replaced else receipt
        receipts[revision] = restated(own, Cohort(values, genes[folder.name], samples, units, normalisation))
        state = Revision(receipt=receipts[revision], normalisation=normalisation)
        _write_json(changes, revision_file(folder, revision), state.model_dump(mode="json"))
    current = receipts[record["edits"][-1]["revision"] if record["edits"] else None]
    _write_json(changes, folder / "record.json", record | {"receipt": current.model_dump(mode="json")})


def _up_to(edits: list[dict[str, str]], revision: str | None) -> list[dict[str, str]]:
    revisions = [edit["revision"] for edit in edits]
    return edits[: revisions.index(revision) + 1] if revision in revisions else []


def _upgraded_receipt(record: dict[str, Any], genes: pd.DataFrame) -> Receipt:
    receipt = Receipt.model_validate(record["receipt"])
    # Sample tables come last.
    first_table = len(receipt.files) - len(record.get("sample_tables") or ())
    tables = {file.name for file in receipt.files[first_table:]}
    of_symbols = ("no known human symbol", "seem to be mouse or rat", "are no human genes")
    notes = [note for note in receipt.notes if not any(words in note for words in of_symbols)]
    return receipt.model_copy(
        update={
            "files": tuple(
                file.model_copy(update={"describes_samples": file.name in tables}) for file in receipt.files
            ),
            "species": species_of(genes),
            "recognised_genes": int((genes["symbol"] != "").sum()),
            "notes": tuple(notes),
            "sample_notes": tuple(
                note
                for note in notes
                if note.partition(": ")[0] in tables or note.startswith(("Survival", "The Survival"))
            ),
        }
    )


def _declared(samples: pd.DataFrame) -> pd.DataFrame:
    """An event that an answer recoded is read from the table's own column again, with all its plain words."""
    codes = [name for name, values in samples.items() if values.dtype == float and holds_codes(values)]
    samples = samples.assign(**{name: as_text(samples[name]) for name in codes})
    design = design_of(samples)
    for position, outcome in enumerate(design.outcomes):
        if outcome.event not in ("os_event", "survival_event") or samples[outcome.event].dtype == object:
            continue
        for written in guess_endpoints(samples.drop(columns=outcome.event)):
            labels = event_codes(samples[written.event])
            chosen = set(labels[samples[outcome.event] == 1])
            recoded = len(chosen) == 1 and (labels.isin(chosen) == (samples[outcome.event] == 1)).all()
            if written.time == outcome.time and recoded:
                values = written.event_values if chosen <= set(written.event_values) else tuple(chosen)
                outcomes = list(design.outcomes)
                outcomes[position] = replace(outcome, event=written.event, event_values=values)
                design = design.model_copy(
                    update={"outcomes": tuple(outcomes), "copies": {outcome.event: written.event}}
                )
    return with_copies(declare(samples, design))


def _upgrade_job(changes: Changes, folder: Path, genes: dict[str, pd.DataFrame]) -> None:
    job = json.loads((folder / "job.json").read_bytes())
    request = job["request"]
    if request["kind"] in ("fit", "follow") and job["state"] == "done":
        version = _VERSIONS_IN_FORMAT_1.get(request.get("method"), 1)
        _write_json(changes, folder / "job.json", job | {"request": request | {"version": version}})
    is_reading = request["kind"] in ("read", "xena")
    upgrade_result(changes, folder / "result", None if is_reading else genes.get(request.get("cohort")))
    if is_reading and (fields := folder / "result" / "fields.json").exists():
        upgraded = pd.read_parquet(changes.replacement(folder / "result" / "cohort" / "genes.parquet"))
        receipt = _upgraded_receipt(json.loads(fields.read_bytes()), upgraded)
        _write_json(changes, fields, {"receipt": receipt.model_dump(mode="json")})


def _write_json(changes: Changes, path: Path, content: object) -> None:
    changes.replacement(path).write_text(json.dumps(content), encoding="utf-8")
