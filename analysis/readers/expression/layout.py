"""Finding the expression table in a sheet: its header, its column of ids and its columns of values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from exprism.analysis.core import Array, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType, id_type
from exprism.analysis.readers.expression.matrix import Features
from exprism.analysis.readers.tables.grid import Grid, NoTable
from exprism.analysis.readers.tables.names import (
    ANNOTATION,
    ANNOTATION_OR_SAMPLE,
    DATE,
    GENE_ID,
    PROBE,
    SAMPLE_ID,
    are_entrez_ids,
    are_genes,
    are_symbols,
    gene_evidence,
    named,
    row_numbers,
    surely_genes,
)
from exprism.analysis.readers.tables.numbers import is_missing, is_number, matches

_SHAPE = "Upload CSV, TSV or Excel with a header, a column of gene ids and a column of numbers per sample."


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a sheet has its values, and what its format says of them."""

    grid: Grid
    header: int | None
    names: Array
    """Of every column; blank without a header."""
    rows: Array
    """The rows of values."""
    columns: Array
    """The columns of values."""
    id_column: int = 0
    symbol_column: int | None = None
    ignored: Array = field(default_factory=lambda: np.array([], int))
    """Other columns that hold something."""
    inferred: bool = False
    """Worked out from the cells, not fixed by a format."""
    format: str = ""
    """Blank for a table of no known format. The known ones all have their genes in rows."""
    features: Features = Features.GENES
    """What the format's rows usually measure."""
    units: Units | None = None
    measures: Mapping[str, Array] = field(default_factory=dict)
    """Where each sample was measured in several ways, the columns of each way."""
    variables: Mapping[str, Array] = field(default_factory=dict)
    """What the file says of its samples: a cell for every column."""
    description: str = ""
    """What the file says of its values."""

    def cells(self, column: int) -> Array:
        return self.grid.first_cells[self.rows] if column == 0 else self.grid.column(column, self.rows)


def plain_layout(grid: Grid) -> Layout:
    """Judged from some rows. A row that contradicts it is refused when the values are read."""
    most = min(max(50_000 // max(grid.width, 1), 10), 300)
    subset = grid.text(np.arange(0, grid.height, grid.height // most + 1))
    # Titles and names are at the top, so the lower rows show best which columns are numbers.
    lower = subset[is_number(subset).any(axis=1)]
    lower = lower[len(lower) // 2 :]
    numeric = 2 * is_number(lower).sum(axis=0) >= np.maximum((~is_missing(lower)).sum(axis=0), 1)
    if not numeric.any() or grid.width < 2:
        raise NoTable(f"No table of numbers was found. {_SHAPE}")

    head = grid.text(np.arange(min(grid.height, most)))
    used = ~is_missing(lower).all(axis=0)
    header, start = _find_header(head[:, used], numeric[used])
    names = head[header] if header is not None else np.full(grid.width, "", object)
    rows = grid.rows_from(start)
    if not len(rows):
        raise NoTable(f"There are no values below the header. {_SHAPE}")
    body = grid.text(rows[:: len(rows) // most + 1])
    id_column, symbol_column = _find_ids(body, names, len(rows))
    values = _find_values(body, names, id_column)
    genes = body[:, id_column if symbol_column is None else symbol_column]
    outer = np.flatnonzero(values)
    for column in {*outer[:2], *outer[-2:]} if len(outer) > 1 else ():
        present = ~is_missing(body[:, column])
        values[column] = not are_entrez_ids(body[present, column], genes[present])
    used = ((names != "") | (body != "").any(axis=0)) & (np.arange(grid.width) != id_column)
    if not (values & used).any():
        raise NoTable(f"No column holds expression values. {_SHAPE}")
    columns, ignored = np.flatnonzero(values), np.flatnonzero(used & ~values)
    return Layout(grid, header, names, rows, columns, id_column, symbol_column, ignored, inferred=True)


def _find_header(head: Array, numeric: Array) -> tuple[int | None, int]:
    """The row of names, if there is one, and the first row of values. Names may well be numbers."""
    values = numeric & (np.arange(len(numeric)) >= (numeric.sum() > 1))  # the first may be Entrez ids
    cells, labels = head[:, values], head[:, ~values]
    numbers, filled = is_number(cells).sum(axis=1), (~is_missing(cells)).sum(axis=1)
    full = 2 * (cells != "").sum(axis=1) > values.sum()
    numerals = (numbers > 0) & (2 * numbers >= filled)
    genes = surely_genes(labels.ravel()).reshape(labels.shape).any(axis=1) & ((numbers > 0) | (filled < 3))
    titled = full & named(labels.ravel(), f"{GENE_ID}|{SAMPLE_ID}").reshape(labels.shape).any(axis=1)
    # The header may be the first row of numbers but no later one, and lies below no gene.
    first = numerals & full & (np.cumsum(numerals & full) == 1)
    titled &= (~numerals | first) & (np.cumsum(genes & numerals) == 0)
    # A line such as "Exported, 2024" above the names is no row of values.
    below = np.arange(len(head)) >= (titled if titled.any() else full).argmax()
    heading = titled | (first & (head[:, 0] == "") & ~genes)
    data = np.flatnonzero(below & ~heading & (labels != "").any(axis=1) & (genes | numerals))
    start = int(data.min(initial=len(head)))

    def preference(row: int) -> tuple[object, ...]:
        says_sample = named(labels[row], "samples?(id|name)?").any()
        names = len({*cells[row]} - {""})
        return names > 1, titled[row], not head[row, 0].startswith("#"), names, says_sample, row

    header = max(np.flatnonzero(full[:start]).tolist(), key=preference, default=None)
    if header is not None:
        # Rows between the names and the values, such as units, are left out only if they hold no number.
        start = next((row for row in range(header + 1, start) if numbers[row] or not filled[row]), start)
    return header, start


def _find_ids(body: Array, names: Array, rows: int) -> tuple[int, int | None]:
    """The column that best tells the rows apart, and a further column of symbols if there is one."""
    filled = ~is_missing(body)
    words = 2 * is_number(body).sum(axis=0) < filled.sum(axis=0)
    whole = 2 * matches(body, r"\d+").sum(axis=0) > filled.sum(axis=0)
    first = np.arange(len(names)) == filled.any(axis=0).argmax()
    titled = named(names, GENE_ID) | (first & named(names, SAMPLE_ID))
    candidates = np.flatnonzero(words | (whole & (titled | (first & (names == "")))))[:50].tolist()
    if not candidates:
        raise Refusal("Every column holds numbers. Add gene ids or, over Entrez ids, the heading “gene”.")
    kinds = {column: id_type(body[filled[:, column], column]) for column in candidates}

    def preference(column: int) -> tuple[object, ...]:
        ids = body[filled[:, column], column]
        real, evidence = not row_numbers(ids, rows), gene_evidence(ids)
        genes = real and evidence > (words[column] and not titled[column]) and not matches(ids, PROBE).any()
        distinct = round(len(set(ids)) / len(body), 1)
        return kinds[column] is IdType.ENSEMBL, genes, real, titled[column], distinct, evidence

    best = max(candidates, key=preference)
    symbols = [c for c in candidates if c != best and are_symbols(names[c], body[:, c])]
    return best, min(symbols, key=lambda column: kinds[column] is not IdType.SYMBOL, default=None)


def _find_values(body: Array, names: Array, id_column: int) -> Array:
    """Which columns hold values. One with some stray text does, so that the text is refused by its cell."""
    numerals = (is_number(body) | matches(body, DATE)).sum(axis=0)
    words = 5 * numerals < (~is_missing(body)).sum(axis=0)
    left = np.arange(len(names)) < id_column
    annotation = named(names, ANNOTATION)
    # "End" or "Max" could be a sample, except before the ids or in company such as "Chr" or "Mean".
    annotation |= named(names, ANNOTATION_OR_SAMPLE) & (left | annotation.any())
    annotation |= named(names, GENE_ID) | (left & (names == ""))
    if are_genes(names):
        annotation &= ~surely_genes(names)
    return ~words & ~annotation & (np.arange(len(names)) != id_column)
