"""Side tables that say which gene a transcript or probe belongs to, or which human gene a gene stands for."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import IdType, id_type, is_rodent, plain_id
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers.tables.grid import Grid, joined
from exprism.analysis.readers.tables.names import TRANSCRIPT, are_genes, mostly, named
from exprism.analysis.readers.tables.numbers import is_missing, matches

_HUMAN = ".*(human|hsap|homosapiens|hgnc).*"
_MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Annotation:
    """A side table, with the column that holds a matrix's ids."""

    grid: Grid
    rows: Array
    key: int
    ids: Array

    @cached_property
    def _examples(self) -> dict[int, Array]:
        """Some of the genes that each column names."""
        rows = self.rows[:: len(self.rows) // 500 + 1]
        cells = self.grid.text(rows, np.arange(min(self.grid.width, _MOST_COLUMNS)))
        genes = (filter(None, map(_one_gene, column[~is_missing(column)])) for column in cells.T)
        return {column: np.array(list(own), object) for column, own in enumerate(genes)}

    @cached_property
    def _others(self) -> dict[int, Array]:
        return {column: genes for column, genes in self._examples.items() if column != self.key}

    def _titled(self, column: int, pattern: str) -> bool:
        return bool(named(self.grid.column(column, self.rows[:3]), pattern).any())

    def _columns(self, kind: IdType) -> list[int]:
        """Those titled as genes first. Numbers are Entrez ids only if their title, or lack of one, allows."""
        found = [column for column, genes in self._others.items() if id_type(genes) is kind]
        if kind is IdType.ENTREZ and self.grid.width > 3:
            found = [column for column in found if self._titled(column, ".*(entrez|ncbi|geneid).*")]
        return sorted(found, key=lambda column: not self._titled(column, ".*(symbol|genename).*"))

    def has_transcripts(self) -> bool:
        return any(mostly(ids, TRANSCRIPT) for ids in self._examples.values())

    def gene_column(self) -> int | None:
        """Of transcripts: stable ids if there are any, of whatever species."""
        others = [column for column, ids in self._others.items() if len(ids) and not mostly(ids, TRANSCRIPT)]
        titled = [column for column in others if self._titled(column, "(ensembl|entrez)?gene(stable)?(id)?")]
        known = [column for column in others if are_genes(self._others[column])]
        found = [*self._columns(IdType.ENSEMBL), *titled, *known, *(others if self.grid.width <= 3 else ())]
        return next(iter(found), None)

    def symbol_column(self) -> int | None:
        """Symbols of any species or, failing them, ids that lead to human ones."""
        titled = [
            column
            for column, names in self._others.items()
            if self._titled(column, "(gene)?symbol|(external)?genename") and mostly(names, r"\S+")
        ]
        symbols = sorted(self._columns(IdType.SYMBOL), key=self.says_human)
        found = [*symbols, *titled, *self._columns(IdType.ENSEMBL), *self._columns(IdType.ENTREZ)]
        return next(iter(found), None)

    def says_human(self, column: int) -> bool:
        return self._titled(column, _HUMAN)

    def human_column(self) -> int | None:
        symbols = [column for column in self._columns(IdType.SYMBOL) if not is_rodent(self._others[column])]
        ensembl = [each for each in self._columns(IdType.ENSEMBL) if mostly(self._others[each], "ENSG.*")]
        found = [*symbols, *ensembl, *self._columns(IdType.ENTREZ)]
        return min(found, key=lambda column: not self.says_human(column), default=None)

    def candidates(self, column: int) -> list[list[str] | None]:
        """For each id, the different genes that the column gives it. None if the table lacks the id."""
        keys = _unversioned(pa.array(self.grid.column(self.key, self.rows), pa.string())).to_pylist()
        wanted = _unversioned(pa.array(self.ids, pa.string())).to_pylist()
        cells = self.grid.column(column, self.rows)
        genes_of: dict[str, dict[str, str]] = {}
        for key, cell, missing in zip(keys, cells, is_missing(cells), strict=True):
            genes = genes_of.setdefault(key, {})
            if not missing and (gene := _one_gene(cell)):
                genes.setdefault(plain_id(gene), gene)
        return [list(genes_of[key].values()) if key in genes_of else None for key in wanted]

    def genes(self, column: int) -> Array:
        """For each id its gene; blank if it has none, or several."""
        found = self.candidates(column)
        return np.array([genes[0] if genes and len(genes) == 1 else "" for genes in found], object)


def find_annotation(grid: Grid, ids: Array) -> Annotation | None:
    """The table as an annotation of these ids, if one of its columns holds enough of them."""
    grid = _in_pairs(grid)
    rows = np.flatnonzero(~matches(grid.first_cells, r"[!^].*|#.*[ =].*") & (grid.lengths > 1))
    written = pa.array(ids[ids != ""], pa.string())
    wanted, rodent = _unversioned(written), is_rodent(ids)
    scores = {}
    for column in range(min(grid.width, _MOST_COLUMNS) if len(rows) else 0):
        cells = pa.chunked_array(list(grid.blocks(rows, np.array([column]))), pa.string())
        hits, exact = (
            pc.sum(pc.is_in(*pair)).as_py() or 0 for pair in ((wanted, _unversioned(cells)), (written, cells))
        )
        if hits and hits >= min(len(wanted) / 2, (len(rows) - 1) / 2, 100):
            # Actb is also found among the human symbols, but not as it is written.
            scores[column] = (exact, hits) if rodent else (hits, exact)
    return Annotation(grid, rows, max(scores, key=scores.__getitem__), ids) if scores else None


def _unversioned(ids: pa.Array) -> pa.Array:
    short = pc.replace_substring_regex(pc.ascii_upper(ids), r"^(ENS[^|]*)\|.*", r"\1")
    return pc.replace_substring_regex(
        short, r"^((?:ENS[A-Z]*|[NX][MR]_)\d+)(\.\d+)?(_PAR_Y)?$|^(\d+)\.0$", r"\1\4"
    )


def _one_gene(cell: str) -> str:
    """Of `DDR1 /// MIR4640`, or Affymetrix's `NM_1 // DDR1 // title /// ...`. Blank if it is in doubt."""
    if "//" not in cell:
        return cell.removesuffix(".0")  # pandas writes Entrez ids so, if any is missing.
    entries = [re.split(r"\s*//\s*", entry.strip()) for entry in cell.split("///")]
    genes = {fields[min(1, len(fields) - 1)] for fields in entries} - {"---", ""}
    if len(genes) > 1:
        kinds, current = human_genes().table["type"], human_genes().lookup
        genes = {gene for gene in genes if kinds.get(current.get(gene.upper(), "")) == "protein-coding"}
    return genes.pop() if len(genes) == 1 else ""


def _in_pairs(grid: Grid) -> Grid:
    """MGI lists orthologues on rows of their own, which share a class. Put them side by side."""
    patterns = ("dbclasskey|homologeneid", "commonorganismname", "entrezgeneid", "symbol")
    columns = [np.flatnonzero(named(grid.head[:1].ravel(), pattern)) for pattern in patterns]
    if not all(map(len, columns)):
        return grid
    cells = grid.text(np.arange(1, grid.height), np.array([found[0] for found in columns]))
    table = pd.DataFrame(cells, columns=["class", "organism", "entrez", "symbol"])
    human = table["organism"].str.lower() == "human"
    pairs = table[~human].merge(table[human], on="class")[["entrez_x", "symbol_x", "symbol_y"]]
    return Grid(map(joined, [["number", "symbol", "human symbol"], *pairs.to_numpy().tolist()]))
