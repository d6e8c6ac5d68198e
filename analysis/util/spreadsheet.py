"""Writing tables as an Excel workbook, in which text stays text."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from exprism.analysis.errors import Refusal

MOST_ROWS, MOST_COLUMNS, LONGEST_NAME = 1_048_575, 16_384, 31
"""Excel's own limits, less the row of headers."""
MOST_CELLS = 3_000_000
"""Of one sheet. That many take about 20 s."""
_SMALLEST = 1e-307
"""Excel reads anything under about 2.2e-308 as 0."""
_NUMBER_WIDTH, _WIDEST, _PROSE_WIDTH = 12, 45, 100


class Sheet(NamedTuple):
    name: str
    table: pd.DataFrame
    about: str = ""
    """For the workbook's contents."""
    prose: bool = False
    """Its cells hold sentences, which are wrapped."""


def sheet_name(text: str) -> str:
    """As much of it as Excel allows."""
    words = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", text).split())
    # Excel counts in UTF-16.
    cut = words.encode("utf-16-le", "replace")[: 2 * LONGEST_NAME].decode("utf-16-le", "ignore")
    return cut.strip("' ") or "Table"


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    """The sheets' `sheet_name`s must differ. Rows wait in files beside `path`, and not in memory."""
    import xlsxwriter

    for rows, columns in (sheet.table.shape for sheet in sheets):
        if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
            raise Refusal(f"{rows:,} rows by {columns:,} columns is too large for a sheet. Export it as TSV.")
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
            for sheet in sheets:
                _write_sheet(book, sheet)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The OSError, such as a full disk.


def _write_sheet(book: Any, sheet: Sheet) -> None:
    page, table = book.add_worksheet(sheet_name(sheet.name)), sheet.table
    # With Excel's Text format, SEPT2 also outlasts an edit of its cell.
    text = book.add_format({"text_wrap": True, "valign": "top"} if sheet.prose else {"num_format": "@"})
    bold = book.add_format({"bold": True, "bottom": 1, "bg_color": "#F1F4F8", "num_format": "@"})
    columns = [table.iloc[:, i] for i in range(table.shape[1])]
    for i, column in enumerate(columns):
        header, numeric = str(column.name), pd.api.types.is_numeric_dtype(column)
        longest = _NUMBER_WIDTH if numeric else max(map(len, map(str, column.head(500))), default=0)
        width = min(max(longest + 2, len(header) + 4), _PROSE_WIDTH if sheet.prose else _WIDEST)
        page.set_column(i, i, width, None if numeric else text)
        _write_text(page, 0, i, header, bold)
    page.freeze_panes(1, 0 if sheet.prose else 1)
    if columns and not sheet.prose:
        page.autofilter(0, 0, len(table), len(columns) - 1)
    write_number = page.write_number
    for row, cells in enumerate(zip(*map(_cells, columns), strict=True), 1):
        for i, cell in enumerate(cells):
            if type(cell) is float:
                write_number(row, i, cell)
            elif type(cell) is bool:
                page.write_boolean(row, i, cell)
            elif cell:
                _write_text(page, row, i, cell, text)


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup, and not escape it.
        page.write_rich_string(row, column, text[0], text[1], text[2:32_000], style)
    else:
        page.write_string(row, column, text, style)


def _cells(column: pd.Series) -> list[float | bool | str]:
    if column.dtype == "float32":  # Widened, 0.1 would be 0.100000001.
        column = column.astype(str).astype(float)
    return list(map(_cell, column.astype(object).where(column.notna(), "").tolist()))


def _cell(value: Any) -> float | bool | str:
    if type(value) is not float:
        if pd.api.types.is_bool(value):
            return bool(value)
        if not pd.api.types.is_number(value):
            return str(value)
        value = float(value)
    if math.isinf(value):
        return str(value)
    return math.copysign(_SMALLEST, value) if 0 < abs(value) < _SMALLEST else float(value)
