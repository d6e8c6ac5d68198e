"""Reading a sample table into a row of variables for each of the cohort's samples."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.group_names import plain_label
from exprism.analysis.core.outcomes import GDC_DEATH, GDC_FOLLOW_UP, GDC_STATUS, OUTCOME
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.ids import Table
from exprism.analysis.readers.samples.matching import barcode, patient_of
from exprism.analysis.readers.samples.variables import read_variable
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import MISSING, is_number, matches
from exprism.analysis.util.wording import listed

MISMATCH_NOTES = _NO_ROW, _NO_SAMPLE = "Found no row", "with no sample in the expression table"
"""Stored warnings are found by these words, so they must not change."""
_PRIMARY = {".*diagnosisisprimarydisease": "true", ".*classificationoftumor": "primary"}
_MOST_VARYING = 0.1
_OF_A_RUN = (
    r".*(fastq|lane|flowcell|md5|reads|bases|bytes).*|"
    r"(sra)?(run|file|bam|fq|read|r)(id|name|path|accession)?[12]?"
)
_READS_FILE = r".*\.(fastq|fq|bam|cram|sra)(\.gz)?|[SED]RR\d+"


def variables_of(table: Table, names: Sequence[str], log: Log) -> pd.DataFrame:
    """The variables of these samples, in their order."""
    _note_join(table, names, log)
    cells = _rows_of(table, names, log)
    variables: dict[str, Array] = {}
    empty: list[str] = []
    for column, title in enumerate(table.titles):
        place = table.column_place(column)
        # The ids are the index, and a variable too only where they tell which patient a sample is from.
        if column == table.id_column and not named([title], "(patient|donor|subject|case).*")[0]:
            if not table.found.by_patient or named(table.titles, "patient").any():
                continue
            title = "patient"
        if not cells[:, column].any() or (not title and table.counts_rows(column)):
            empty += [title] if title else []
            continue
        name = title or place
        if name in variables or name.lower() == "sample":
            name = f"{title} ({place})"
            log.note(f"The name {title} is taken, so that variable is called {name}.")
        variables[name] = read_variable(cells[:, column], name, names, log)
    log.note_names("Left out {} with no value for these samples", "variable", empty)
    return pd.DataFrame(variables, index=pd.Index(list(names), name="sample", dtype=object))


def _note_join(table: Table, names: Sequence[str], log: Log) -> None:
    found, ids = table.found, table.cells[:, table.id_column]
    if table.transposed:
        log.note("The table was transposed: its samples are in columns.")
    for how, samples in (
        ("despite case, punctuation or a file ending", found.by_key),
        ("by the start of the barcode", found.by_barcode),
        ("by patient", found.by_patient),
    ):
        log.note_names(
            f"Matched {{}} {how}", "sample", [f"{s} to {ids[found.rows[s][0]]}" for s in samples], 2
        )
    unmatched = [name for name in names if name not in found.rows]
    log.note_names(_NO_ROW + ", and so no variables, for {}", "sample", unmatched, warn=True)
    used = {table.header, *(row for rows in found.rows.values() for row in rows)}
    unused = [row for row in range(len(ids)) if row not in used and table.cells[row].any()]
    above = [table.row_place(row) for row in unused if row < table.header]
    below = [ids[row] or table.row_place(row) for row in unused if row > table.header]
    log.note_names("Ignored {} before the header", "line", above)
    log.note_names("Ignored {} " + _NO_SAMPLE, "row", below, warn=bool(unmatched))


def _rows_of(table: Table, names: Sequence[str], log: Log) -> Array:
    """A row of cells for each sample, blank where a value is missing."""
    cells = np.where(matches(table.cells, "|".join(map(re.escape, MISSING))), "", table.cells)
    _check_lengths(table, cells, log)
    merger = _Merger(table, cells)
    joined = np.full((len(names), len(table.titles)), "", object)
    for i, name in enumerate(names):
        if rows := table.found.rows.get(name):
            joined[i] = cells[rows[0]] if len(rows) == 1 else merger.merge(name, rows)
    repeated = [name for name, rows in table.found.rows.items() if len(rows) > 1]
    log.note_names(f"Merged the rows of {{}} listed more than once{merger.rule}", "sample", repeated)
    # A blank for each patient with two treatments would leave a column of only those who had one.
    often = merger.varying > _MOST_VARYING * len(table.found.rows)
    joined[:, often] = ""
    within, varying = "patients" if merger.is_gdc else "samples", table.titles[merger.varying > 0]
    log.note_names(f"Blanked {{}} with several values within {within}", "variable", varying)
    _fill_from_patients(joined, table, names, merger, log)
    return joined


def _check_lengths(table: Table, cells: Array, log: Log) -> None:
    lengths, short = table.grid.lengths, []
    for name, rows in () if table.transposed else table.found.rows.items():
        for row in rows:
            if cells[row, lengths[table.header] :].any():
                raise Refusal(
                    f"Row {table.grid.numbers[row]} ({name}) has more cells than the header has names. "
                    "Put quotation marks around any value that holds the separator, or name the column."
                )
            short += [table.row_place(row)] if any(table.titles[lengths[row] :]) else []
    log.note_names("Took the last variables as missing in {} with too few cells", "row", short)


class _Merger:
    """Makes one row of several. They must agree, unless they are specimens, treatments or lanes."""

    def __init__(self, table: Table, cells: Array) -> None:
        self.table, self.cells, titles = table, cells, table.titles
        self.outcome = named(titles, OUTCOME)
        self.follow_up = named(titles, GDC_FOLLOW_UP)
        self.is_gdc = self.follow_up.any() and all(named(titles, p).any() for p in (GDC_STATUS, GDC_DEATH))
        self.is_gdc &= named(titles, ".*(treatment|diagnos).*").any()
        self.rule = ", taking the primary diagnosis and the longest follow-up" if self.is_gdc else ""
        barcodes = matches(cells[table.header + 1 :][:50], r"TCGA.\w\w.\w{4}.\d\d.*").any(axis=0)
        self.specimens = cells[:, barcodes.argmax() if barcodes.any() else table.id_column]
        self.varying = np.zeros(len(titles), int)
        self.primary = np.ones(len(cells), bool)
        for pattern, value in _PRIMARY.items():
            for column in np.flatnonzero(named(titles, pattern)):
                self.primary &= matches(cells[:, column], value)

    def merge(self, name: str, rows: list[int], only_outcome: bool = False) -> Array:
        table, cells, ids = self.table, self.cells, self.specimens
        # Barcodes sort by kind of sample and then by vial.
        first = min(barcode(ids[row]) for row in rows)
        own = [row for row in rows if barcode(ids[row]) == first]
        own = [row for row in own if self.primary[row] or not self.is_gdc] or own
        merged = cells[own[0]].copy()
        differing = (cells[rows] != merged).any(axis=0) & (self.outcome | (not only_outcome))
        for column in np.flatnonzero(differing).tolist():
            row_of = {
                cells[r, column]: r for r in (rows if self.outcome[column] else own) if cells[r, column]
            }
            values = np.array(list(row_of), object)
            if len(values) > 1 and self.is_gdc and self.follow_up[column] and is_number(values).all():
                values = values[[pd.to_numeric(values, errors="coerce").argmax()]]
            if len(set(map(plain_label, values))) < 2:
                merged[column] = next(iter(values), "")
                continue
            merged[column] = ""
            if (self.is_gdc and not self.outcome[column]) or self._is_of_the_run(column, values):
                self.varying[column] += 1
            # A patient's rows differ in their barcodes, and any rows in their numbers, without conflict.
            elif (
                column != table.id_column and not all(map(barcode, values)) and not table.counts_rows(column)
            ):
                places = [f"“{value}” in {table.row_place(row)}" for value, row in row_of.items()]
                raise Refusal(
                    f"{name} has several values of {table.titles[column] or table.column_place(column)}: "
                    f"{listed(places, 3)}. Correct them, or keep one row for each sample."
                )
        return np.asarray(merged)

    def _is_of_the_run(self, column: int, values: Array) -> bool:
        """A sheet with a row for each lane or run gives each its own files and figures."""
        return bool(named(self.table.titles[[column]], _OF_A_RUN)[0] or matches(values, _READS_FILE).all())


def _fill_from_patients(joined: Array, table: Table, names: Sequence[str], merger: _Merger, log: Log) -> None:
    """An outcome is the patient's, so a tumour with no row takes it from the patient's other samples."""
    lacking = {i: patient_of(name) for i, name in enumerate(names) if name not in table.found.rows}
    if not merger.outcome.any() or not any(lacking.values()):
        return
    rows_of: dict[str, list[int]] = {}
    for row, cell in enumerate(table.cells[:, table.id_column]):
        rows_of.setdefault(patient_of(cell), []).append(row)
    filled = [i for i, patient in lacking.items() if patient and patient in rows_of]
    for i in filled:
        merged = merger.merge(names[i], rows_of[lacking[i]], only_outcome=True)
        joined[i, merger.outcome] = merged[merger.outcome]
    log.note_names("Gave {} the outcome of the patient's other samples", "sample", [names[i] for i in filled])
