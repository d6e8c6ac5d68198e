"""Turning the cells of an expression table into numbers, or naming the first cell that is none."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.expression.matrix import fits_float32
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.grid import letter
from exprism.analysis.readers.tables.names import DATE
from exprism.analysis.readers.tables.numbers import decimal_mark, matches, parse


def read_numbers(layout: Layout, columns: Array, key: str, log: Log, by_column: bool = False) -> Array:
    """Float32 for as long as that loses nothing. With `by_column`, it is the transpose that is contiguous."""
    grid = layout.grid
    mark = decimal_mark(grid.blocks(layout.rows, columns), key, log, grid.has_commas)
    if mark == "comma":
        log.note("Numbers were read as 1.234,5: a comma marks decimals, and a point thousands.")
    values: Array = np.empty((len(layout.rows), len(columns)), np.float32, "F" if by_column else "C")
    done = 0
    for cells in grid.blocks(layout.rows, columns) if len(columns) else ():
        block = parse(cells, mark).reshape(-1, len(columns))
        if values.dtype == np.float32 and not fits_float32(block):
            narrow, values = values, np.empty_like(values, float)
            values[:done] = narrow[:done]
            del narrow
        values[done : done + len(block)] = block
        done += len(block)
    return values


def read_values(layout: Layout, ids: Array, transposed: bool, log: Log) -> Array:
    """A row for each row of the layout."""
    values = read_numbers(layout, layout.columns, "decimal", log, by_column=transposed)
    _check_rows(layout, ids, ~np.isnan(values))
    if (bad := np.isinf(values)).any():
        grid, (i, j) = layout.grid, np.unravel_index(bad.argmax(), bad.shape)
        row, column = layout.rows[i], layout.columns[j]
        cell = grid.text(np.array([row]), np.array([column]))
        where = f"Cell {grid.address(row, column)} ({ids[i]}, {layout.names[column] or 'unnamed'})"
        if matches(cell, DATE).any():
            raise Refusal(
                f"{where} is a date, {cell[0, 0]}. Format column {letter(column)} as Number, and check it."
            )
        raise Refusal(
            f"{where} holds “{cell[0, 0][:40]}”, which is not a number like the others. Correct it, or "
            f"leave it blank if it is missing. If column {letter(column)} holds no expression values, "
            "delete it."
        )
    return values


def _check_rows(layout: Layout, ids: Array, filled: Array) -> None:
    """With a cell too few or too many, the values after it would go to the wrong samples."""
    grid, rows, columns = layout.grid, layout.rows, layout.columns
    if not filled.any():
        raise Refusal("The table has no values. Export it again.")
    width, lengths = grid.lengths[rows[0] if layout.header is None else layout.header], grid.lengths[rows]
    last = columns[(columns < width) & filled.any(axis=0)].max(initial=0)
    if layout.measures:
        last = max(places.max() for places in layout.measures.values())
    has_values = filled.any(axis=1) | (False if layout.inferred else lengths > 1)
    ragged = (lengths <= last) & has_values
    beyond = grid.text(rows[lengths > width], np.arange(width, grid.width))
    ragged[lengths > width] = (beyond != "").any(axis=1)
    if ragged.any():
        i = ragged.argmax()
        raise Refusal(
            f"Row {grid.numbers[rows[i]]} ({ids[i]}) has {lengths[i]} cells, but the first row has {width}. "
            "Correct one of them or, if the file was cut short, download it again."
        )
