"""Cutting separated text into rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.tables.grid import BETWEEN_CELLS, Grid, joined
from exprism.analysis.readers.tables.limits import check_size
from exprism.analysis.util.deferred import clevercsv

_SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", " ": "space"}
_PIECE = 2**18


def text_grid(text: str) -> tuple[Grid, str]:
    """The cells, and what to call the format."""
    text = _unwrapped(text)
    separator = _separator(text)
    check_size(text.count("\n") or text.count("\r"), 1, 0 if separator == " " else text.count(separator))
    if separator == " " or '"' in text or BETWEEN_CELLS in text:
        rows = _rows(_lines(text), separator)
    else:
        rows = chain.from_iterable(_plain_rows(piece, separator) for piece in _pieces(text))
    return Grid(rows), f"{_SEPARATORS[separator]}-separated text"


def _unwrapped(text: str) -> str:
    """A spreadsheet that took each line for one cell saves the whole line in quotation marks."""
    some = list(islice(filter(str.strip, _lines(text[:_PIECE])), 10))[:-1]
    if len(some) < 2 or not all(re.fullmatch(r'"[^"]*(""[^"]*)*"[,;\s]*', line) for line in some):
        return text
    if not any(all(mark in line.strip(",; \t\r\n") for line in some[-2:]) for mark in "\t,;"):
        return text
    return "".join(re.sub(r'^"(.*)"[,;\s]*$', r"\1\n", line).replace('""', '"') for line in _lines(text))


def _pieces(text: str) -> Iterator[str]:
    """Whole lines, some at a time, so that the text is never copied whole."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        yield text[start:end]
        start = end


def _lines(text: str) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(piece, newline="") for piece in _pieces(text))


def _plain_rows(piece: str, separator: str) -> list[str]:
    lines = piece.replace("\r\n", "\n").replace("\r", "\n") if "\r" in piece else piece
    return lines.removesuffix("\n").replace(separator, BETWEEN_CELLS).split("\n")


def _separator(text: str) -> str:
    if text.startswith(("sample\n", "sample\r")):  # a bare list of names, which may hold spaces
        return "\t"
    if declared := re.match(r'"?sep=([\t,;])', text):  # as Excel reads it
        return declared[1]
    lines = (line[:400].strip(" \r\n") for line in islice(_lines(text), 5000) if line[0] not in "#!^")
    # The later lines are clear of any title. Quoted text, odd signs and padding would only mislead.
    sample = list(islice(filter(str.strip, lines), 30))[-12:]
    # Tabs between cells, not after a comma or at the end, outweigh whatever descriptions hold.
    if sample and all(re.search(r"[^\s,;] *\t\s*[^\s,;]", line) for line in sample):
        return "\t"
    sample = [re.sub(r'"[^"]*"?|[^\w\t,;. -]', "x", line) for line in sample]
    sample = [re.sub(r" *([\t,;]) *", r"\1", line.rstrip()) for line in sample]
    sample = [re.sub(r"\t*([,;])\t*", r"\1", line) for line in sample]
    with suppress(clevercsv.Error):
        dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=list(_SEPARATORS))
        if dialect and dialect.delimiter in _SEPARATORS:
            return str(dialect.delimiter)
    return "\t"


def _rows(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Only as much of a line as holds quotation marks goes through `csv`, which is ten times as slow."""
    above = ""
    for number, line in enumerate(lines, 1):
        line = line.replace(BETWEEN_CELLS, " ")
        if '"' not in line:
            row = _unquoted(line, separator)
        elif line.count('"') % 2 == 0 and (end := line.find(separator, line.rfind('"'))) > 0:
            quoted = _quoted(iter([line[:end]]), separator, above, number)
            row = quoted + BETWEEN_CELLS + _unquoted(line[end + 1 :], separator)
        else:
            row = _quoted(chain([line], lines), separator, above, number)
        above = row or above
        yield row


def _unquoted(line: str, separator: str) -> str:
    if separator == " ":
        line = re.sub("  +", " ", line.lstrip(" "))
    return line.rstrip("\r\n").replace(separator, BETWEEN_CELLS)


def _quoted(lines: Iterator[str], separator: str, above: str, number: int) -> str:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        cells = next(reader)
        # A quoted cell may span lines, but not lines that are whole rows.
        spanned = (part for cell in cells for part in cell.splitlines()[1:]) if reader.line_num > 1 else ()
        if not any(part.count(separator) >= max(above.count(BETWEEN_CELLS), 1) for part in spanned):
            return joined(cells)
    raise Refusal(f"Row {number} has a quotation mark that is never closed, or a huge cell. Correct it.")
