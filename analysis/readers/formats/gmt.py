"""Gene sets in GMT form: on each line a name, a description and then the genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import Collection
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.files import Source, open_sheets
from exprism.analysis.readers.tables.grid import Grid
from exprism.analysis.readers.tables.numbers import is_number, matches
from exprism.analysis.util.wording import counted

MOST_SETS = 20_000
MOST_GMT_BYTES = 50 * 2**20


@dataclass(frozen=True)
class GeneSets:
    sets: dict[str, list[str]]
    """The genes as the file writes them."""

    @property
    def size(self) -> str:
        genes = {gene for genes in self.sets.values() for gene in genes}
        return f"{counted(len(self.sets), 'gene set')} of {counted(len(genes), 'gene')}"

    def collection(self) -> Collection:
        return Collection.from_sets(self.sets)

    def overlap(self, genes: pd.DataFrame) -> str:
        """A sentence on how many of the genes are among a cohort's."""
        sets = self.collection()
        shared = sets.symbols.isin(sets.symbols_of(genes))
        return f"It has {self.size}, of which {shared.sum():,} ({shared.mean():.0%}) are in the cohort."


def read_gene_sets(source: Source) -> GeneSets:
    with Log({}).about(source.name):
        if source.path.stat().st_size > MOST_GMT_BYTES:
            raise Refusal(f"The file is over the limit of {MOST_GMT_BYTES // 2**20} MB for gene sets.")
        return _sets_in(open_sheets(source)[0][0])


def read_gmt(name: str, grid: Grid) -> GeneSets | None:
    links = matches(grid.head[:, 1], r"https?://\S+")
    by_content = grid.height and links.all() and not is_number(grid.head[:, 2:]).any()
    return _sets_in(grid) if by_content or name.lower().removesuffix(".gz").endswith(".gmt") else None


def _lacks_descriptions(grid: Grid) -> bool:
    """Home-made files often leave them out, which would cost each set its first gene."""
    symbols = human_genes().table.index.str.upper()
    lines = [cells for cells in grid.head if len(cells) > 1 and not cells[0].startswith("#")]
    return bool(lines) and all(second.upper() in symbols and second != name for name, second, *_ in lines)


def _sets_in(grid: Grid) -> GeneSets:
    sets: dict[str, list[str]] = {}
    grid.without_header()
    if len(rows := grid.rows_from(0)) > MOST_SETS:
        raise Refusal(f"The file is over the limit of {MOST_SETS:,} gene sets.")
    first_gene = 1 if _lacks_descriptions(grid) else 2
    for part in np.array_split(rows, len(rows) * grid.width // 1_000_000 + 1):
        for row, cells in zip(part, grid.text(part), strict=True):
            # Enrichr writes a weight after each gene.
            genes = [cell.partition(",")[0] for cell in cells[first_gene : grid.lengths[row]] if cell]
            if genes and (sets.get(cells[0]) or not cells[0]):
                raise Refusal(
                    f"Cell {grid.address(row, 0)} is blank or repeats a set's name. Give it its own."
                )
            # A set without genes is kept, so that it is named among those that cannot be tested.
            if genes or (cells[0] and cells[0] not in sets and not cells[0].startswith("#")):
                sets[cells[0]] = list(dict.fromkeys(genes))
    if not any(sets.values()):
        raise Refusal("No gene sets were found. A GMT file has, on each line: name, description, genes.")
    return GeneSets(sets)
