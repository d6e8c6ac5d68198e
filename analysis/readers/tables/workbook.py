"""Cutting the sheets of a workbook into cells."""

import io
import re
import zipfile
import zlib
from functools import cache
from itertools import compress

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.tables import limits
from exprism.analysis.readers.tables.grid import Grid, joined, letter

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CELL = re.compile(rb'<c\b[^>]*? r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>.*?</c>', re.S)
_WIDEST_GAPS, _MOST_STRAYS, _SMALL_SHEET = (500, 50), 20, 2_000_000


def workbook_grids(data: bytes) -> list[Grid]:
    try:
        data, strays = _without_strays(data) if data.startswith(ZIP) else (data, [])
        book, grids = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=b"opendocument" not in data[:100])
            rows = sheet.to_python(skip_empty_area=False)
            # A label merged down several rows belongs to each of them.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
            grids.append(Grid((joined([_as_text(cell) for cell in row]) for row in rows), name, strays))
    except (CalamineError, zipfile.BadZipFile, RuntimeError, ValueError, OSError, EOFError, zlib.error):
        raise Refusal("The workbook is damaged or has a password. Save it again, or as CSV.") from None
    return grids or [Grid([])]


def _without_strays(data: bytes) -> tuple[bytes, list[str]]:
    """A sheet is laid out in full up to its last cell, so one far from the rest could take gigabytes."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    strays: list[str] = []
    mended = {}
    limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.MOST_WORKBOOK_BYTES)
    for name in archive.namelist():
        is_sheet = re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)
        if is_sheet and (far := _far_cells(sheet := archive.read(name))):
            strays += sorted(address.decode() for address in far)
            mended[name] = _CELL.sub(lambda cell: b"" if cell[1] + cell[2] in far else cell[0], sheet)
    if not mended:
        return data, strays
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, mended.get(name) or archive.read(name))
    return file.getvalue(), strays


def _far_cells(sheet: bytes) -> set[bytes]:
    """The addresses of the few cells beyond a wide gap. Refuses a sheet that is too large even so."""
    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet[:2000])
    if corner and _column(corner[1]) * int(corner[2]) < len(sheet):
        return set()
    cells = _CELL.findall(sheet)
    places = np.array([(int(row), _column(letters)) for letters, row in cells], int).reshape(-1, 2)
    far = np.zeros(len(cells), bool)
    for along, widest in zip(places.T, _WIDEST_GAPS, strict=True):
        last = np.sort(along)[-_MOST_STRAYS - 1 :]
        far |= along > last[:-1][np.diff(last) > widest].min(initial=along.max(initial=0))
    rows, columns = places[~far].max(axis=0, initial=0)
    if rows * columns > min(limits.MOST_WORKBOOK_CELLS, max(_SMALL_SHEET, 50 * len(cells))):
        raise Refusal(
            f"A sheet reaches to row {rows:,} and column {letter(columns - 1)}, but is nearly all empty or "
            "past the limit. Delete what lies outside the table, or save it as CSV."
        )
    return {b"".join(cell) for cell in compress(cells, far)}


@cache
def _column(letters: bytes) -> int:
    return sum((code - 64) * 26**i for i, code in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A numeric cell leaves no doubt, and nor should its text: 1.2340 cannot be read as 1,234.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
