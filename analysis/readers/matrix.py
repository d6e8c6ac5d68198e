"""Values on their way to being a cohort: joining those of several files, and dropping what is empty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import plain_id
from exprism.analysis.readers.grid import check_size
from exprism.analysis.readers.receipt import Log
from exprism.analysis.stored import Array
from exprism.analysis.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Array
    """Genes x samples."""
    genes: pd.DataFrame
    """`gene`, and where the file has them `label` (its own symbols) and `length`."""
    samples: list[str]
    file: str
    wording: str
    """The file's name and headings, which may say what its units are."""

    @property
    def ids(self) -> Array:
        return np.asarray(self.genes["gene"])

    def keep_genes(self, keep: Array) -> Self:
        if keep.all():
            return self
        return replace(self, values=self.values[keep], genes=self.genes[keep].reset_index(drop=True))


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """One matrix of all the samples, with the genes in the first file's order."""
    first = parts[0]
    if len(parts) == 1:
        return first
    file_of: dict[str, str] = {}
    for part in parts:
        if name := next((name for name in part.samples if name in file_of), None):
            raise Refusal(f"{part.file}: The sample “{name}” is also in {file_of[name]}. Rename one of them.")
        file_of |= dict.fromkeys(part.samples, part.file)
    check_size(len(first.genes), len(file_of))
    values = np.hstack([_in_order(part, first) for part in parts])
    return replace(first, values=values, samples=list(file_of), wording=" ".join(p.wording for p in parts))


def _in_order(part: Matrix, first: Matrix) -> Array:
    if np.array_equal(part.ids, first.ids):
        return part.values
    # A gene that repeats is paired by its place among its repeats.
    plain = (matrix.genes["gene"].map(plain_id) for matrix in (part, first))
    offered, wanted = (pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount()]) for ids in plain)
    lacking = first.ids[~wanted.isin(offered) & ~np.isnan(first.values).all(axis=1)]
    extra = part.ids[~offered.isin(wanted) & ~np.isnan(part.values).all(axis=1)]
    if changes := [
        f"{verb} {listed(ids, 3)}" for verb, ids in (("lacks", lacking), ("adds", extra)) if len(ids)
    ]:
        raise Refusal(
            f"{part.file}: Its genes differ from those of {first.file}: it {'; it '.join(changes)}. "
            "Upload together only files that were made in the same way."
        )
    rows = offered.get_indexer(wanted)
    values = np.full((len(rows), len(part.samples)), np.nan)
    values[rows >= 0] = part.values[rows[rows >= 0]]
    return values


def without_empty(matrix: Matrix, log: Log) -> Matrix:
    missing, names = np.isnan(matrix.values), np.array(matrix.samples, object)
    genes, samples = np.asarray(~missing.all(axis=1)), ~missing.all(axis=0)
    if not genes.any():
        raise Refusal(f"{matrix.file}: No row has both a gene id and a value. Check the column of gene ids.")
    log.note_names("Left out {} with no values", "sample", names[~samples])
    log.note_names("Left out {} with no values", "row", matrix.ids[~genes])
    gaps = np.where(genes, missing.sum(axis=1) - (~samples).sum(), 0)
    cells = counted(gaps.sum(), "empty cell")
    log.note_names(f"Read {cells} as missing, not as zero, in {{}}", "gene", matrix.ids[gaps > 0])
    if not samples.all():
        matrix = replace(matrix, values=matrix.values[:, samples], samples=names[samples].tolist())
    return matrix.keep_genes(genes)
