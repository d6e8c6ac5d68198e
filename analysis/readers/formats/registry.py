"""The list of formats, and the reading of one file by it. To add a format, add a `Format` to `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from exprism.analysis.core import Units
from exprism.analysis.readers.expression.layout import Layout, plain_layout
from exprism.analysis.readers.expression.matrix import Matrix
from exprism.analysis.readers.expression.measures import choose_measure, measures_of
from exprism.analysis.readers.expression.reading import note_skipped_rows, read_matrix
from exprism.analysis.readers.formats import gct, geo, gmt, h5ad, non_expression, quantifiers, star
from exprism.analysis.readers.receipt import FileRecord, Log
from exprism.analysis.readers.tables.files import SideTable, Source, choose_sheet, open_sheets, record
from exprism.analysis.readers.tables.grid import Grid, NoTable
from exprism.analysis.readers.tables.names import are_genes


def _other_format(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Format:
    """A format gives the hooks that apply to it. Each reads what it recognises, and otherwise gives None."""

    name: str
    matrix: Callable[[Source, Log], Matrix | None] = _other_format
    """For a file that is neither text nor a workbook."""
    gene_sets: Callable[[str, Grid], gmt.GeneSets | None] = _other_format
    layout: Callable[[Grid], Layout | None] = _other_format
    """Where a sheet has its values. It refuses a sheet that is in this format but has none."""
    wrote: Callable[[Layout], bool | None] = _other_format
    """For a tool that writes an ordinary table: whether this is one."""
    sample_table: Callable[[Grid], Grid | None] = _other_format
    choose_measure: Callable[[Layout, Units | None, Log], Layout] = choose_measure


# The first to recognise a file reads it.
FORMATS = (
    Format("AnnData", matrix=h5ad.read_h5ad),
    Format("GMT", gene_sets=gmt.read_gmt),
    Format("platform annotation", layout=non_expression.check_not_platform),
    Format("GCT", layout=gct.gct_layout),
    Format("GEO series matrix", layout=geo.geo_layout, sample_table=geo.geo_samples),
    Format("STAR", layout=star.star_layout, choose_measure=star.choose_strand),
    Format("quantifier output", layout=quantifiers.quantifier_layout),
    Format("featureCounts", wrote=quantifiers.is_featurecounts),
    Format("HTSeq", wrote=quantifiers.is_htseq),
)
_PLAIN = Format("")


def read_file(
    source: Source, sheet_question: str, alone: bool, like: Units | None, log: Log
) -> tuple[Matrix | gmt.GeneSets | SideTable, FileRecord]:
    """What a file holds. `alone` says that the upload has no other, and `like` is as in `read_cohort`."""
    for each in FORMATS:
        if matrix := each.matrix(source, log):
            return replace(matrix, format=each.name), record(source, each.name)
    grids, file = open_sheets(source)
    for each in FORMATS:
        if sets := each.gene_sets(source.name, grids[0]):
            return sets, file
    try:
        wanted = f"the expression table of {source.name}"
        known, layout = choose_sheet(grids, _find_layout, sheet_question, wanted, log)
        if not alone:
            non_expression.check_not_samples(layout)
    except NoTable as refusal:
        return side_table(source.name, grids, str(refusal)), file
    if layout.inferred:
        note_skipped_rows(layout, log)
    layout = replace(layout, format=layout.format or known.name)
    matrix = read_matrix(known.choose_measure(layout, like, log), source.name, alone, log)
    return matrix, file.model_copy(update={"format": ", ".join(filter(None, [matrix.format, file.format]))})


def side_table(name: str, grids: list[Grid], refusal: str = "") -> SideTable:
    def as_table(grid: Grid) -> Grid:
        return next(filter(None, (each.sample_table(grid) for each in FORMATS)), grid)

    return SideTable(name, [as_table(grid) for grid in grids], refusal)


def _find_layout(grid: Grid) -> tuple[Format, Layout]:
    for each in FORMATS:
        if layout := each.layout(grid):
            non_expression.check_not_long(layout)
            return each, layout
    layout = plain_layout(grid)
    non_expression.check_not_long(layout)
    if not are_genes(layout.names[layout.columns]):
        non_expression.check_is_expression(layout)
        layout = replace(layout, measures=measures_of(layout))
    return next((each for each in FORMATS if each.wrote(layout)), _PLAIN), layout
