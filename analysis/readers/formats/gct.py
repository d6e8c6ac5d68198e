"""GCT 1.2 and 1.3, the format of GenePattern, GSEA, GTEx and Morpheus."""

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType, id_type
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.tables.grid import Grid
from exprism.analysis.readers.tables.names import row_numbers
from exprism.analysis.readers.tables.numbers import matches


def gct_layout(grid: Grid) -> Layout | None:
    starts = np.flatnonzero(matches(grid.head[:, 0], r"#1[.,][23]"))
    if not len(starts):
        return None
    sizes_row = int(starts[0]) + 1
    header, is_old = sizes_row + 1, grid.head[starts[0], 0].endswith("2")
    sizes = [cell for cell in grid.row(sizes_row) if cell] if header < grid.height else []
    if len(sizes) != (2 if is_old else 4) or not matches(np.array(sizes, object), r"\d{1,9}").all():
        raise Refusal("Row 2 of a GCT file must give the size of the table below it. Download it again.")
    # Version 1.2 always has one field for genes, and none for samples.
    genes, samples, gene_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    names = grid.row(header)
    rows = np.arange(min(header + 1 + sample_fields, grid.height), grid.height)
    columns = np.arange(1 + gene_fields, np.flatnonzero(names != "").max(initial=0) + 1)
    if (len(rows), len(columns)) != (genes, samples) or not genes * samples:
        raise Refusal(
            f"Row {grid.numbers[sizes_row]} promises {genes:,} genes and {samples:,} samples, but the table "
            f"has {len(rows):,} and {len(columns):,}. If the file was cut short, download it again. If you "
            "edited it, correct that row."
        )
    fields = np.arange(1, 1 + gene_fields)
    # GTEx numbers its rows, and has the genes in the next column.
    kinds = {column: id_type(grid.column(column, rows)) for column in fields.tolist()}
    numbered = row_numbers(grid.column(0, rows), len(rows))
    ids = next((c for c, kind in kinds.items() if kind is not IdType.UNKNOWN), 0) if numbered else 0
    symbols = (c for c, kind in kinds.items() if kind is IdType.SYMBOL and c != ids)
    variables = {row[0]: row for row in grid.text(np.arange(header + 1, rows[0]))}
    ignored = fields[fields != ids]
    return Layout(grid, header, names, rows, columns, ids, next(symbols, None), ignored, variables=variables)
