"""Opening an uploaded file: unpacking it, and cutting its text or its sheets into cells."""

import csv
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import charset_normalizer
import clevercsv
import fsspec
from fsspec.utils import infer_compression
from python_calamine import CalamineError, CalamineWorkbook

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.grid import MOST_CELLS, Grid, NoTable
from exprism.analysis.readers.receipt import FileRecord, Log

MOST_BYTES = 8 * MOST_CELLS
MOST_WORKBOOK_BYTES = min(2**30, MOST_BYTES)
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", " ": "space"}
_OTHER_KINDS = re.compile(r"\.(zip|tar|tgz|7z|rar|zst|lz4|sz|h5ad|h5|rds|rdata|bam|pdf|docx)(\.gz)?$", re.I)
_ENDINGS = re.compile(r"(?<=.)(\.(gz|bz2|xz|txt|tsv|csv|tab|xls[xmb]?|ods|htseq|counts?|bam|cel))+$", re.I)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    path: Path
    """The server's copy. Its name means nothing."""
    name: str
    """The user's name for the file."""


def stem(name: str) -> str:
    """`liver.1` of `liver.1.htseq.counts.gz`."""
    return _ENDINGS.sub("", re.split(r"[/\\]", name)[-1])


def open_sheets(source: Source) -> tuple[list[Grid], FileRecord]:
    if other := _OTHER_KINDS.search(source.name):
        raise Refusal(f"A .{other[1]} file cannot be read. Unpack it, or save its table as CSV or Excel.")
    compression = infer_compression(source.name)
    data: bytes | bytearray = _unpack(source.path, compression)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        grids, kind = _workbook(bytes(data)), "Excel workbook"
    else:
        text = str(charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
        # Lines are drawn from UTF-8, which takes a quarter of the memory of a StringIO.
        data, text = text.encode(), ""
        separator = _separator(data)
        grids, kind = [Grid(_records(data, separator))], f"{_SEPARATORS[separator]}-separated text"
    with source.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    kind += f", {compression}" if compression else ""
    return grids, FileRecord(name=source.name, sha256=digest, format=kind)


def choose_sheet(grids: Sequence[Grid], find: Callable[[Grid], T], key: str, what: str, log: Log) -> T:
    """The table that `find` finds. If several sheets hold one, ask; the first is the likeliest."""
    found: dict[str, T | Refusal] = {}
    for grid in grids:
        try:
            found[grid.sheet] = find(grid)
        except Refusal as refusal:
            found[grid.sheet] = refusal
    options = {sheet: sheet for sheet, table in found.items() if not isinstance(table, NoTable)}
    sheet = next(iter(options), max(grids, key=lambda grid: grid.height * grid.width).sheet)
    if len(options) > 1:
        sheet = log.ask(key, f"Which sheet holds {what}?", options, sheet)
    log.note_names(f"Read “{sheet}” and ignored {{}}", "other sheet", [s for s in found if s != sheet])
    table = found[sheet]
    if isinstance(table, Refusal):
        raise Refusal(f"Sheet “{sheet}”: {table}") if len(found) > 1 else table
    return table


def _unpack(path: Path, compression: str | None) -> bytearray:
    # No real table shrinks 200-fold, so a small file that swells without end is stopped early.
    data, most = bytearray(), min(MOST_BYTES, max(2**26, 200 * path.stat().st_size))
    _check_bytes(path.stat().st_size, most)
    with path.open("rb") as file:
        try:
            stream = fsspec.compression.compr[compression](file, mode="rb")
            while piece := stream.read(2**24):
                data += piece
                _check_bytes(len(data), most)
        except _DAMAGE:
            raise Refusal(
                f"The file is cut short, or is not the {compression} file that its name says. "
                "Download it again, or correct its name."
            ) from None
    return data


def _check_bytes(size: int, most: int) -> None:
    if size > most:
        raise Refusal(f"Unpacked, the file is over the limit of {most / 2**20:,.0f} MB. Upload a part of it.")


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")


def _separator(data: bytes) -> str:
    if data.startswith((b"sample\n", b"sample\r")):  # a bare list of names, which may hold spaces
        return "\t"
    lines = (line.strip(" \r\n") for line in islice(_lines(data), 5000) if line[0] not in "#!")
    # The later lines are clear of any title. Quoted text, odd signs and padding would only mislead.
    sample = [line[:400] for line in islice(filter(str.strip, lines), 30)][-12:]
    sample = [re.sub(r'"[^"]*"?|[^\w\t,;. -]', "x", line) for line in sample]
    sample = [re.sub(r" *([\t,;]) *", r"\1", line) for line in sample]
    with suppress(clevercsv.Error):
        dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=list(_SEPARATORS))
        if dialect and dialect.delimiter in _SEPARATORS:
            return str(dialect.delimiter)
    return "\t"


def _records(data: bytes, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True)
    number, line, above = 0, 0, [""]
    with suppress(csv.Error):
        for row in reader:
            # A quoted cell may span lines, but not lines that are whole rows.
            if reader.line_num > line + 1:
                spanned = (part for cell in row for part in cell.splitlines()[1:])
                if any(part.count(separator) >= max(len(above) - 1, 1) for part in spanned):
                    break
            number, line, above = number + 1, reader.line_num, row or above
            yield row
        else:
            return
    raise Refusal(f"Row {number + 1} has a quotation mark that is never closed, or a huge cell. Correct it.")


def _workbook(data: bytes) -> list[Grid]:
    try:
        if data.startswith(_ZIP):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        book, grids = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=b"opendocument" not in data[:100])
            rows = sheet.to_python(skip_empty_area=False)
            # A label merged down several rows belongs to each of them.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
            grids.append(Grid(([_as_text(cell) for cell in row] for row in rows), name))
    except (CalamineError, zipfile.BadZipFile, RuntimeError, ValueError, *_DAMAGE):
        raise Refusal("The workbook is damaged or has a password. Save it again, or as CSV.") from None
    return grids or [Grid([])]


def _check_archive(archive: zipfile.ZipFile) -> None:
    _check_bytes(sum(member.file_size for member in archive.infolist()), MOST_WORKBOOK_BYTES)
    for member in archive.infolist():
        # A sheet is laid out in full up to its last cell, however empty it is.
        if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', archive.read(member)[:2000]):
            columns = sum((code - 64) * 26**i for i, code in enumerate(reversed(corner[1])))
            if columns * int(corner[2]) > MOST_CELLS // 4:
                raise Refusal(
                    f"A sheet reaches to cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MOST_CELLS // 4:,} cells. Delete what lies outside the table, or save it as CSV."
                )


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A numeric cell leaves no doubt, and nor should its text: 1.2340 cannot be read as 1,234.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
