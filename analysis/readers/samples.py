"""Reading a sample table and joining it to the cohort's samples."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.files import choose_sheet
from exprism.analysis.readers.grid import Grid, NoTable, letter
from exprism.analysis.readers.matching import Matches, barcode, key, match_samples
from exprism.analysis.readers.names import SAMPLE_ID, counts_up, named
from exprism.analysis.readers.numbers import MISSING, decimal_mark, is_missing, is_number, matches, parse
from exprism.analysis.readers.receipt import Log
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

    def place(self, row: int) -> str:
        return f"column {letter(row)}" if self.sideways else f"row {self.grid.numbers[row]}"

    def column_place(self, column: int) -> str:
        return f"row {self.grid.numbers[column]}" if self.sideways else f"column {letter(column)}"

    @property
    def header(self) -> int | None:
        """The row of names lies above the first sample, among titles and the rows of other samples."""
        head = self.cells[: min(_HEAD_ROWS, *(min(rows) for rows in self.found.rows.values()))]
        sizes = np.array([len({*row, ""}) - bool(row[self.id_column]) for row in head], int)
        corners = head[:, self.id_column]
        titled, comment = named(corners, SAMPLE_ID), matches(head[:, 0], "#.*")
        rows = np.flatnonzero(sizes > 0.6 * sizes.max(initial=0)).tolist()
        return max(
            rows,
            key=lambda row: (titled[row] and corners[row] != "", not comment[row], titled[row]),
            default=None,
        )


def join_samples(grids: Sequence[Grid], names: Sequence[str], log: Log) -> pd.DataFrame:
    """The variables of these samples, in their order."""
    keys = {name: key(name) for name in names}
    # In a workbook that also holds the expression table, the smaller sheet is the likelier.
    grids = sorted(grids, key=lambda grid: grid.height * grid.width)
    tables = choose_sheet(grids, lambda grid: _find_ids(grid, keys), "samples_sheet", "the sample table", log)
    options = {table.column_place(table.id_column).split()[1]: table for table in tables}
    table = tables[0]
    if len(tables) > 1:
        labels = {
            value: f"{t.column_place(t.id_column)}: {listed(t.cells[:, t.id_column], 4)}"
            for value, t in options.items()
        }
        table = options[log.ask("samples_id", "Where are the sample names?", labels, next(iter(options)))]
    header = table.header
    if header is None:
        raise Refusal(
            f"The samples start in {table.place(0)}, with no names of variables before them. Add a header, such as “sample, group”."
        )
    _note_join(table, header, names, log)
    cells = _rows_of(table, header, names, log)

    variables: dict[str, Array] = {}
    empty = []
    for column, title in enumerate(table.cells[header]):
        place, values = table.column_place(column), cells[:, column]
        if column == table.id_column:
            if not table.found.by_patient and not named([title], "(patient|donor|subject|case).*")[0]:
                continue
            title = title if title and not named([title], "sample.*|id")[0] else "patient"
        if not values.any() or (not title and counts_up(table.cells[header + 1 :, column])):
            empty += [title] if title else []
            continue
        name = title or place
        if name in variables or name.lower() == "sample":
            name = f"{title} ({place})"
            log.note(f"The name {title} is taken, so that variable is called {name}.")
        variables[name] = _variable(values, name, names, log)
    log.note_names("Left out {} with no value for these samples", "variable", empty)
    return pd.DataFrame(variables, index=pd.Index(list(names), name="sample", dtype=object))


def _find_ids(grid: Grid, keys: dict[str, str]) -> list[_Table]:
    """The column or row that names most samples; several if they tie and would pair samples differently."""
    if grid.height * grid.width > MOST_SAMPLE_CELLS:
        raise NoTable(
            f"A sample table can have {MOST_SAMPLE_CELLS:,} cells at most. Is this the expression table?"
        )
    if grid.height < 2 and grid.width < 2:
        raise NoTable(
            "No table was found. Upload CSV, TSV or Excel, with a row per sample and a column per variable."
        )
    cells = grid.text(np.arange(grid.height))
    tables = [
        _Table(grid, view, sideways, column, found)
        for view, sideways in ((cells, False), (cells.T, True))
        for column in range(min(view.shape[1], _HEAD_ROWS if sideways else MOST_VARIABLES))
        if (found := match_samples(keys, view[:, column].tolist())).rows
    ]
    if not tables:
        ids = max(cells.T[:20], key=lambda column: len(set(column)))
        raise NoTable(
            f"No row names a sample of the expression table. That has {listed(keys, 3)}; this has {listed(ids[1:], 3) or 'no rows'}. Use the same names in both."
        )
    merit = max((table.found.merit, not table.sideways) for table in tables)
    best = [table for table in tables if (table.found.merit, not table.sideways) == merit]
    if best[0].cells.shape[1] > MOST_VARIABLES:
        raise NoTable(
            f"A sample table can have {MOST_VARIABLES:,} variables at most. Is this the expression table?"
        )

    def doubt(table: _Table) -> tuple[int, bool]:
        title = "" if table.header is None else table.cells[table.header, table.id_column]
        return sum(map(len, table.found.rows.values())), not (title and named([title], SAMPLE_ID)[0])

    best.sort(key=doubt)
    rivals = (table for table in best[1:] if doubt(table)[0] == doubt(best[0])[0])
    return [best[0], *(table for table in rivals if table.found.rows != best[0].found.rows)]


def _note_join(table: _Table, header: int, names: Sequence[str], log: Log) -> None:
    found, ids = table.found, table.cells[:, table.id_column]
    if found.clashes:
        raise Refusal(
            f"These names differ only in case or punctuation, so they cannot be paired: {listed(dict.fromkeys(found.clashes))}. Spell each sample the same in both tables."
        )
    if table.sideways:
        log.note("The table was transposed: its samples are in columns.")
    log.note_names(
        "Ignored {} before the header",
        "line",
        [table.place(row) for row in range(header) if table.cells[row].any()],
    )
    for how, samples in (
        ("despite case, punctuation or a file ending", found.by_key),
        ("by the start of the barcode", found.by_barcode),
        ("by patient", found.by_patient),
    ):
        log.note_names(
            f"Matched {{}} {how}", "sample", [f"{name} to {ids[found.rows[name][0]]}" for name in samples]
        )
    log.note_names(
        "Found no row, and so no variables, for {}",
        "sample",
        [name for name in names if name not in found.rows],
    )
    used = {row for rows in found.rows.values() for row in rows}
    unused = [
        ids[row] or table.place(row)
        for row in range(header + 1, len(ids))
        if row not in used and table.cells[row].any()
    ]
    log.note_names("Ignored {} with no sample in the expression table", "row", unused)


def _rows_of(table: _Table, header: int, names: Sequence[str], log: Log) -> Array:
    """A row of cells for each sample, blank where a value is missing."""
    titles, lengths = table.cells[header], table.grid.lengths
    cells = np.where(matches(table.cells, "|".join(map(re.escape, MISSING))), "", table.cells)
    joined = np.full((len(names), len(titles)), "", object)
    repeated, short = [], []
    for i, name in enumerate(names):
        rows = table.found.rows.get(name, [])
        for row in rows if not table.sideways else ():
            if cells[row, lengths[header] :].any():
                raise Refusal(
                    f"{table.place(row).capitalize()} ({name}) has more cells than the header has names. Put quotation marks around any value that holds the separator, or name the column."
                )
            short += [table.place(row)] if any(titles[lengths[row] :]) else []
        if rows:
            joined[i] = cells[rows[0]]
        for column in np.flatnonzero((cells[rows] != joined[i]).any(axis=0)):
            values = {cells[row, column]: row for row in rows if cells[row, column]}
            # A patient's rows differ in their barcodes, and any two in their numbers, without conflict.
            if (
                len(values) > 1
                and not all(map(barcode, values))
                and not counts_up(cells[header + 1 :, column])
            ):
                (one, first), (other, second) = list(values.items())[:2]
                raise Refusal(
                    f"The sample {name} is in both {table.place(first)} and {table.place(second)}, with “{one}” and “{other}” for {titles[column] or table.column_place(column)}. Keep one row for each sample."
                )
            joined[i, column] = next(iter(values)) if len(values) == 1 or column == table.id_column else ""
        repeated += [name] if len(rows) > 1 else []
    log.note_names("Merged the rows, which agree, of {} listed more than once", "sample", repeated)
    log.note_names("Took the last variables as missing in {} with too few cells", "row", short)
    return joined


def _variable(cells: Array, name: str, samples: Sequence[str], log: Log) -> Array:
    """Numbers if every value is one, else text. Codes such as `02` are text."""
    numbers, missing = is_number(cells), is_missing(cells)
    if numbers.any() and not matches(cells, r"0\d+|\d{16,}").any():
        odd = ~numbers & ~missing
        if not odd.any():
            text = pa.array(cells, pa.string())
            values = parse(text, decimal_mark([text], f"decimal:{name}", log))
            if not (odd := np.isinf(values)).any():
                return values
        if odd.sum() <= numbers.sum() / 2:
            strays = [f"“{cells[i]}” for {samples[i]}" for i in np.flatnonzero(odd)]
            log.note_names(f"Read {name} as text, not numbers, because of {{}}", "value", strays)

    spellings: dict[str, str] = {}
    usual = {}
    for label, _ in Counter(cells).most_common():
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        # AA, Aa and aa are three genotypes.
        usual[label] = label if re.fullmatch(r"(.)\1|", plain) else spellings.setdefault(plain, label)
    log.note_names(
        f"Merged {{}} in {name} with the usual one",
        "spelling",
        [f"“{a}” with “{b}”" for a, b in usual.items() if a != b],
    )
    return np.array([usual[cell] or None for cell in cells], object)
