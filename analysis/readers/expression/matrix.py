"""Values on their way to being a cohort: joining those of several files, and dropping what is empty."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import plain_id
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.limits import check_size
from exprism.analysis.util.wording import counted, listed

_BLOCK_CELLS = 2**20


class Features(Enum):
    """What a row measures, which decides how the rows of one gene are merged."""

    GENES = auto()
    TRANSCRIPTS = auto()
    PROBES = auto()
    TRANSCRIPTS_BY_GENE = auto()
    """Each under the id of its gene."""
    PROBES_BY_GENE = auto()


@dataclass(frozen=True, eq=False)
class Matrix:
    """A step that gives a new matrix uses up the old one: they share their memory."""

    values: Array
    """Genes x samples."""
    genes: pd.DataFrame
    """`gene`, and where the file has them `label` (its own symbols) and `length`."""
    samples: list[str]
    variables: pd.DataFrame
    """What the file says of its samples, as text."""
    file: str = ""
    description: str = ""
    """The file's name and headings, which may say what its units are."""
    format: str = ""
    units: Units | None = None
    """Where the format fixes them."""
    features: Features = Features.GENES
    named_after_file: bool = False
    log_base: str = "2"
    """If the values are logs."""

    @property
    def ids(self) -> Array:
        return np.asarray(self.genes["gene"])

    def keep_genes(self, keep: Array) -> Self:
        if keep.all():
            return self
        return replace(self, values=kept(self.values, keep), genes=self.genes[keep].reset_index(drop=True))


def row_blocks(values: Array) -> list[Array]:
    """Views small enough to compute on without doubling the memory in use."""
    return np.array_split(values, values.size // _BLOCK_CELLS + 1)


def kept(values: Array, rows: Array | None = None, columns: Array | None = None) -> Array:
    """The flagged rows and columns, moved up within `values` rather than copied."""
    values = np.ascontiguousarray(values)
    places = np.arange(len(values)) if rows is None else np.flatnonzero(rows)
    flat, done = values.reshape(-1), 0
    for part in np.array_split(places, values.size // _BLOCK_CELLS + 1):
        block = values[part] if columns is None else values[part][:, columns]
        flat[done : done + block.size] = block.ravel()
        done += block.size
    return flat[:done].reshape(len(places), values.shape[1] if columns is None else columns.sum())


def fits_float32(values: Array) -> bool:
    with np.errstate(over="ignore"):
        return all(((b.astype(np.float32) == b) | np.isnan(b)).all() for b in row_blocks(values))


def narrowed(values: Array) -> Array:
    """As float32, if that loses nothing."""
    lossless = values.dtype == np.float32 or fits_float32(values)
    return np.ascontiguousarray(values, np.float32 if lossless else float)


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """One matrix of all the samples, with the genes in the order of the first usual file."""
    if len(parts) == 1:
        return parts[0]
    _check_one_tool([part for part in parts if part.format])
    file_of: dict[str, str] = {}
    for part in parts:
        if name := next((name for name in part.samples if name in file_of), None):
            folders = ", or upload their folders as a zip" if part.named_after_file else ""
            raise Refusal(
                f"{part.file}: The sample “{name}” is also in {file_of[name]}. Rename one of them{folders}."
            )
        file_of |= dict.fromkeys(part.samples, part.file)
    sizes = Counter(len(part.genes) for part in parts)
    usual = max(parts, key=lambda part: sizes[len(part.genes)])
    check_size(len(usual.genes), len(file_of))
    described = [part.variables for part in parts if len(part.variables.columns)]
    return replace(
        usual,
        values=np.hstack([_in_order(part, usual) for part in parts]),
        samples=list(file_of),
        description=" ".join(part.description for part in parts),
        variables=pd.concat(described) if described else pd.DataFrame(),
        units=usual.units if len({part.units for part in parts}) == 1 else None,
        named_after_file=all(part.named_after_file for part in parts),
    )


def _check_one_tool(parts: Sequence[Matrix]) -> None:
    uses = Counter(part.format for part in parts)
    if len(uses) > 1:
        odd, usual = (pick(parts, key=lambda part: uses[part.format]) for pick in (min, max))
        odd = odd if odd.format != usual.format else next(p for p in parts if p.format != usual.format)
        raise Refusal(
            f"{odd.file}: It is from {odd.format}, but {usual.file} is from {usual.format}. Tools count in "
            "different ways, which would pass for biology. Upload each kind by itself."
        )


def _in_order(part: Matrix, first: Matrix) -> Array:
    if part.genes is first.genes or np.array_equal(part.ids, first.ids):
        return part.values
    # A gene that repeats is paired by its place among its repeats.
    plain = (matrix.genes["gene"].map(plain_id) for matrix in (part, first))
    offered, wanted = (pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount()]) for ids in plain)
    lacking = first.ids[~wanted.isin(offered) & ~np.isnan(first.values).all(axis=1)]
    extra = part.ids[~offered.isin(wanted) & ~np.isnan(part.values).all(axis=1)]
    changes = [f"{verb} {listed(ids, 3)}" for verb, ids in (("lacks", lacking), ("adds", extra)) if len(ids)]
    if changes:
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
    genes, samples = (np.asarray(~missing.all(axis=axis)) for axis in (1, 0))
    if not genes.any():
        raise Refusal(f"{matrix.file}: No row has both a gene id and a value. Check the column of gene ids.")
    log.note_names("Left out {} with no values", "sample", names[~samples])
    log.note_names("Left out {} with no values", "row", matrix.ids[~genes])
    gaps = np.where(genes, missing.sum(axis=1) - (~samples).sum(), 0)
    cells = counted(gaps.sum(), "empty cell")
    log.note_names(f"Read {cells} as missing, not as zero, in {{}}", "gene", matrix.ids[gaps > 0])
    if not samples.all():
        matrix = replace(matrix, values=kept(matrix.values, columns=samples), samples=names[samples].tolist())
    return matrix.keep_genes(genes)
