"""Finding where a sheet names the cohort's samples, and where its header is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.matching import Matches, key, match_samples
from exprism.analysis.readers.tables.files import choose_sheet
from exprism.analysis.readers.tables.grid import Grid, NoTable, letter
from exprism.analysis.readers.tables.names import SAMPLE_ID, named
from exprism.analysis.readers.tables.numbers import matches
from exprism.analysis.util.wording import listed

MOST_VARIABLES = 2000
MOST_SAMPLE_CELLS = 5_000_000
_HEAD_ROWS = 30


@dataclass(frozen=True, eq=False)
class Table:
    """A sheet seen with a row per sample, and one of its columns taken as the ids."""

    grid: Grid
    cells: Array
    transposed: bool
    id_column: int
    found: Matches

    @property
    def titles(self) -> Array:
        return np.asarray(self.cells[self.header])

    def row_place(self, row: int) -> str:
        return f"column {letter(row)}" if self.transposed else f"row {self.grid.numbers[row]}"

    def column_place(self, column: int) -> str:
        return f"row {self.grid.numbers[column]}" if self.transposed else f"column {letter(column)}"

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


def choose_table(grids: Sequence[Grid], names: Sequence[str], prefix: str, log: Log) -> Table:
    """`prefix` starts the ids of its questions."""
    keys = {name: key(name) for name in names}
    # In a workbook that also holds the expression table, the smaller sheet is the likelier.
    grids = sorted(grids, key=lambda grid: grid.height * grid.width)
    tables = choose_sheet(grids, lambda grid: _find_ids(grid, keys), f"{prefix}_sheet", "the samples", log)
    table, places = tables[0], {table.column_place(table.id_column): table for table in tables}
    if len(places) > 1:
        options = {place: f"{place}: {listed(t.cells[:, t.id_column], 4)}" for place, t in places.items()}
        table = places[log.ask(f"{prefix}_id", "Where are the sample names?", options, next(iter(places)))]
    log.settle(f"{prefix}_id", table.column_place(table.id_column))
    if table.header < 0:
        raise Refusal(f"The samples start in {table.row_place(0)}. Add a header, such as “sample, group”.")
    if table.found.clashes:
        raise Refusal(
            f"The names {listed(dict.fromkeys(table.found.clashes))} differ only in case or punctuation, so "
            "they cannot be paired. Spell each sample the same in both tables."
        )
    return table


def _find_ids(grid: Grid, keys: dict[str, str]) -> list[Table]:
    """The column or row that names most samples; several if they tie and would pair samples differently."""
    if grid.height * grid.width > MOST_SAMPLE_CELLS:
        raise NoTable(
            f"A sample table has {MOST_SAMPLE_CELLS:,} cells at most. Is this the expression table?"
        )
    if max(grid.height, grid.width) < 2:
        raise NoTable("No table was found. Upload CSV, TSV or Excel, with a header and a row per sample.")
    cells = grid.text(np.arange(grid.height))
    tables = [
        Table(grid, view, transposed, column, found)
        for view, transposed in ((cells, False), (cells.T, True))
        for column in range(min(view.shape[1], _HEAD_ROWS if transposed else MOST_VARIABLES))
        if (found := match_samples(keys, view[:, column].tolist())).rows
    ]
    if not tables:
        columns = cells[~matches(cells[:, 0], "#.*")].T[:20]
        ids = max(
            columns, key=lambda ids: (named(ids[:1], SAMPLE_ID).any(), len(set(ids)), -len("".join(ids)))
        )[1:]
        raise NoTable(
            f"No sample is in both tables. The expression table has {listed(list(keys)[:3])}; "
            f"this one has {listed(ids[:3]) or 'none'}. Use the same names in both."
        )

    def preference(table: Table) -> tuple[object, ...]:
        # A column of samples beats one of patients, which would give a tumour's row to its normal.
        found, upright = table.found, not table.transposed
        own, rows = len(found.rows) - len(found.by_patient), sum(map(len, found.rows.values()))
        return own, own and upright, len(found.rows), upright, -len(found.by_key), -rows

    most = max(map(preference, tables))
    best = [table for table in tables if preference(table) == most]
    best.sort(key=lambda table: not named([table.cells[table.header, table.id_column]], SAMPLE_ID)[0])
    if best[0].cells.shape[1] > MOST_VARIABLES:
        raise NoTable(
            f"A sample table has {MOST_VARIABLES:,} variables at most. Is this the expression table?"
        )
    return [best[0], *(table for table in best if table.found.rows != best[0].found.rows)]
