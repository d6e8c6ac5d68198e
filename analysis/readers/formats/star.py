"""STAR's ReadsPerGene.out.tab: four summary rows, and then each gene counted in three ways."""

from dataclasses import replace

import numpy as np

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.grid import Grid
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import matches, parse

_STRANDS = ("unstranded", "forward", "reverse")
_STRANDED_SHARE = 0.8


def star_layout(grid: Grid) -> Layout | None:
    head = grid.head
    for row, ids in np.argwhere(matches(head[:, :-3], "N_unmapped"))[:1].tolist():
        above = head[:row, ids + 3]
        names_samples = (above != "").any() and not named(above, ".*(strand|reverse).*|v4").any()
        if head[:, ids + 3].any() and not head[row, ids + 4 :].any() and not names_samples:
            measures = {strand: np.array([ids + 1 + i]) for i, strand in enumerate(_STRANDS)}
            names, unchosen = np.full(grid.width, "", object), np.array([], int)
            return Layout(grid, None, names, grid.rows_from(row), unchosen, ids, measures=measures)
    return None


def choose_strand(layout: Layout, like: Units | None, log: Log) -> Layout:
    genes = layout.rows[~matches(layout.cells(layout.id_column), "N_.*")]
    totals = dict.fromkeys(_STRANDS, 0.0)
    for strand, columns in layout.measures.items():
        for block in layout.grid.blocks(genes, columns):
            counts = parse(block, "point")
            totals[strand] += counts[np.isfinite(counts)].sum()
    stranded = max(totals["forward"] + totals["reverse"], 1)
    own = next((s for s in _STRANDS[1:] if totals[s] > _STRANDED_SHARE * stranded), "unstranded")
    options = {strand: strand for strand in totals}
    is_first = "strand" not in log.questions
    reads = ", ".join(f"{total:,.0f} {strand}" for strand, total in totals.items())
    strand = log.ask("strand", f"Which strand does the library read? Reads in genes: {reads}.", options, own)
    # The answer holds for all files. A library made in another way would lose half or more of its reads.
    first = log.remembered.setdefault("strand", own)
    if not is_first and own != first and strand not in (own, "unstranded"):
        raise Refusal(
            f"This library seems {own} ({reads}), unlike the first, which seems {first}. "
            "Read them all as unstranded, or upload each kind by itself."
        )
    log.note(f"Read the {strand} counts, of STAR's three columns.")
    return replace(layout, columns=layout.measures[strand], units=Units.COUNTS)
