"""Files that measure each sample in several ways, as counts and as TPM say, of which one is read."""

from dataclasses import dataclass, replace

import numpy as np

from exprism.analysis.core.stored import Array
from exprism.analysis.core.units import Units
from exprism.analysis.core.variables import plain_name
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.grid import Grid
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import is_number, matches, parse
from exprism.analysis.util.wording import listed

STAR = "STAR"
_STRANDS = ("unstranded", "forward", "reverse")
_STRANDED_SHARE = 0.8
_IN_NAMES = {"counts": "counts?|numreads|readcount", "tpm": "tpm", "fpkm": "[fr]pkm", "cpm": "cpm"}


@dataclass(frozen=True)
class _Tool:
    """Its columns, by their plain names."""

    ids: str
    sign: str
    """A column that, beside its ids, no other tool writes."""
    measures: dict[str, str]
    symbols: str | None = None


_RSEM = {"counts": "expectedcount", "tpm": "tpm", "fpkm": "fpkm"}
_GDC = {"counts": "unstranded", "forward": "strandedfirst", "reverse": "strandedsecond"}
_GDC_RATES = {"tpm": "tpmunstranded", "fpkm": "fpkmunstranded", "fpkm_uq": "fpkmuqunstranded"}
_TOOLS = {
    "Salmon": _Tool("name", "numreads", {"counts": "numreads", "tpm": "tpm"}),
    "kallisto": _Tool("targetid", "estcounts", {"counts": "estcounts", "tpm": "tpm"}),
    "RSEM": _Tool("geneid", "expectedcount", _RSEM),
    "GDC STAR counts": _Tool("geneid", "unstranded", _GDC | _GDC_RATES, "genename"),
    "StringTie": _Tool("geneid", "reference", {"tpm": "tpm", "fpkm": "fpkm"}, "genename"),
    "Cufflinks": _Tool("trackingid", "fpkmconflo", {"fpkm": "fpkm"}, "geneshortname"),
}


def tool_layout(grid: Grid) -> Layout | None:
    """The output of a tool that quantifies one sample, known by its header."""
    for header in np.flatnonzero(~is_number(grid.head).any(axis=1)).tolist():
        plain = [plain_name(cell) for cell in grid.head[header]]
        for name, tool in _TOOLS.items():
            if tool.ids not in plain or tool.sign not in plain:
                continue
            titles = {measure: title for measure, title in tool.measures.items() if title in plain}
            found = {measure: np.flatnonzero(np.array(plain) == title) for measure, title in titles.items()}
            if found and len(rows := grid.rows_from(header + 1)):
                names, ids = grid.text(np.array([header]))[0], plain.index(tool.ids)
                symbols = plain.index(tool.symbols) if tool.symbols and tool.symbols in plain else None
                first, nothing = next(iter(found.values())), np.array([], int)
                return Layout(grid, header, names, rows, ids, symbols, first, nothing, name, found)
    return None


def star_layout(grid: Grid) -> Layout | None:
    """ReadsPerGene.out.tab: four summary rows, and then each gene counted in three ways."""
    head = grid.head
    for row, ids in np.argwhere(matches(head[:, :-3], "N_unmapped"))[:1].tolist():
        above = head[:row, ids + 3]
        names_samples = (above != "").any() and not named(above, ".*(strand|reverse).*|v4").any()
        if head[:, ids + 3].any() and not head[row, ids + 4 :].any() and not names_samples:
            measures = {strand: np.array([ids + 1 + i]) for i, strand in enumerate(_STRANDS)}
            names, nothing = np.full(grid.width, "", object), np.array([], int)
            return Layout(grid, None, names, grid.rows_from(row), ids, None, nothing, nothing, STAR, measures)
    return None


def measures_of(layout: Layout) -> dict[str, Array]:
    """The columns of each measure in a table with names such as `a_count`, `a_FPKM`, `b_count`."""
    names = layout.names[layout.columns]
    places = {
        measure: layout.columns[matches(names, rf"(.*[^a-z])?({words})([\W_].*)?")]
        for measure, words in _IN_NAMES.items()
    }
    found = {measure: columns for measure, columns in places.items() if len(columns)}
    if len(found) < 2:
        return {}
    if {len(columns) * len(found) for columns in found.values()} != {(names != "").sum()}:
        examples = listed(layout.names[columns[0]] for columns in found.values())
        raise Refusal(
            f"The columns hold different measures ({examples}), not just different samples. "
            "Keep the gene ids and the columns of one measure, the counts if there are any."
        )
    return found


def choose_measure(layout: Layout, like: Units | None, log: Log) -> tuple[Layout, Units | None]:
    """Counts, unless the values are to be compared with TPM. Gives the units if the format fixes them."""
    if not layout.measures:
        return layout, None
    if layout.format == STAR:
        return replace(layout, columns=layout.measures[_strand(layout, log)]), Units.COUNTS
    options = {measure: listed(layout.names[columns], 2) for measure, columns in layout.measures.items()}
    rates = [measure for measure in options if measure in _GDC_RATES]
    likeliest = rates[0] if like and like.per_length and rates else next(iter(options))
    measure = log.ask("measure", "Which measure is read?", options, likeliest, sure=bool(layout.format))
    if measure not in options:
        raise Refusal(f"It has no {measure}, unlike the files before it. Upload each kind of file by itself.")
    others = [label for other, label in options.items() if other != measure]
    log.note(f"Read {options[measure]}" + (f", and not {listed(others)}." if others else "."))
    units = Units.TPM if measure in _GDC_RATES else Units.COUNTS
    return replace(layout, columns=layout.measures[measure]), units if layout.format else None


def _strand(layout: Layout, log: Log) -> str:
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
    # An answer holds for a batch. A library made in another way would lose half or nearly all of its reads.
    first = log.remembered.setdefault("strand", own)
    if not is_first and own != first and strand not in (own, "unstranded"):
        raise Refusal(
            f"This library seems {own} ({reads}), unlike the first, which seems {first}. "
            "Read them all as unstranded, or upload each kind by itself."
        )
    log.note(f"Read the {strand} counts, of STAR's three columns.")
    return strand
