"""Refusing tables that would parse, but hold no expression."""

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.species import human_genes
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.tables.grid import Grid, NoTable, letter
from exprism.analysis.readers.tables.names import CLINICAL, STATISTIC, are_genes, named
from exprism.analysis.readers.tables.numbers import matches
from exprism.analysis.util.wording import listed

_NO_VALUES = "This table describes genes and holds no expression values. Upload it with the expression files."
_PLATFORM_LINE = r"\^(platform|annotation|database).*|!(platform|annotation)_.*|#ID =.*|\[Heading\]"
_DESCRIBES_GENES = (
    r"(range|chrom|probe|transcript|tx|cds)?(start|stop|end)(bp)?|totalprobes|gi|omim(geneid)?|col|row|"
    r"(probeset|transcriptcluster|arrayaddress|transcript|tx|taxon|ncbitaxon|homologene)id|dbclasskey|"
    r".*(entrez|ncbigene|orthol|homolog|confidence|identical|percid|gocscore|version|supportn).*|crosshybtype"
)
_MOST_LONG_COLUMNS = 10


def check_not_platform(grid: Grid) -> None:
    if matches(grid.head[:, 0], _PLATFORM_LINE).any():
        raise NoTable(_NO_VALUES)


def check_is_expression(layout: Layout) -> None:
    """For a table of no known format whose columns are not genes."""
    titles = layout.names[layout.columns]
    if len(statistics := titles[named(titles, STATISTIC)]):
        raise Refusal(
            f"This is a table of results, not of expression: it has the columns {listed(statistics)}. "
            "Upload the table that has a value for each gene in each sample, without those columns."
        )
    if _is_annotation(layout):
        raise NoTable(_NO_VALUES)
    clinical = layout.names[named(layout.names, f"(demographic)?({CLINICAL})(demographic)?")]
    # Xena's browser exports a few genes beside many clinical columns.
    sides = layout.cells(layout.id_column), titles[~named(titles, CLINICAL)]
    if len(clinical) and not any(map(are_genes, sides)):
        raise NoTable(f"This has {listed(clinical, 3)} but no genes. Upload it as the sample table instead.")


def _is_annotation(layout: Layout) -> bool:
    """Its numbers may be positions, scores or Entrez ids, none of which is a sample."""
    titles = layout.names[layout.columns]
    if layout.header is None and len(titles) == 1:
        cells, known = layout.grid.column(layout.columns[0], layout.rows[:2000]), human_genes().lookup
        # Even of small counts, a third are no gene's number.
        return bool(len(set(cells)) >= 20 and np.mean([cell in known for cell in cells]) > 0.95)
    return bool((titles != "").any() and named(titles[titles != ""], _DESCRIBES_GENES).all())


def check_not_samples(layout: Layout) -> None:
    """Beside other files, a table of samples with words among its numbers and no genes is a sample table."""
    sides = layout.cells(layout.id_column), layout.names[layout.columns]
    says_sample = named(layout.names[[layout.id_column]], "(sample|patient|run).*")[0]
    if says_sample and len(layout.ignored) and not any(map(are_genes, sides)):
        raise NoTable("This describes samples, and has no genes.")


def check_not_long(layout: Layout) -> None:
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
