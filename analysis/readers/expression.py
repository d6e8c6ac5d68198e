"""Reading the values of one expression table, and joining several side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import plain_id
from exprism.analysis.readers import special
from exprism.analysis.readers.files import stem
from exprism.analysis.readers.grid import check_size, letter
from exprism.analysis.readers.layout import DATE, Layout
from exprism.analysis.readers.names import (
    CLINICAL,
    GENE_ID,
    LENGTH,
    SAMPLE_ID,
    counts_up,
    gene_evidence,
    named,
)
from exprism.analysis.readers.numbers import decimal_mark, is_missing, matches, parse
from exprism.analysis.readers.receipt import Log
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

_SUMMARY = (
    r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned|"
    r"alignment_not_unique|((grand|column|col)[ _.]?)?(totals?|sums?|mean|average|median)([ _.:(].*)?|"
    rf"lib(rary)?[ _.]?size|{CLINICAL}"
)
_MEASURE = r"(raw|read|expected|est|norm|normali[sz]ed|log2?)*(counts?|reads|tpm|[fr]pkm|cpm|values?|expr|expression|x|v2)"


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Array
    """Genes x samples."""
    genes: pd.DataFrame
    """`gene`, and where the file has them `label` (its symbols) and `length`."""
    samples: list[str]
    file: str
    wording: str
    """The file's name and headings, which may say what its units are."""

    def keep_genes(self, keep: Array) -> Self:
        return (
            self
            if keep.all()
            else replace(self, values=self.values[keep], genes=self.genes[keep].reset_index(drop=True))
        )


def read_matrix(layout: Layout, file: str, alone: bool, log: Log) -> Matrix:
    grid, corner = layout.grid, layout.names[layout.id_column]
    above = [row for row in range(layout.rows[0]) if row != layout.header]
    comments = np.setdiff1d(np.arange(layout.rows[0], grid.height), layout.rows, assume_unique=True).tolist()
    log.note_names(
        "Ignored {} of titles, comments or descriptions",
        "row",
        [f"row {n}" for n in grid.numbers[above + comments]],
    )
    ids, names = layout.cells(layout.id_column), layout.names[layout.columns]
    transposed = layout.header is not None and _is_transposed(ids, names, corner, log)

    # Totals and the like are dropped before their cells, which may hold anything, are read.
    summary = matches(ids, _SUMMARY if not transposed else r"total|sum|mean|average")
    log.note_names("Set aside {} of totals or other figures that belong to no gene", "row", ids[summary])
    layout, ids = replace(layout, rows=layout.rows[~summary]), ids[~summary]
    values = _values(layout, ids, log)
    used = (names != "") | ~np.isnan(values).all(axis=0)
    values, names, columns = values if used.all() else values[:, used], names[used], layout.columns[used]

    genes = pd.DataFrame({"gene": names if transposed else ids})
    ignored = layout.ignored.tolist()
    for column in layout.ignored[named(layout.names[layout.ignored], LENGTH)][: not transposed]:
        lengths = _numbers(layout, np.array([column]), "length_decimal", log)[:, 0]
        genes["length"] = np.where(np.isfinite(lengths) & (lengths > 0), lengths, np.nan)
        log.note(f"Kept the column {layout.names[column]} as the genes' lengths, not as a sample.")
        ignored.remove(column)
    if layout.symbol_column is not None and not transposed:
        genes["label"] = layout.cells(layout.symbol_column)
    log.note_names(
        "Set aside {} of annotation", "column", [layout.names[c] or f"column {letter(c)}" for c in ignored]
    )

    if transposed:
        log.note("The table was transposed: its samples are in rows.")
        used = (ids != "") | ~np.isnan(values).all(axis=1)
        values, samples = values[used].T, ids[used]
        _check_samples(samples, [grid.address(row, layout.id_column) for row in layout.rows[used]])
    elif len(names) == 1 and (not names[0] or (not alone and named(names, _MEASURE)[0])):
        samples = np.array([stem(file)], object)
        log.note("The values have no sample name, so the sample is named after the file.")
    elif layout.header is None:
        raise Refusal(
            f"Row {grid.numbers[layout.rows[0]]} holds values, and no row above it names the samples. Add a header; if that row is one, call its first column “gene”."
        )
    else:
        samples = names
        _check_samples(samples, [grid.address(layout.header, column) for column in columns])

    ids = genes["gene"].to_numpy()
    special.check_ids(ids)
    if counts_up(ids):
        raise Refusal(
            "The genes are numbered 1, 2, 3 and so on, not named. Save the table with its gene ids."
        )
    nameless, other = is_missing(ids), matches(ids, _SUMMARY) if transposed else np.zeros(len(ids), bool)
    places = (
        [f"column {letter(c)}" for c in columns[nameless]]
        if transposed
        else [f"row {n}" for n in grid.numbers[layout.rows[nameless]]]
    )
    log.note_names("Set aside {} with no id", "gene", places)
    log.note_names("Set aside {} of figures that belong to no gene", "column", ids[other])
    wording = " ".join([file, grid.sheet, corner, *([] if transposed else names[:20])])
    return Matrix(values, genes, samples.tolist(), file, wording).keep_genes(~nameless & ~other)


def _is_transposed(ids: Array, names: Array, corner: str, log: Log) -> bool:
    """Only names are evidence, shape is none. The corner cell breaks a tie."""
    down, across = gene_evidence(ids), gene_evidence(names)
    says_gene, says_sample = named([corner], GENE_ID)[0], named([corner], SAMPLE_ID)[0]
    if down != across and max(down, across) == 2:
        return across == 2
    if (down > across and (says_gene or not says_sample)) or (
        says_gene and not says_sample and across <= down
    ):
        return False
    options = {"rows": f"the rows: {listed(ids, 3)}", "columns": f"the columns: {listed(names, 3)}"}
    likeliest = "columns" if across > down and len(names) > len(ids) else "rows"
    return log.ask("orientation", "Which are the genes?", options, likeliest) == "columns"


def _numbers(layout: Layout, columns: Array, key: str, log: Log) -> Array:
    mark = decimal_mark(layout.grid.blocks(layout.rows, columns), key, log)
    if mark == "comma":
        log.note("A comma was read as the decimal mark, and a point as marking thousands.")
    values, done = np.empty(len(layout.rows) * len(columns)), 0
    for block in layout.grid.blocks(layout.rows, columns):
        values[done : done + len(block)] = parse(block, mark)
        done += len(block)
    return values.reshape(len(layout.rows), len(columns))


def _values(layout: Layout, ids: Array, log: Log) -> Array:
    grid, columns = layout.grid, layout.columns
    values = _numbers(layout, columns, "decimal", log)
    lengths, empty = grid.lengths[layout.rows], np.isnan(values)
    if empty.all():
        raise Refusal("The table has no values. Export it again.")
    # With a cell too few or too many, the values after it would go to the wrong samples.
    usual = np.bincount(lengths).argmax() if layout.header is None else grid.lengths[layout.header]
    last = columns[columns < usual][~empty.all(axis=0)[columns < usual]].max(initial=0)
    ragged = ((lengths <= last) & ~empty.all(axis=1)) | ~empty[:, columns >= usual].all(axis=1)
    for i in np.flatnonzero(ragged)[:1]:
        raise Refusal(
            f"Row {grid.numbers[layout.rows[i]]} ({ids[i]}) has {lengths[i]} cells where the table has {usual} columns. Correct the row or, if the file was cut short, download it again."
        )
    for i in np.flatnonzero(np.isinf(values).any(axis=1))[:1]:
        row, column = layout.rows[i], columns[np.isinf(values[i]).argmax()]
        cell = grid.text(np.array([row]), np.array([column]))
        where = (
            f"Cell {grid.address(row, column)} ({', '.join(filter(None, [ids[i], layout.names[column]]))})"
        )
        if matches(cell, DATE).any():
            raise Refusal(
                f"{where} is a date or time, {cell[0, 0]}. Format column {letter(column)} as Number, and check its values."
            )
        raise Refusal(
            f"{where} holds “{cell[0, 0][:40]}”, which is not a number like the others. Correct it, or leave it blank if it is missing. If column {letter(column)} is no sample, delete it."
        )
    return values


def _check_samples(samples: Array, addresses: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name, address in zip(samples, addresses, strict=True):
        if not name:
            raise Refusal(
                f"Cell {address} is blank, so a sample has values but no name. Name it or, if the names have slipped by one cell, move them back."
            )
        if name in seen:
            raise Refusal(
                f"Cells {seen[name]} and {address} both name the sample “{name}”. Give each sample a name of its own."
            )
        seen[name] = address


def side_by_side(matrices: Sequence[Matrix]) -> Matrix:
    """One matrix of all the samples, with the genes in the first file's order."""
    first = matrices[0]
    if len(matrices) == 1:
        return first
    file_of: dict[str, str] = {}
    for matrix in matrices:
        for name in matrix.samples:
            if name in file_of:
                raise Refusal(
                    f"{matrix.file}: The sample “{name}” is also in {file_of[name]}. Rename one, or leave a file out."
                )
            file_of[name] = matrix.file
    check_size(len(first.genes), len(file_of))
    values = np.hstack([_in_order(matrix, first) for matrix in matrices])
    genes = first.genes
    return Matrix(values, genes, list(file_of), first.file, " ".join(matrix.wording for matrix in matrices))


def _in_order(matrix: Matrix, first: Matrix) -> Array:
    if matrix.genes["gene"].equals(first.genes["gene"]):
        return matrix.values
    ours, theirs = (
        pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount()])
        for ids in (m.genes["gene"].map(plain_id) for m in (matrix, first))
    )
    lacking = first.genes["gene"][~theirs.isin(ours) & ~np.isnan(first.values).all(axis=1)]
    extra = matrix.genes["gene"][~ours.isin(theirs) & ~np.isnan(matrix.values).all(axis=1)]
    if len(lacking) or len(extra):
        differences = [
            f"{verb} {listed(ids, 3)}" for verb, ids in (("lacks", lacking), ("adds", extra)) if len(ids)
        ]
        raise Refusal(
            f"{matrix.file}: Its genes differ from those of {first.file}: it {' and '.join(differences)}. Upload together only files that were made in the same way."
        )
    rows = ours.get_indexer(theirs)
    return np.where(rows[:, None] >= 0, matrix.values[rows], np.nan)
