"""Another tool's table of aberrant genes: a row for each call, as OUTRIDER and DROP write it."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.files import Source, choose_sheet, open_sheets
from exprism.analysis.readers.tables.grid import Grid, NoTable
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import is_missing, matches

MOST_CALLS = 20_000
MOST_BYTES = 20 * 2**20
_SAMPLE = ("sample(id|name)?", "(rna|patient)(id)?")
_GENE = ("(ensembl)?geneid", "gene", "(hgnc|gene)?symbol|genename")
_YES, _NO = "(?i)true|t|yes|1", "(?i)false|f|no|0"


def read_calls(source: Source) -> list[tuple[str, str]]:
    """Each call's sample and gene. With a column `aberrant`, only the rows that it marks are calls."""
    with (log := Log({})).about(source.name):
        if source.path.stat().st_size > MOST_BYTES:
            raise Refusal(f"The file is over the limit of {MOST_BYTES // 2**20} MB. Keep only its calls.")
        calls = choose_sheet(open_sheets(source)[0], _calls_in, "sheet", "the calls", log)
        if log.questions:
            raise Refusal("Several sheets hold calls. Save the one that you mean as a file of its own.")
        return calls


def _column(header: Array, patterns: tuple[str, ...]) -> int | None:
    return next((int(column) for each in patterns for column in np.flatnonzero(named(header, each))), None)


def _calls_in(grid: Grid) -> list[tuple[str, str]]:
    for top, header in enumerate(grid.head):
        sample, gene = _column(header, _SAMPLE), _column(header, _GENE)
        if sample is not None and gene is not None:
            rows = grid.rows_from(top + 1)
            break
    else:
        raise NoTable("It needs a column of samples and one of genes, headed sampleID and geneID, say.")
    if (marks := _column(header, ("aberrant",))) is not None:
        cells = grid.column(marks, rows)
        called = matches(cells, _YES)
        if (unclear := ~(called | matches(cells, _NO) | is_missing(cells))).any():
            raise Refusal(f"Cell {grid.address(rows[unclear.argmax()], marks)} should be TRUE or FALSE.")
        rows = rows[called]
    if not 0 < len(rows) <= MOST_CALLS:
        raise Refusal(f"It has {len(rows):,} calls. A table may have from 1 to {MOST_CALLS:,}.")
    pairs = grid.text(rows, np.array([sample, gene]))
    if len(blank := np.argwhere(pairs == "")):
        row, side = blank[0]
        raise Refusal(f"Cell {grid.address(rows[row], (sample, gene)[side])} is blank. Fill it in.")
    return list(dict.fromkeys((name, called_gene) for name, called_gene in pairs))
