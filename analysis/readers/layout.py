"""Finding the expression table in a sheet: its header, its column of ids and its columns of values."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType, id_type
from exprism.analysis.readers import special
from exprism.analysis.readers.grid import Grid, NoTable, letter
from exprism.analysis.readers.names import (
    ANNOTATION,
    CLINICAL,
    GENE_ID,
    SAMPLE_ID,
    gene_evidence,
    named,
    surely_genes,
)
from exprism.analysis.readers.numbers import is_missing, is_number, matches
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

DATE = r"\d{4}-\d\d-\d\d.*|\d+:\d\d:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?[-. ]+[a-z]{3}|[a-z]{3}[-. ]\d\d"
_HEAD_ROWS = 100
_PROBE_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Layout:
    grid: Grid
    header: int | None
    names: Array
    """Of every column; blank without a header."""
    rows: Array
    """The rows of values."""
    id_column: int
    symbol_column: int | None
    columns: Array
    """The columns of values."""
    ignored: Array
    """Other columns that hold something."""

    def cells(self, column: int) -> Array:
        return self.grid.text(self.rows, np.array([column]))[:, 0]


def find_layout(grid: Grid) -> Layout:
    special.check_format(grid)
    most = max(min(_PROBE_CELLS // max(grid.width, 1), 500), 10)
    head = grid.text(np.arange(min(grid.height, _HEAD_ROWS, most)))
    probe = grid.text(_spread(np.arange(grid.height), most))
    # Titles and names are at the top, so the lower rows show best which columns are numbers.
    lower = probe[is_number(probe).any(axis=1)]
    lower = lower[len(lower) // 2 :]
    numeric = 2 * is_number(lower).sum(axis=0) >= np.maximum((~is_missing(lower)).sum(axis=0), 1)
    if not numeric.any() or grid.width < 2:
        raise NoTable(
            "No table of numbers was found. Upload CSV, TSV or Excel, with a row per gene and a column per sample."
        )

    header, start = _find_header(head, numeric, int((probe != "").any(axis=0).argmax()))
    names = head[header] if header is not None else np.full(grid.width, "", object)
    rows = np.arange(start, grid.height)
    rows = rows[~matches(grid.text(rows, np.array([0]))[:, 0], r"#(\D.*)?")]
    if not len(rows):
        raise NoTable("There are no rows of values below the header. Export the table again.")
    body = grid.text(_spread(rows, most))
    id_column, symbol_column = _find_ids(body, names)

    used = (names != "") | np.array([len(set(column)) > 1 or column[0] != "" for column in body.T])
    figures = (is_number(body) | matches(body, DATE)).sum(axis=0)
    words = 5 * figures < (~is_missing(body)).sum(axis=0)
    # Unnamed numbers to the left of the ids number the rows; to the right, they are values that lack a name.
    annotation = np.where(names == "", np.arange(grid.width) < id_column, named(names, ANNOTATION))
    others = np.arange(grid.width) != id_column
    values = others & ~words & ~annotation
    special.check_ids(body[:, id_column])
    special.check_names(names[values])
    clinical = names[named(names, rf"(demographic)?({CLINICAL})|sampletype")]
    if len(clinical) and max(gene_evidence(names[values]), gene_evidence(body[:, id_column])) < 2:
        raise NoTable(
            f"This looks like a sample table: it has {listed(clinical)} and no genes. Upload it as the sample table."
        )
    if not (values & used).any():
        raise NoTable(
            "No column holds expression values. Give each sample a column of numbers, under its name."
        )
    ignored = np.flatnonzero(others & used & ~values)
    return Layout(grid, header, names, rows, id_column, symbol_column, np.flatnonzero(values), ignored)


def _spread(rows: Array, most: int) -> Array:
    return rows[:: len(rows) // most + 1]


def _find_header(head: Array, numeric: Array, first_column: int) -> tuple[int | None, int]:
    """The row of names, if there is one, and the first row of values."""
    # The first column holds ids or row numbers, unless it is the only one with numbers.
    values = numeric & (np.arange(len(numeric)) != first_column) if numeric.sum() > 1 else numeric
    labels = head[:, ~values] if not values.all() else head[:, :1]
    numbers, filled = is_number(head[:, values]).sum(axis=1), (~is_missing(head[:, values])).sum(axis=1)
    full = 2 * (head[:, values] != "").sum(axis=1) > values.sum()
    label_names = named(labels.ravel(), f"{GENE_ID}|{SAMPLE_ID}").reshape(labels.shape)
    titled = (label_names & (labels != "")).any(axis=1) & full
    genes = surely_genes(labels.ravel()).reshape(labels.shape).any(axis=1)
    data = ~titled & (labels != "").any(axis=1) & (genes | ((numbers > 0) & (2 * numbers >= filled)))
    # A line such as "Genes, 500" above the names is no row of values.
    below = int(titled.argmax()) if titled.any() and not genes[: titled.argmax()].any() else 0
    data[:below] = False
    data &= full | (np.cumsum(full) > 0)
    start = int(data.argmax()) if data.any() else len(head)

    def likeness(row: int) -> tuple[bool, int, bool, int]:
        return bool(titled[row]), len(set(head[row, values]) - {""}), not head[row, 0].startswith("#"), row

    header = max(np.flatnonzero(full[:start]).tolist(), key=likeness, default=None)
    if header is not None:
        # Rows between the names and the values are left out only if they are words throughout.
        start = next((row for row in range(header + 1, start) if numbers[row] or not filled[row]), start)
    return header, start


def _find_ids(body: Array, names: Array) -> tuple[int, int | None]:
    """The column that best tells the rows apart, and a further column of symbols if there is one."""
    filled = ~is_missing(body)
    words = 2 * is_number(body).sum(axis=0) < filled.sum(axis=0)
    titled = named(names, f"{GENE_ID}|{SAMPLE_ID}|.*entrez.*")
    first = np.arange(len(names)) == filled.any(axis=0).argmax()
    whole = (matches(body, r"\d+") | ~filled).all(axis=0) & filled.any(axis=0)
    candidates = np.flatnonzero(words | (whole & titled & (first | (names != ""))))[:50].tolist()
    if not candidates:
        raise Refusal(
            f"No column holds gene ids: column {letter(int(first.argmax()))} holds numbers, like the rest. Add the ids or, if these are Entrez ids, name that column “gene”."
        )
    kinds = {column: id_type(body[filled[:, column], column]) for column in candidates}

    def merit(column: int) -> tuple[bool, bool, bool, float]:
        ids = body[filled[:, column], column]
        row_numbers = not words[column] and not names[column] and len(candidates) > 1
        genes = not row_numbers and gene_evidence(ids) > (not titled[column])
        return kinds[column] is IdType.ENSEMBL, genes, not row_numbers, round(len(set(ids)) / len(body), 1)

    best = max(candidates, key=merit)
    symbols = (column for column in candidates if column != best and kinds[column] is IdType.SYMBOL)
    return best, next(symbols, None)
