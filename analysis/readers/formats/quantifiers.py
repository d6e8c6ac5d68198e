"""The output of tools that quantify expression. Most are known by their header."""

from dataclasses import dataclass

import numpy as np

from exprism.analysis.core.variables import plain_name
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.expression.matrix import Features
from exprism.analysis.readers.tables.grid import Grid
from exprism.analysis.readers.tables.names import named
from exprism.analysis.readers.tables.numbers import is_number, matches


@dataclass(frozen=True)
class _Header:
    """A tool's columns, by their plain names."""

    tool: str
    ids: str
    signature: str
    """A column that, beside its ids, no other tool writes."""
    measures: dict[str, str]
    symbols: str | None = None
    features: Features = Features.GENES


_TPM, _FPKM = {"tpm": "tpm"}, {"fpkm": "fpkm"}
_GDC = {"counts": "unstranded", "forward": "strandedfirst", "reverse": "strandedsecond"}
_GDC_RATES = {"tpm": "tpmunstranded", "fpkm": "fpkmunstranded", "fpkm_uq": "fpkmuqunstranded"}
_HEADERS = (
    _Header("Salmon", "name", "numreads", {"counts": "numreads"} | _TPM, None, Features.TRANSCRIPTS),
    _Header("kallisto", "targetid", "estcounts", {"counts": "estcounts"} | _TPM, None, Features.TRANSCRIPTS),
    _Header("RSEM", "geneid", "expectedcount", {"counts": "expectedcount"} | _TPM | _FPKM),
    _Header("GDC STAR counts", "geneid", "unstranded", _GDC | _GDC_RATES, "genename"),
    _Header("StringTie", "geneid", "reference", _TPM | _FPKM, "genename"),
    _Header("Cufflinks", "trackingid", "fpkmconflo", _FPKM, "geneshortname"),
)


def quantifier_layout(grid: Grid) -> Layout | None:
    for row in np.flatnonzero(~is_number(grid.head).any(axis=1)).tolist():
        titles = [plain_name(cell) for cell in grid.head[row]]
        for header in (each for each in _HEADERS if each.ids in titles and each.signature in titles):
            measures = {
                measure: np.flatnonzero(np.array(titles) == title)
                for measure, title in header.measures.items()
                if title in titles
            }
            if measures and len(rows := grid.rows_from(row + 1)):
                return Layout(
                    grid,
                    row,
                    grid.row(row),
                    rows,
                    columns=next(iter(measures.values())),
                    id_column=titles.index(header.ids),
                    symbol_column=titles.index(header.symbols) if header.symbols in titles else None,
                    format=header.tool,
                    features=header.features,
                    measures=measures,
                )
    return None


def is_featurecounts(layout: Layout) -> bool:
    return bool(named(layout.names[layout.ignored], "chr|start|end|strand|length").sum() == 5)


def is_htseq(layout: Layout) -> bool:
    return layout.header is None and any(matches(layout.cells(layout.id_column)[-10:], "(__)?no_feature"))
