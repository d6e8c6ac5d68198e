"""Reading a sample table and joining it to the cohort's samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.files import choose_sheet
from exprism.analysis.readers.grid import Grid, NoTable, letter
from exprism.analysis.readers.matching import Matches, barcode, key, match_samples
from exprism.analysis.readers.names import SAMPLE_ID, named
from exprism.analysis.readers.numbers import MISSING, matches
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.variables import read_variable
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

MOST_VARIABLES = 2000
MOST_SAMPLE_CELLS = 5_000_000
_HEAD_ROWS = 30


@dataclass(frozen=True, eq=False)
class _Table:
    """A sheet seen with a row per sample, and one of its columns taken as the ids."""

    grid: Grid
    cells: Array
    sideways: bool
    id_column: int
    found: Matches

    def row_place(self, row: int) -> str:
        return f"column {letter(row)}" if self.sideways else f"row {self.grid.numbers[row]}"

    def column_place(self, column: int) -> str:
        return f"row {self.grid.numbers[column]}" if self.sideways else f"column {letter(column)}"

    def counts_rows(self, column: int) -> bool:
        """Whether a column runs 1, 2, 3 and so on, or from 0."""
        cells = self.cells[self.header + 1 :, column].tolist()
        return len(cells) > 2 and any(cells == [str(i + n) for i in range(len(cells))] for n in (0, 1))

    @cached_property
    def header(self) -> int:
        """The row of names lies above the first sample, among titles and other samples. -1 if none does."""
        head = self.cells[: min(_HEAD_ROWS, *(min(rows) for rows in self.found.rows.values()))]
        corners = head[:, self.id_column]
        sizes = np.array([len({*row, ""}) for row in head], int) - (corners != "")
        titled, comment = named(corners, SAMPLE_ID), matches(head[:, 0], "#.*")
        rows = np.flatnonzero(sizes > 0.6 * sizes.max(initial=0)).tolist()
        return max(rows, key=lambda row: (titled[row], not comment[row], not corners[row]), default=-1)


def join_samples(grids: Sequence[Grid], names: Sequence[str], log: Log) -> pd.DataFrame:
    """The variables of these samples, in their order."""
    table = _choose_table(grids, names, log)
    _note_join(table, names, log)
    cells = _rows_of(table, names, log)
    variables: dict[str, Array] = {}
    empty: list[str] = []
    for column, title in enumerate(table.cells[table.header]):
        place = table.column_place(column)
        # The ids are the index, and a variable too only where they tell which patient a sample is from.
        if column == table.id_column and not named([title], "(patient|donor|subject|case).*")[0]:
            if not table.found.by_patient or "patient" in table.cells[table.header]:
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


def _choose_table(grids: Sequence[Grid], names: Sequence[str], log: Log) -> _Table:
    keys = {name: key(name) for name in names}
    # In a workbook that also holds the expression table, the smaller sheet is the likelier.
    grids = sorted(grids, key=lambda grid: grid.height * grid.width)
    tables = choose_sheet(grids, lambda grid: _find_ids(grid, keys), "samples_sheet", "the samples", log)
    table, places = tables[0], {table.column_place(table.id_column): table for table in tables}
    if len(places) > 1:
        options = {place: f"{place}: {listed(t.cells[:, t.id_column], 4)}" for place, t in places.items()}
        table = places[log.ask("samples_id", "Where are the sample names?", options, next(iter(places)))]
    if table.header < 0:
        raise Refusal(f"The samples start in {table.row_place(0)}. Add a header, such as “sample, group”.")
    if table.found.clashes:
        raise Refusal(
            f"The names {listed(dict.fromkeys(table.found.clashes))} differ only in case or punctuation, so "
            "they cannot be paired. Spell each sample the same in both tables."
        )
    return table


def _find_ids(grid: Grid, keys: dict[str, str]) -> list[_Table]:
    """The column or row that names most samples; several if they tie and would pair samples differently."""
    if grid.height * grid.width > MOST_SAMPLE_CELLS:
        raise NoTable(
            f"A sample table has {MOST_SAMPLE_CELLS:,} cells at most. Is this the expression table?"
        )
    if max(grid.height, grid.width) < 2:
        raise NoTable("No table was found. Upload CSV, TSV or Excel, with a header and a row per sample.")
    cells = grid.text(np.arange(grid.height))
    tables = [
        _Table(grid, view, sideways, column, found)
        for view, sideways in ((cells, False), (cells.T, True))
        for column in range(min(view.shape[1], _HEAD_ROWS if sideways else MOST_VARIABLES))
        if (found := match_samples(keys, view[:, column].tolist())).rows
    ]
    if not tables:
        columns = cells[~matches(cells[:, 0], "#.*")].T[:20]
        ids = max(columns, key=lambda ids: (named(ids[:1], SAMPLE_ID).any(), len(set(ids))))[1:]
        raise NoTable(
            f"No sample is in both tables. The expression table has {listed(keys, 3)}; "
            f"this one has {listed(ids, 3) or 'none'}. Use the same names in both."
        )

    def merit(table: _Table) -> tuple[object, ...]:
        # A column of samples beats one of patients, which would give a tumour's row to its normal.
        found, upright = table.found, not table.sideways
        own, rows = len(found.rows) - len(found.by_patient), sum(map(len, found.rows.values()))
        return own, own and upright, len(found.rows), upright, -len(found.by_key), -rows

    most = max(map(merit, tables))
    best = [table for table in tables if merit(table) == most]
    best.sort(key=lambda table: not named([table.cells[table.header, table.id_column]], SAMPLE_ID)[0])
    if best[0].cells.shape[1] > MOST_VARIABLES:
        raise NoTable(
            f"A sample table has {MOST_VARIABLES:,} variables at most. Is this the expression table?"
        )
    return [best[0], *(table for table in best if table.found.rows != best[0].found.rows)]


def _note_join(table: _Table, names: Sequence[str], log: Log) -> None:
    found, ids = table.found, table.cells[:, table.id_column]
    if table.sideways:
        log.note("The table was transposed: its samples are in columns.")
    for how, samples in (
        ("despite case, punctuation or a file ending", found.by_key),
        ("by the start of the barcode", found.by_barcode),
        ("by patient", found.by_patient),
    ):
        log.note_names(f"Matched {{}} {how}", "sample", [f"{s} to {ids[found.rows[s][0]]}" for s in samples])
    log.note_names(
        "Found no row, and so no variables, for {}", "sample", [n for n in names if n not in found.rows]
    )
    used = {table.header, *(row for rows in found.rows.values() for row in rows)}
    unused = [row for row in range(len(ids)) if row not in used and table.cells[row].any()]
    above = [table.row_place(row) for row in unused if row < table.header]
    below = [ids[row] or table.row_place(row) for row in unused if row > table.header]
    log.note_names("Ignored {} before the header", "line", above)
    log.note_names("Ignored {} with no sample in the expression table", "row", below)


def _rows_of(table: _Table, names: Sequence[str], log: Log) -> Array:
    """A row of cells for each sample, blank where a value is missing."""
    titles, lengths = table.cells[table.header], table.grid.lengths
    cells = np.where(matches(table.cells, "|".join(map(re.escape, MISSING))), "", table.cells)
    joined = np.full((len(names), len(titles)), "", object)
    short = []
    for i, name in enumerate(names):
        rows = table.found.rows.get(name, [])
        for row in () if table.sideways else rows:
            if cells[row, lengths[table.header] :].any():
                raise Refusal(
                    f"Row {table.grid.numbers[row]} ({name}) has more cells than the header has names. "
                    "Put quotation marks around any value that holds the separator, or name the column."
                )
            short += [table.row_place(row)] if any(titles[lengths[row] :]) else []
        joined[i] = cells[rows[0]] if rows else ""
        for column in np.flatnonzero((cells[rows] != joined[i]).any(axis=0)).tolist():
            row_of = {cells[row, column]: row for row in rows if cells[row, column]}
            # A patient's rows differ in their barcodes, and any rows in their numbers, without conflict.
            harmless = all(map(barcode, row_of)) or table.counts_rows(column)
            if len(row_of) > 1 and not harmless:
                places = [f"“{value}” in {table.row_place(row)}" for value, row in row_of.items()]
                raise Refusal(
                    f"{name} has several values of {titles[column] or table.column_place(column)}: "
                    f"{listed(places, 3)}. Keep one row for each sample."
                )
            joined[i, column] = next(iter(row_of)) if len(row_of) == 1 else ""
    repeated = [name for name, rows in table.found.rows.items() if len(rows) > 1]
    log.note_names("Merged the rows, which agree, of {} listed more than once", "sample", repeated)
    log.note_names("Took the last variables as missing in {} with too few cells", "row", short)
    return joined
