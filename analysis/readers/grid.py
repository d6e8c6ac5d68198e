"""The cells of one sheet as text, with the rows and columns that the user's spreadsheet would show."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.names import named
from exprism.analysis.readers.numbers import is_number
from exprism.analysis.stored import Array

MOST_ROWS = 250_000
MOST_COLUMNS = 250_000
MOST_CELLS = min(10**9, psutil.virtual_memory().total // 32)
_BLOCK_CELLS = 250_000
_LAST_SPREADSHEET_ROW = 2**20


class NoTable(Refusal):
    """The sheet holds no table of the kind that is wanted, as opposed to one with a fault."""


class Grid:
    """Rows that are not empty, without padding. Cells lie in Arrow blocks, a seventh the size of strings."""

    def __init__(self, rows: Iterable[Sequence[str]], sheet: str = "") -> None:
        self.sheet = sheet
        self._blocks: list[pa.Array] = []
        places: list[int] = []
        cells = [""]
        for number, row in enumerate(rows, 1):
            if row and (row[0].strip() or any(map(str.strip, row))):
                places += number, len(row), len(self._blocks), len(cells)
                cells += row
                if len(cells) > _BLOCK_CELLS:
                    check_size(len(places) // 4, len(row))
                    self._store(cells)
                    cells = [""]
            elif number > _LAST_SPREADSHEET_ROW:
                check_size(number, 0)
        self._store(cells)
        self.numbers, self.lengths, self._block, self._start = np.array(places, int).reshape(-1, 4).T
        self.height, self.width = len(self.numbers), int(self.lengths.max(initial=0))
        check_size(self.height, self.width)
        self._indent = np.zeros(self.height, int)
        self._indent_short_header()

    def _store(self, cells: list[str]) -> None:
        self._blocks.append(pc.utf8_trim_whitespace(pa.array(cells, pa.string())))

    def _indent_short_header(self) -> None:
        """R names every column but the first, so its names belong one cell to the right."""
        if self.height < 2:
            return
        usual = self.width - np.bincount(self.width - self.lengths).argmax()  # the longer, in a tie
        first = int((self.lengths >= usual).argmax())
        if first == 0 or self.lengths[first - 1] != usual - 1:
            return
        cells = self.text(np.arange(first - 1, min(first + 20, self.height)), np.arange(usual))
        last = np.flatnonzero(cells[0] != "").max(initial=0)
        # A header that starts with “gene” over values has lost a name instead.
        corner = named(cells[0, :1], "gene(name|symbol)?|symbol")[0] and is_number(cells[1:, 1]).all()
        if (cells[1:, last + 1] != "").any() and not cells[0, 0].startswith("#") and not corner:
            self._indent[first - 1] = 1
            self.lengths[first - 1] += 1

    def blocks(self, rows: Array, columns: Array) -> Iterator[pa.Array]:
        """These cells, row after row, some rows at a time. Cells past the end of a row are blank."""
        for part in np.split(rows, np.flatnonzero(np.diff(self._block[rows])) + 1) if len(rows) else ():
            indent = self._indent[part, None]
            present = (columns >= indent) & (columns < self.lengths[part, None])
            places = np.where(present, self._start[part, None] - indent + columns, 0)
            yield self._blocks[self._block[part[0]]].take(places.ravel())

    def text(self, rows: Array, columns: Array | None = None) -> Array:
        """These cells as a matrix of strings."""
        columns = np.arange(self.width) if columns is None else columns
        cells = pa.chunked_array(list(self.blocks(rows, columns)), pa.string())
        text = cells.to_numpy().copy()
        for i in np.flatnonzero(pc.match_substring_regex(cells, "[^ -~]")):
            text[i] = " ".join(unicodedata.normalize("NFC", text[i]).replace("\0", "").split())
        return text.reshape(len(rows), len(columns))

    def address(self, row: int, column: int) -> str:
        return f"{letter(column)}{self.numbers[row]}"


def letter(column: int) -> str:
    """A, B, ... Z, AA, from 0."""
    return (letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def check_size(rows: int, columns: int) -> None:
    limits = (
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", rows * columns, MOST_CELLS),
    )
    for noun, size, most in limits:
        if size > most:
            raise Refusal(f"The table has more than {most:,} {noun}, the limit. Upload a part of it.")
