"""Bringing a matrix to one row a gene, from dates, transcripts, probes and repeats."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType, id_type, is_control, plain_id
from exprism.analysis.readers.expression.annotations import Annotation, find_annotation
from exprism.analysis.readers.expression.matrix import Features, Matrix, row_blocks
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.files import SideTable
from exprism.analysis.readers.tables.names import mostly
from exprism.analysis.readers.tables.numbers import matches
from exprism.analysis.util.wording import counted, listed

_MONTHS = {"mar": 3, "mrz": 3, "mär": 3, "sep": 9, "dec": 12, "dez": 12}
_MONTH = f"({'|'.join(_MONTHS)})"
_DATE = rf"\d{{4}}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{{2,4}}|\d\d?[-. ]+{_MONTH}t?|{_MONTH}[-. ]\d\d?"
_MOST_LOST = 0.25
_GENE_OF_DATE = {
    # 1 and 2 March are left out: they may have been MARC1 and MARC2 or MARCH1 and MARCH2.
    **{(3, day): f"MARCHF{day}" for day in range(3, 12)},
    **{(9, day): f"SEPTIN{day}" for day in range(1, 15)},
    (9, 13): "SEPTIN7P2",
    (9, 15): "SELENOF",
    (12, 1): "DELEC1",
}


def restore_dates(matrix: Matrix, log: Log) -> Matrix:
    dated = matches(matrix.ids, _DATE)
    # Pasted as a value, a date leaves the number of its day.
    numbered = np.flatnonzero(matches(matrix.ids, r"(3[7-9]|4\d)\d{3}"))
    if len(numbered) and id_type(matrix.ids) is IdType.SYMBOL:
        dated[numbered] = [bool(_gene_of(number)) for number in matrix.ids[numbered]]
    if not dated.any():
        return matrix
    ids, dates = matrix.ids.copy(), matrix.ids[dated]
    ids[dated] = [_gene_of(text) for text in dates]
    restored = [f"{text} to {gene}" for text, gene in zip(dates, ids[dated], strict=True) if gene]
    log.note_names("Restored {} that a spreadsheet had turned into dates", "gene", restored)
    log.note_names(
        "Set aside {} named by a date that stands for no certain gene", "row", matrix.ids[ids == ""]
    )
    return replace(matrix, genes=matrix.genes.assign(gene=ids)).keep_genes(ids != "")


def _gene_of(text: str) -> str:
    text = str(date(1899, 12, 30) + timedelta(int(text))) if text.isdigit() else text
    numbers = [int(part) for part in re.findall(r"\d+", text)]
    if month := re.search(_MONTH, text.casefold()):
        return _GENE_OF_DATE.get((_MONTHS[month[0]], numbers[0]), "")
    # Some locales read SEPT7 as September 2007, so the first of a month in such a year is in doubt.
    if numbers[0] > 1900 and not (numbers[2] == 1 and 2001 < numbers[0] <= 2015):
        return _GENE_OF_DATE.get((numbers[1], numbers[2]), "")
    return ""


def without_controls(matrix: Matrix, log: Log) -> Matrix:
    if (controls := is_control(matrix.ids)).all() or not controls.any():
        return matrix
    options = {"drop": "Set them aside", "keep": "Keep them in the table, though in no analysis"}
    answer = log.ask("controls", "The table has spike-ins or control probes.", options, "drop", sure=True)
    if answer == "keep":
        return matrix
    log.note_names("Set aside {} of spike-ins or control probes", "row", matrix.ids[controls], 3)
    return matrix.keep_genes(~controls)


def name_by_gene(
    matrix: Matrix, side_tables: Sequence[SideTable], log: Log
) -> tuple[Matrix, SideTable | None]:
    """Give each transcript or probe the id of its gene. Also gives the side table that did so."""
    if matrix.features is Features.TRANSCRIPTS and mostly(matrix.ids, r"[^|]+\|ENS[A-Z]*G\d{11}.*"):
        # GENCODE: transcript|gene|Havana gene|Havana transcript|transcript name|symbol|...
        fields = [[*name.split("|"), *[""] * 5] for name in matrix.ids]
        genes = pd.DataFrame({"gene": [f[1] for f in fields], "label": [f[5] for f in fields]})
        return _renamed(matrix, genes, "their names", log), None
    if matrix.features in (Features.TRANSCRIPTS, Features.PROBES):
        for table in side_tables:
            for annotation in filter(None, (find_annotation(grid, matrix.ids) for grid in table.grids)):
                if (found := _genes_in(annotation, matrix.features)) is not None:
                    return _renamed(matrix, found, table.name, log), table
    if matrix.features is Features.TRANSCRIPTS:
        tried = "".join(f" {t.name} has too few of them: it has {t.examples}." for t in side_tables[:2])
        raise Refusal(
            f"{matrix.file}: Its ids, such as {listed(matrix.ids[:3])}, are of transcripts, not "
            f"genes.{tried} Add a transcript-to-gene table, with a column of these ids and a column of "
            "their genes, or upload gene-level output."
        )
    return matrix, None


def _genes_in(annotation: Annotation, features: Features) -> pd.DataFrame | None:
    symbols = annotation.symbol_column()
    column = annotation.gene_column() if features is Features.TRANSCRIPTS else symbols
    if column is None:
        return None
    genes = pd.DataFrame({"gene": annotation.genes(column)})
    return genes if symbols is None or symbols == column else genes.assign(label=annotation.genes(symbols))


def _renamed(matrix: Matrix, genes: pd.DataFrame, origin: str, log: Log) -> Matrix:
    known = genes["gene"].to_numpy() != ""
    noun, lost = "probe" if matrix.features is Features.PROBES else "transcript", ""
    if matrix.features is Features.TRANSCRIPTS:
        sums = np.concatenate([np.nansum(block, axis=1, dtype=float) for block in row_blocks(matrix.values)])
        share = sums[~known].sum() / max(sums.sum(), 1e-9)
        if share > _MOST_LOST:
            raise Refusal(
                f"{matrix.file}: By {origin}, {share:.0%} of the expression is in transcripts with no gene, "
                f"such as {listed(matrix.ids[~known][:3])}. Use the table of the annotation that was "
                "quantified."
            )
        lost = f", and {share:.1%} of the expression"
    if not known.any():
        raise Refusal(f"{origin}: It gives no gene to any {noun}, such as {listed(matrix.ids[:3])}.")
    log.note(f"Took the genes of {counted(int(known.sum()), noun)} from {origin}.")
    log.note_names(f"Set aside {{}} with no gene or several{lost}", noun, matrix.ids[~known])
    by_gene = Features.PROBES_BY_GENE if matrix.features is Features.PROBES else Features.TRANSCRIPTS_BY_GENE
    return replace(matrix, genes=genes, features=by_gene).keep_genes(known)


def merge_repeats(matrix: Matrix, units: Units, log: Log) -> Matrix:
    """One row a gene. Versions and _PAR_Y twins of an Ensembl id are one gene; `dl` and `Dl` are two."""
    ids, values = matrix.ids, matrix.values
    transcripts = matrix.features is Features.TRANSCRIPTS_BY_GENE
    stems = pd.Index([name.partition(".")[0].upper().removesuffix("_PAR_Y") for name in ids], dtype=object)
    rows_of: dict[str, list[int]] = {}
    for row in np.flatnonzero(stems.duplicated(keep=False)).tolist():
        plain = plain_id(ids[row])
        rows_of.setdefault(plain if re.match(r"ENS[A-Z]*G\d", plain) else ids[row], []).append(row)
    repeated = {gene: rows for gene, rows in rows_of.items() if len(rows) > 1}
    if transcripts and repeated and units.logged:
        raise Refusal(
            f"{matrix.file}: The values seem to be logs, which cannot be added up from transcripts to genes. "
            "Upload the counts or TPM as they were before the log."
        )

    keep = np.ones(len(ids), bool)
    additive = transcripts or (matrix.features is Features.GENES and units in (Units.COUNTS, Units.TPM))
    copies: list[str] = []
    merged: list[str] = []
    for gene, rows in repeated.items():
        keep[rows[1:]] = False
        # A join on annotation repeats whole rows, and to add those up would double the gene.
        may_be_copies = not transcripts and values.shape[1] > 1
        distinct = list({(ids[r], values[r].tobytes()): r for r in rows}.values()) if may_be_copies else rows
        block = values[distinct].astype(float)
        line = block.sum(axis=0) if additive else block[np.nanmean(block, axis=1).argmax()]
        if values.dtype == np.float32 and not np.array_equal(line.astype(np.float32), line, equal_nan=True):
            values = values.astype(float)
        values[rows[0]] = line
        (merged if len(block) > 1 else copies).append(gene)
    if transcripts:
        log.note(f"Added up {counted(len(ids), 'transcript')} to {counted(int(keep.sum()), 'gene')}.")
    else:
        how = "Added up the rows" if additive else "Kept the row with the highest mean"
        log.note_names(f"{how} of {{}} listed more than once", "gene", merged)
        log.note_names("Kept one of the identical rows of {}", "gene", copies)
    return replace(matrix, values=values).keep_genes(keep)
