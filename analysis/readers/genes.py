"""Tidying the rows of a matrix: genes that became dates, genes that repeat, and their symbols."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.genes.identifiers import annotate, plain_id, spread
from exprism.analysis.readers.matrix import Matrix
from exprism.analysis.readers.numbers import matches
from exprism.analysis.readers.receipt import Log
from exprism.analysis.units import Units

_MONTHS = {"mar": 3, "mrz": 3, "mär": 3, "sep": 9, "dec": 12, "dez": 12}
_MONTH = f"({'|'.join(_MONTHS)})"
_DATE = rf"\d{{4}}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{{2,4}}|\d\d?[-. ]+{_MONTH}t?|{_MONTH}[-. ]\d\d?"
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
    if not dated.any():
        return matrix
    ids, dates = matrix.ids.copy(), matrix.ids[dated]
    ids[dated] = [_gene_of(date) for date in dates]
    restored = [f"{date} to {gene}" for date, gene in zip(dates, ids[dated], strict=True) if gene]
    log.note_names("Restored {} that a spreadsheet had turned into dates", "gene", restored)
    log.note_names(
        "Set aside {} named by a date that stands for no certain gene", "row", matrix.ids[ids == ""]
    )
    return replace(matrix, genes=matrix.genes.assign(gene=ids)).keep_genes(ids != "")


def _gene_of(date: str) -> str:
    numbers = [int(part) for part in re.findall(r"\d+", date)]
    if month := re.search(_MONTH, date.casefold()):
        return _GENE_OF_DATE.get((_MONTHS[month[0]], numbers[0]), "")
    # Some locales read SEPT7 as September 2007, so the first of a month in such a year is in doubt.
    if numbers[0] > 1900 and not (numbers[2] == 1 and 2001 < numbers[0] <= 2015):
        return _GENE_OF_DATE.get((numbers[1], numbers[2]), "")
    return ""


def merge_repeats(matrix: Matrix, units: Units, log: Log) -> Matrix:
    """One row a gene. Versions and _PAR_Y twins of an Ensembl id are one gene; `dl` and `Dl` are two."""
    ids, values = matrix.ids, matrix.values
    stems = pd.Index([name.partition(".")[0].removesuffix("_PAR_Y") for name in ids], dtype=object)
    rows_of: dict[str, list[int]] = {}
    for row in np.flatnonzero(stems.duplicated(keep=False)).tolist():
        rows_of.setdefault(plain_id(ids[row]) if ids[row][:3] == "ENS" else ids[row], []).append(row)

    keep, additive = np.ones(len(ids), bool), units in (Units.COUNTS, Units.TPM)
    copies: list[str] = []
    merged: list[str] = []
    for gene, rows in ((gene, rows) for gene, rows in rows_of.items() if len(rows) > 1):
        keep[rows[1:]] = False
        # A join on annotation repeats whole rows, and to add those up would double the gene.
        distinct = {(ids[row], values[row].tobytes()): row for row in rows}
        block = values[list(distinct.values()) if values.shape[1] > 1 else rows]
        values[rows[0]] = block.sum(axis=0) if additive else block[np.nanmean(block, axis=1).argmax()]
        (merged if len(block) > 1 else copies).append(gene)
    how = "Added up the rows" if additive else "Kept the row with the highest mean"
    log.note_names(f"{how} of {{}} listed more than once", "gene", merged)
    log.note_names("Kept one of the identical rows of {}", "gene", copies)
    return matrix.keep_genes(keep)


def describe(matrix: Matrix, log: Log) -> pd.DataFrame:
    """The cohort's table of genes. The file's own symbols stand in where an id is not known."""
    genes, written = annotate(matrix.ids.tolist()), matrix.ids
    if "label" in matrix.genes:
        written = matrix.genes["label"].to_numpy()
        labels = annotate(written.tolist())["symbol"]
        free = ~labels.isin(genes["symbol"]) & ~labels.duplicated(keep=False)
        genes["symbol"] = genes["symbol"].mask((genes["symbol"] == "") & free, labels)
    if "length" in matrix.genes:
        genes["length"] = matrix.genes["length"]
    known = genes["symbol"].to_numpy() != ""
    log.note_names("Kept {} with no known human symbol, and so in no gene set", "gene", matrix.ids[~known])
    if known.any() and np.mean([name[1:].islower() for name in spread(written[known].tolist())]) > 0.5:
        log.note(f"The symbols seem to be mouse or rat. {known.mean():.0%} match human genes, by name alone.")
    return genes
