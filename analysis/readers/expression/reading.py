"""Reading one expression table, with genes in rows whichever way the file has them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.expression.matrix import Features, Matrix, kept
from exprism.analysis.readers.expression.values import read_numbers, read_values
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.files import stem
from exprism.analysis.readers.tables.grid import letter
from exprism.analysis.readers.tables.names import (
    CERTAIN,
    CLINICAL,
    GENE_ID,
    LENGTH,
    PROBE,
    TRANSCRIPT,
    are_genes,
    are_replicates,
    gene_evidence,
    mostly,
    named,
    row_numbers,
)
from exprism.analysis.readers.tables.numbers import is_missing, matches
from exprism.analysis.util.wording import listed

_TOTAL = r"((grand|column|col)[ _.]?)?(totals?|sums?|mean|average|median)"
_NO_GENE = (
    rf"{_TOTAL}([ _.:(].*)?|lib(rary)?[ _.]?size|_?({CLINICAL})|"
    r"N_(unmapped|multimapping|noFeature|ambiguous)|"
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)
_NO_NAME = r"(raw|read|expected|norm|normali[sz]ed|log2?)*(counts?|reads|tpm|[fr]pkm|cpm|value|expression|x)"


def note_skipped_rows(layout: Layout, log: Log) -> None:
    table = layout.rows if layout.header is None else np.r_[layout.rows, layout.header]
    skipped = [f"row {number}" for number in np.delete(layout.grid.numbers, table)]
    log.note_names("Ignored {} of titles, comments or descriptions", "row", skipped)


def read_matrix(layout: Layout, file: str, alone: bool, log: Log) -> Matrix:
    """`alone` says that the upload has no other file."""
    ids = layout.cells(layout.id_column)
    if layout.format or layout.header is None:
        log.settle("orientation", "rows")
        transposed = False
    else:
        transposed = _is_transposed(ids, layout, alone, log)
    # Totals and the like go before their cells, which may hold anything, are read.
    rows = matches(ids, _TOTAL if transposed else _NO_GENE)
    log.note_names("Set aside {} of totals or other figures that belong to no gene", "line", ids[rows])
    layout, ids = replace(layout, rows=layout.rows[~rows]), ids[~rows]
    matrix = _from_columns(layout, ids, log) if transposed else _from_rows(layout, ids, file, alone, log)
    headings = [layout.names[layout.id_column], *matrix.samples[:20]]
    headings += [] if transposed else layout.names[layout.columns[:1]].tolist()
    return replace(
        matrix,
        file=file,
        description=" ".join([file, layout.grid.sheet, layout.description, *headings]),
        format=layout.format,
        units=layout.units,
        features=_features(layout, matrix.ids, file, transposed),
    )


def _from_rows(layout: Layout, ids: Array, file: str, alone: bool, log: Log) -> Matrix:
    grid, values = layout.grid, read_values(layout, ids, False, log)
    used = (layout.names[layout.columns] != "") | ~np.isnan(values).all(axis=0)
    values, columns = values if used.all() else kept(values, columns=used), layout.columns[used]
    names = layout.names[columns]
    after_file = len(names) == 1 and bool(
        not names[0] or layout.measures or (not alone and named(names, f"{_NO_NAME}|sample")[0])
    )
    if after_file:
        log.note("The sample is named after the file.")
        samples = [stem(file)]
    elif layout.header is None:
        raise Refusal(
            f"Row {grid.numbers[layout.rows[0]]} holds values, and no row above it names the samples. "
            "Add a header or, if that row is the header, call its first column “gene”."
        )
    else:
        samples = _samples(names, (grid.address(layout.header, column) for column in columns))
    if layout.features is not Features.PROBES:  # An array may well number its probes.
        _check_not_numbered(ids)
    if layout.symbol_column is not None and (blank := is_missing(ids)).any():
        ids = np.where(blank, layout.cells(layout.symbol_column), ids)
        log.note_names("Took the symbol for the id of {} with none", "row", ids[blank & ~is_missing(ids)])
    nameless = is_missing(ids)
    log.note_names(
        "Set aside {} with no gene id", "row", [f"row {n}" for n in grid.numbers[layout.rows[nameless]]]
    )
    genes = pd.DataFrame({"gene": ids, **_annotation(layout, log)})
    variables = pd.DataFrame({name: cells[columns] for name, cells in layout.variables.items()}, samples)
    return Matrix(values, genes, samples, variables, named_after_file=after_file).keep_genes(~nameless)


def _from_columns(layout: Layout, ids: Array, log: Log) -> Matrix:
    """The columns that are no genes describe the samples."""
    log.note("The table was transposed: its samples are in rows.")
    grid, other = layout.grid, matches(layout.names[layout.columns], _NO_GENE)
    describing = [c for c in sorted({*layout.ignored, *layout.columns[other]}) if layout.names[c]]
    log.note_names("Took {} as sample variables, not genes", "column", layout.names[describing])
    layout = replace(layout, columns=layout.columns[~other])
    values, names = read_values(layout, ids, True, log).T, layout.names[layout.columns]
    empty = np.isnan(values)
    used, nameless = (ids != "") | ~empty.all(axis=0), is_missing(names)
    samples = _samples(ids[used], (grid.address(row, layout.id_column) for row in layout.rows[used]))
    _check_not_numbered(names)
    lost = [f"column {letter(column)}" for column in layout.columns[nameless & ~empty.all(axis=1)]]
    log.note_names("Set aside {} with no gene id", "column", lost)
    cells = grid.text(layout.rows[used], np.array(describing, int))
    variables = pd.DataFrame(dict(zip(layout.names[describing], cells.T, strict=True)), samples)
    values = values if used.all() else kept(values, columns=used)
    return Matrix(values, pd.DataFrame({"gene": names}), samples, variables).keep_genes(~nameless)


def _features(layout: Layout, ids: Array, file: str, transposed: bool) -> Features:
    """The ids say what the rows measure or, failing them, the format."""
    from_array = layout.features is Features.PROBES
    if mostly(ids, TRANSCRIPT):
        return Features.PROBES if from_array else Features.TRANSCRIPTS
    if mostly(ids, PROBE):
        return Features.PROBES
    if from_array:
        return Features.PROBES_BY_GENE if are_genes(ids) else Features.PROBES
    if layout.features is Features.TRANSCRIPTS:
        return Features.GENES if are_genes(ids) or "genes" in file.lower() else Features.TRANSCRIPTS
    if transposed or not len(ids):
        return Features.GENES
    # The rows are keyed by their genes, and another column says what they are.
    others = np.delete(np.arange(min(layout.grid.width, 50)), layout.columns[layout.columns < 50])
    cells = layout.grid.text(layout.rows[:200], others).T
    if pd.Index(ids).has_duplicates:
        if any(mostly(column, PROBE) for column in cells):
            return Features.PROBES_BY_GENE
        titled = matches(layout.names[others], "tx|transcript.?id").any()
        if titled or any(mostly(c, r"ENS[A-Z]*T[\d.]+") and len(set(c)) == len(c) for c in cells):
            return Features.GENES if "transcript_id(s)" in layout.names else Features.TRANSCRIPTS_BY_GENE
    return Features.GENES


def _is_transposed(ids: Array, layout: Layout, alone: bool, log: Log) -> bool:
    """Names are evidence, and so is the heading of the first column. Shape is none."""
    names, corner = layout.names[layout.columns], layout.names[[layout.id_column]]
    down, across = gene_evidence(ids), gene_evidence(names[~matches(names, _NO_GENE)])
    says_gene = named(corner, GENE_ID)[0] and not named(corner, "id|name")[0]
    says_sample = named(corner, "(sample|patient).*")[0]
    if CERTAIN in (down, across) and down != across:
        transposed, sure = across == CERTAIN, True
    elif says_gene or ((down > across or are_replicates(names, ids)) and not says_sample):
        transposed, sure = False, True
    else:
        if not across and not says_sample:
            _check_not_numbered(ids)
        transposed, sure = across > down and len(names) > len(ids), False
    if sure and not alone and "orientation" not in log.answers:
        return transposed
    options = {"rows": f"the rows: {listed(ids, 3)}", "columns": f"the columns: {listed(names, 3)}"}
    likeliest = "columns" if transposed else "rows"
    return log.ask("orientation", "Which are the genes?", options, likeliest, sure) == "columns"


def _check_not_numbered(ids: Array) -> None:
    if row_numbers(ids, len(ids)):
        raise Refusal(
            f"The genes are numbered ({listed(ids, 3)}), not named. Save the table with its gene ids."
        )


def _annotation(layout: Layout, log: Log) -> dict[str, Array]:
    titles = [layout.names[column] or f"column {letter(column)}" for column in layout.ignored]
    log.note_names("Took {} as annotation, not expression", "column", titles)
    found = {}
    if layout.symbol_column is not None:
        labels = layout.cells(layout.symbol_column)
        found["label"] = np.where(is_missing(labels), "", labels)
    if len(columns := layout.ignored[named(titles, LENGTH)]):
        log.note(f"Kept the column {layout.names[columns[0]]} as the lengths of the genes.")
        lengths = read_numbers(layout, columns[:1], "length_decimal", log)[:, 0].astype(float)
        found["length"] = np.where(np.isfinite(lengths) & (lengths > 0), lengths, np.nan)
    return found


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
