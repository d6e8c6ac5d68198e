"""Tidying the rows of a matrix: genes that became dates, genes that repeat, and their symbols."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.genes.identifiers import annotate, plain_id, spread
from exprism.analysis.readers.expression import Matrix
from exprism.analysis.readers.layout import DATE
from exprism.analysis.readers.numbers import matches
from exprism.analysis.readers.receipt import Log
from exprism.analysis.units import Units

_MONTHS = {"mar": 3, "mrz": 3, "mär": 3, "sep": 9, "dec": 12, "dez": 12}
_GENE_OF_DATE = {
    # 1 and 2 March are left out: they may have been MARC1 and MARC2 or MARCH1 and MARCH2.
    **{(3, day): f"MARCHF{day}" for day in range(3, 12)},
    **{(9, day): f"SEPTIN{day}" for day in (*range(1, 13), 14)},
    (9, 13): "SEPTIN7P2",
    (9, 15): "SELENOF",
    (12, 1): "DELEC1",
}


def restore_dates(matrix: Matrix, log: Log) -> Matrix:
    ids = matrix.genes["gene"].to_numpy(copy=True)
    rows = np.flatnonzero(
        matches(ids, rf"\d[\d./: -]+|\d\d?[-. ]+({'|'.join(_MONTHS)})\w?|({'|'.join(_MONTHS)})[-. ]\d\d?")
    )
    rows = rows[matches(ids[rows], f"{DATE}|.*[a-z].*")]
    genes = np.array([_gene_of(date) for date in ids[rows]], object)
    log.note_names(
        "Restored {} that a spreadsheet had turned into dates",
        "gene",
        [f"{date} to {gene}" for date, gene in zip(ids[rows], genes, strict=True) if gene],
    )
    log.note_names(
        "Set aside {} with a date for an id, which could stand for more than one gene",
        "row",
        ids[rows[genes == ""]],
    )
    ids[rows] = genes
    return replace(matrix, genes=matrix.genes.assign(gene=ids)).keep_genes(ids != "") if len(rows) else matrix


def _gene_of(date: str) -> str:
    numbers, month = [int(part) for part in re.findall(r"\d+", date)], re.search(r"[^\W\d]{3}", date.lower())
    if month:
        return _GENE_OF_DATE.get((_MONTHS.get(month[0], 0), numbers[0]), "")
    # Some locales read SEPT7 as September 2007, so the first of a month in such a year is in doubt.
    if numbers[0] > 1900 and not (numbers[2] == 1 and 2001 < numbers[0] <= 2015):
        return _GENE_OF_DATE.get((numbers[1], numbers[2]), "")
    return ""


def merge_repeats(matrix: Matrix, units: Units, log: Log) -> Matrix:
    """One row a gene. Versions and _PAR_Y twins of an Ensembl id are one gene; symbols keep their case."""
    ids = matrix.genes["gene"].to_numpy()
    keys = pd.Series(
        [
            name.partition(".")[0].removesuffix("_PAR_Y")
            if name[:3] == "ENS" and name[-1:] != "." and _is_ensembl(name)
            else name
            for name in ids
        ]
    )
    repeated = keys[keys.duplicated(keep=False)]
    if not len(repeated):
        return matrix
    values, keep = matrix.values, np.ones(len(ids), bool)
    copies, merged = [], []
    additive = units in (Units.COUNTS, Units.TPM)
    for key, places in repeated.groupby(repeated, sort=False).indices.items():
        rows = repeated.index.to_numpy()[places]
        keep[rows[1:]] = False
        # Joining on annotation repeats whole rows. To add those up would double the gene.
        distinct = (
            list({(ids[row], values[row].tobytes()): row for row in rows}.values())
            if values.shape[1] > 1
            else rows
        )
        (merged if len(distinct) > 1 else copies).append(key)
        block = values[distinct]
        if additive:
            values[rows[0]] = block.sum(axis=0)
        else:
            values[rows[0]] = block[np.nanmean(block, axis=1).argmax()]
    log.note_names("Kept one of the identical rows of {}", "gene", copies)
    log.note_names(
        f"{'Added up the rows' if additive else 'Kept the row with the highest mean'} of {{}} listed more than once",
        "gene",
        merged,
    )
    return matrix.keep_genes(keep)


def _is_ensembl(name: str) -> bool:
    return len(name) < 16 or plain_id(name) != name.upper()


def describe(matrix: Matrix, log: Log) -> pd.DataFrame:
    """The cohort's table of genes. The file's own symbols stand in where an id is not known."""
    genes = annotate(matrix.genes["gene"].tolist())
    written = matrix.genes.get("label", genes["gene"])
    if "label" in matrix.genes:
        labels = annotate(written.tolist())["symbol"]
        usable = (genes["symbol"] == "") & ~labels.isin(genes["symbol"]) & ~labels.duplicated(keep=False)
        genes["symbol"] = genes["symbol"].mask(usable, labels)
    if "length" in matrix.genes:
        genes["length"] = matrix.genes["length"]
    known = genes["symbol"] != ""
    log.note_names(
        "Kept {} with no known human symbol, which gene sets will not cover",
        "gene",
        genes["gene"][~known].tolist(),
    )
    if known.any() and np.mean([name[1:].islower() for name in spread(written[known].tolist())]) > 0.5:
        log.note(
            f"The symbols look like those of mouse or rat. {known.mean():.0%} were matched to human genes, by name alone."
        )
    return genes
