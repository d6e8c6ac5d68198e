"""Reading the values of one expression table, with genes in rows whichever way the file has them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.files import stem
from exprism.analysis.readers.grid import letter
from exprism.analysis.readers.layout import Layout
from exprism.analysis.readers.matrix import Matrix
from exprism.analysis.readers.names import CLINICAL, DATE, GENE_ID, LENGTH, gene_evidence, named, row_numbers
from exprism.analysis.readers.numbers import decimal_mark, is_missing, matches, parse
from exprism.analysis.readers.receipt import Log
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

_TOTAL = r"((grand|column|col)[ _.]?)?(totals?|sums?|mean|average|median)"
_NO_GENE = (
    rf"{_TOTAL}([ _.:(].*)?|lib(rary)?[ _.]?size|{CLINICAL}|N_(unmapped|multimapping|noFeature|ambiguous)|"
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)
_NO_NAME = r"(raw|read|expected|norm|normali[sz]ed|log2?)*(counts?|reads|tpm|[fr]pkm|cpm|value|expression|x)"


def read_matrix(layout: Layout, file: str, alone: bool, log: Log) -> Matrix:
    grid, ids = layout.grid, layout.cells(layout.id_column)
    skipped = np.delete(
        grid.numbers, layout.rows if layout.header is None else np.r_[layout.rows, layout.header]
    )
    log.note_names("Ignored {} of titles, comments or descriptions", "row", [f"row {n}" for n in skipped])
    transposed = layout.header is not None and _is_transposed(ids, layout, log)

    # Totals and the like go before their cells, which may hold anything, are read.
    rows = matches(ids, _TOTAL if transposed else _NO_GENE)
    columns = matches(layout.names[layout.columns], _NO_GENE) & transposed
    others = [*ids[rows], *layout.names[layout.columns[columns]]]
    log.note_names("Set aside {} of totals or other figures that belong to no gene", "line", others)
    layout, ids = replace(layout, rows=layout.rows[~rows], columns=layout.columns[~columns]), ids[~rows]
    values = _values(layout, ids, log)
    used = (layout.names[layout.columns] != "") | ~np.isnan(values).all(axis=0)
    values, columns = values if used.all() else values[:, used], layout.columns[used]
    names = layout.names[columns]

    if transposed:
        log.note("The table was transposed: its samples are in rows.")
        used = (ids != "") | ~np.isnan(values).all(axis=1)
        samples = _samples(ids[used], (grid.address(row, layout.id_column) for row in layout.rows[used]))
        values, ids = values[used].T, names
    elif len(names) == 1 and (not names[0] or (not alone and named(names, f"{_NO_NAME}|sample")[0])):
        log.note("The values have no sample name, so the sample is named after the file.")
        samples = [stem(file)]
    elif layout.header is None:
        raise Refusal(
            f"Row {grid.numbers[layout.rows[0]]} holds values, and no row above it names the samples. "
            "Add a header or, if that row is the header, call its first column “gene”."
        )
    else:
        samples = _samples(names, (grid.address(layout.header, column) for column in columns))

    _check_not_numbered(ids)
    nameless = is_missing(ids)
    noun, places = (
        ("column", map(letter, columns[nameless]))
        if transposed
        else ("row", grid.numbers[layout.rows[nameless]])
    )
    log.note_names("Set aside {} with no gene id", noun, [f"{noun} {place}" for place in places])
    genes = pd.DataFrame({"gene": ids, **_annotation(layout, transposed, log)})
    wording = " ".join([file, grid.sheet, layout.names[layout.id_column], *samples[:20]])
    return Matrix(values, genes, samples, file, wording).keep_genes(~nameless)


def _is_transposed(ids: Array, layout: Layout, log: Log) -> bool:
    """Names are evidence, and so is the heading of the first column. Shape is none."""
    names, corner = layout.names[layout.columns], layout.names[[layout.id_column]]
    down, across = gene_evidence(ids), gene_evidence(names)
    if max(down, across) == 2 and down != across:
        return across == 2
    says_gene = named(corner, GENE_ID)[0] and not named(corner, "id|name")[0]
    says_sample = named(corner, "(sample|patient).*")[0]
    if says_gene or (down > across and not says_sample):
        return False
    if not across and not says_sample:
        _check_not_numbered(ids)
    options = {"rows": f"the rows: {listed(ids, 3)}", "columns": f"the columns: {listed(names, 3)}"}
    likeliest = "columns" if across > down and len(names) > len(ids) else "rows"
    return log.ask("orientation", "Which are the genes?", options, likeliest) == "columns"


def _check_not_numbered(ids: Array) -> None:
    if row_numbers(ids, len(ids)):
        raise Refusal(
            f"The genes are numbered ({listed(ids, 3)}), not named. Save the table with its gene ids."
        )


def _annotation(layout: Layout, transposed: bool, log: Log) -> dict[str, Array]:
    titles = [layout.names[column] or f"column {letter(column)}" for column in layout.ignored]
    log.note_names("Took {} as annotation, not expression", "column", titles)
    kept = {}
    if not transposed and layout.symbol_column is not None:
        kept["label"] = layout.cells(layout.symbol_column)
    if not transposed and len(columns := layout.ignored[named(titles, LENGTH)]):
        log.note(f"Kept the column {layout.names[columns[0]]} as the lengths of the genes.")
        lengths = _numbers(layout, columns[:1], "length_decimal", log)[:, 0]
        kept["length"] = np.where(np.isfinite(lengths) & (lengths > 0), lengths, np.nan)
    return kept


def _numbers(layout: Layout, columns: Array, key: str, log: Log) -> Array:
    mark = decimal_mark(layout.grid.blocks(layout.rows, columns), key, log)
    if mark == "comma":
        log.note("Numbers were read as 1.234,5: a comma marks decimals, and a point thousands.")
    values, done = np.empty(len(layout.rows) * len(columns)), 0
    for block in layout.grid.blocks(layout.rows, columns):
        values[done : done + len(block)] = parse(block, mark)
        done += len(block)
    return values.reshape(len(layout.rows), len(columns))


def _values(layout: Layout, ids: Array, log: Log) -> Array:
    grid, rows, columns = layout.grid, layout.rows, layout.columns
    values = _numbers(layout, columns, "decimal", log)
    filled: Array = ~np.isnan(values)
    if not filled.any():
        raise Refusal("The table has no values. Export it again.")

    # With a cell too few or too many, the values after it would go to the wrong samples.
    width, lengths = grid.lengths[rows[0] if layout.header is None else layout.header], grid.lengths[rows]
    last = columns[(columns < width) & filled.any(axis=0)].max(initial=0)
    ragged = (lengths <= last) & filled.any(axis=1)
    ragged[lengths > width] = (grid.text(rows[lengths > width], np.arange(width, grid.width)) != "").any(
        axis=1
    )
    if ragged.any():
        i = ragged.argmax()
        raise Refusal(
            f"Row {grid.numbers[rows[i]]} ({ids[i]}) has {lengths[i]} cells, but the first row has {width}. "
            "Correct one of them or, if the file was cut short, download it again."
        )

    if (bad := np.isinf(values)).any():
        i, j = np.unravel_index(bad.argmax(), bad.shape)
        cell, column = grid.text(rows[[i]], columns[[j]]), letter(columns[j])
        where = (
            f"Cell {grid.address(rows[i], columns[j])} ({ids[i]}, {layout.names[columns[j]] or 'unnamed'})"
        )
        if matches(cell, DATE).any():
            raise Refusal(f"{where} is a date, {cell[0, 0]}. Format column {column} as Number, and check it.")
        raise Refusal(
            f"{where} holds “{cell[0, 0][:40]}”, which is not a number like the others. Correct it, or "
            f"leave it blank if it is missing. If column {column} holds no expression values, delete it."
        )
    return values


def _samples(names: Array, addresses: Iterable[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name, address in zip(names, addresses, strict=True):
        if not name:
            raise Refusal(
                f"Cell {address} is blank, so a sample has values but no name. "
                "Name it or, if all the names have slipped by one cell, move them back."
            )
        if name in seen:
            raise Refusal(f"Cells {seen[name]} and {address} both name the sample “{name}”. Rename one.")
        seen[name] = address
    return list(seen)
