"""Telling which format a sheet is in, and refusing tables that would parse but hold no expression."""

from dataclasses import replace

import pandas as pd

from exprism.analysis.core.stored import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.annotations import check_not_lookup, check_not_platform
from exprism.analysis.readers.expression.layout import Layout, plain_layout
from exprism.analysis.readers.expression.measures import measures_of, star_layout, tool_layout
from exprism.analysis.readers.formats.gct import gct_layout
from exprism.analysis.readers.formats.geo import geo_layout
from exprism.analysis.readers.tables.grid import Grid, NoTable, letter
from exprism.analysis.readers.tables.names import CLINICAL, STATISTIC, gene_evidence, named
from exprism.analysis.util.wording import listed

_MOST_LONG_COLUMNS = 10


def find_layout(grid: Grid) -> Layout:
    check_not_platform(grid)
    special = (find(grid) for find in (gct_layout, geo_layout, star_layout, tool_layout))
    layout = next(filter(None, special), None) or plain_layout(grid)
    _check_not_long(layout)
    if layout.format:
        return layout
    values = layout.names[layout.columns]
    if gene_evidence(values) == 2:
        return layout
    if len(statistics := values[named(values, STATISTIC)]):
        raise Refusal(
            f"This is a table of results, not of expression: it has the columns {listed(statistics)}. "
            "Upload the table that has a value for each gene in each sample, without those columns."
        )
    check_not_lookup(layout)
    clinical = layout.names[named(layout.names, f"(demographic)?({CLINICAL})(demographic)?")]
    if len(clinical) and gene_evidence(layout.cells(layout.id_column)) < 2 and not _has_genes(values):
        raise NoTable(f"This has {listed(clinical, 3)} but no genes. Upload it as the sample table instead.")
    return replace(layout, measures=measures_of(layout))


def check_not_samples(layout: Layout) -> None:
    """Beside other files, a table of samples with words among its numbers and no genes is a sample table."""
    sides = (layout.cells(layout.id_column), layout.names[layout.columns])
    says_sample = named(layout.names[[layout.id_column]], "(sample|patient|run).*")[0]
    if says_sample and len(layout.ignored) and max(map(gene_evidence, sides)) < 2:
        raise NoTable("This describes samples, and has no genes.")


def _check_not_long(layout: Layout) -> None:
    """With a row for each gene in each sample, the samples would be added up as repeats of the genes."""
    if len(layout.columns) > _MOST_LONG_COLUMNS or layout.grid.width > 2 * _MOST_LONG_COLUMNS:
        return
    ids = layout.cells(layout.id_column)
    genes = len(set(ids))
    for column in range(layout.grid.width) if genes <= len(ids) / 2 else ():
        is_value = column in layout.columns and not named(layout.names[[column]], "sample(id|name)?")[0]
        if column != layout.id_column and not is_value:
            pairs = pd.DataFrame({"id": ids, "other": layout.cells(column)}).drop_duplicates()
            others = pairs["other"].nunique()
            if min(genes, others) > 1 and len(pairs) > 0.9 * max(genes * others, len(ids)):
                raise Refusal(
                    f"The table has a row for each gene in each sample (columns {letter(layout.id_column)} "
                    f"and {letter(column)}). Pivot it, so that each sample has a column and each gene a row."
                )


def _has_genes(names: Array) -> bool:
    """A few genes beside many clinical columns, as Xena's browser exports them."""
    return gene_evidence(names[~named(names, CLINICAL)]) == 2
