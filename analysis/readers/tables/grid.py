"""The cells of one sheet as text, with the rows and columns that the user's spreadsheet would show."""

import unicodedata
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from tempfile import SpooledTemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.tables.limits import check_size
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import is_number, matches
from exprism.analysis.util.tsv import FORMULA_START

BETWEEN_CELLS = "\x1f"
"""ASCII's unit separator, which Python and Arrow both count as white space."""
_BLOCK_CHARACTERS = 2**20
_BYTES_IN_MEMORY = 2**24
_HEAD_ROWS = 30
_SCHEMA = pa.schema([("cells", pa.string())])


class NoTable(Refusal):
    """The sheet holds no table of the kind that is wanted, as opposed to one with a fault."""


class Grid:
    """Rows that are not empty, without padding.

    Cells lie in Arrow blocks. Those of a large table wait in a nameless temporary file, which leaves the
    memory to the numbers that are read from them.
    """

    def __init__(self, rows: Iterable[str], sheet: str = "", strays: Sequence[str] = ()) -> None:
        """Each row is its cells, as `joined` gives them. `strays` are the addresses of cells left out."""
        self.sheet, self.strays, self.has_commas = sheet, strays, False
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = [0]
        self._places: list[Array] = []
        numbers: list[int] = []
        block: list[str] = []
        size = 0
        for number, row in enumerate(rows, 1):
            if row and not row.isspace():
                numbers.append(number)
                block.append(row)
                if (size := size + len(row)) > _BLOCK_CHARACTERS:
                    check_size(len(numbers), row.count(BETWEEN_CELLS) + 1)
                    self._store(block)
                    block, size = [], 0
        self._store(block)
        self.numbers = np.array(numbers, int)
        self.lengths, self._block, self._start = np.hstack(self._places)
        self.height, self.width = len(self.numbers), int(self.lengths.max(initial=0))
        check_size(self.height, self.width)
        self._indent = np.zeros(self.height, int)
        self._indent_short_header()

    def _store(self, rows: list[str]) -> None:
        """Cut rows into cells without making a string of each, which would take most of the time."""
        encoded = [row.encode() for row in rows]
        data = BETWEEN_CELLS.encode().join([b"", *encoded, b""])
        self.has_commas |= b"," in data
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(BETWEEN_CELLS)) + 1
        offsets = np.concatenate([[0], ends], dtype=np.int32)
        cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(data))
        batch = pa.record_batch([pc.utf8_trim_whitespace(cells)], schema=_SCHEMA)
        lengths = np.diff(np.searchsorted(ends, np.cumsum([1, *(len(row) + 1 for row in encoded)])))
        starts = 1 + lengths.cumsum() - lengths  # Cell 0 is blank, and stands for any that is absent.
        self._places.append(np.stack([lengths, np.full(len(rows), len(self._places)), starts]))
        self._ends.append(self._ends[-1] + self._file.write(batch.serialize()))

    def _load(self, block: int) -> pa.Array:
        self._file.seek(self._ends[block])
        data = self._file.read(self._ends[block + 1] - self._ends[block])
        return pa.ipc.read_record_batch(pa.py_buffer(data), _SCHEMA)[0]

    def _indent_short_header(self) -> None:
        """R names every column but the first, so its names belong one cell to the right."""
        if self.height < 2:
            return
        usual = self.width - np.bincount(self.width - self.lengths).argmax()  # the longer, in a tie
        first = int((self.lengths >= usual).argmax())
        if first == 0 or self.lengths[first - 1] != usual - 1:
            return
        cells = self.text(np.arange(first - 1, min(first + 10, self.height)), np.arange(usual))
        last = np.flatnonzero(cells[0] != "").max(initial=0)
        # A header that starts with “gene” over values has lost a name instead.
        corner = named(cells[0, :1], "gene(name|symbol)?|symbol")[0] and is_number(cells[1:, 1]).all()
        if (cells[1:, last + 1] != "").any() and not cells[0, 0].startswith(("#", "!")) and not corner:
            self._indent[first - 1] = 1
            self.lengths[first - 1] += 1

    def without_header(self) -> None:
        """For a format whose rows differ in length anyway: takes back the shift of a short first row."""
        self.lengths -= self._indent
        self._indent[:] = 0
        for cached in ("head", "first_cells"):
            vars(self).pop(cached, None)

    def blocks(self, rows: Array, columns: Array) -> Iterator[pa.Array]:
        """These cells, row after row, some rows at a time. Cells past the end of a row are blank."""
        for part in np.split(rows, np.flatnonzero(np.diff(self._block[rows])) + 1) if len(rows) else ():
            indent, lengths = self._indent[part, None], self.lengths[part, None]
            places = self._start[part, None] - indent + columns
            if indent.any() or lengths.min() <= columns.max(initial=0):
                places = np.where((columns >= indent) & (columns < lengths), places, 0)
            yield self._load(self._block[part[0]]).take(places.ravel())

    def text(self, rows: Array, columns: Array | None = None) -> Array:
        """These cells as strings, without the apostrophe that keeps `+/+` from being a formula."""
        columns = np.arange(self.width) if columns is None else columns
        cells = pa.chunked_array(list(self.blocks(rows, columns)), pa.string())
        if pc.any(pc.starts_with(cells, "'")).as_py():
            cells = pc.replace_substring_regex(cells, f"^'({FORMULA_START})", r"\1")
        text = cells.to_numpy().copy()
        for i in np.flatnonzero(pc.invert(pc.ascii_is_printable(cells))):
            text[i] = " ".join(unicodedata.normalize("NFC", text[i]).replace("\0", "").split())
        return text.reshape(len(rows), len(columns))

    def row(self, row: int) -> Array:
        return self.text(np.array([row]))[0]

    def column(self, column: int, rows: Array | None = None) -> Array:
        return self.text(np.arange(self.height) if rows is None else rows, np.array([column]))[:, 0]

    @cached_property
    def first_cells(self) -> Array:
        return self.column(0)

    @cached_property
    def head(self) -> Array:
        """The top left corner, where a format shows itself."""
        return self.text(np.arange(min(self.height, _HEAD_ROWS)), np.arange(min(max(self.width, 4), 60)))

    def rows_from(self, start: int) -> Array:
        """This row and those below it, without comments."""
        return start + np.flatnonzero(~matches(self.first_cells[start:], r"#(\D.*)?"))

    def address(self, row: int, column: int) -> str:
        return f"{letter(column)}{self.numbers[row]}"


def joined(cells: list[str]) -> str:
    row = BETWEEN_CELLS.join(cells)
    if row.count(BETWEEN_CELLS) < len(cells):
        return row
    return BETWEEN_CELLS.join(cell.replace(BETWEEN_CELLS, " ") for cell in cells)


def letter(column: int) -> str:
    """A, B, ... Z, AA, from 0."""
    return (letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
