"""GEO series matrices: lines that describe the series and its samples, and then a table of probes."""

import re
from collections import defaultdict

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.expression.matrix import Features
from exprism.analysis.readers.tables.grid import Grid, NoTable, joined
from exprism.analysis.readers.tables.numbers import matches
from exprism.analysis.util.wording import counted, listed

_DESCRIBES_SAMPLE = r"title|description|platform_id|(source_name|organism|characteristics)_ch\d"


def geo_layout(grid: Grid) -> Layout | None:
    if not _is_geo(grid):
        return None
    first = grid.first_cells
    begin, end = (np.flatnonzero(matches(first, f"!series_matrix_table_{mark}")) for mark in ("begin", "end"))
    if not len(begin) or not len(end):
        raise Refusal(
            "This GEO file does not reach “!series_matrix_table_end”. Download the series matrix again."
        )
    header, about = int(begin[0]) + 1, grid.text(np.arange(begin[0]))
    rows = np.arange(header + 1, end[0])
    if not len(rows) or grid.width < 2:
        raise _no_values(about)
    names, columns = grid.row(header), np.arange(1, grid.width)
    processing = " ".join(_lines(about, "sample_data_processing")[:, 1])
    variables, probes = _variables(about), Features.PROBES
    return Layout(
        grid, header, names, rows, columns, features=probes, variables=variables, description=processing
    )


def geo_samples(grid: Grid) -> Grid | None:
    """What a series matrix says of its samples, with a row for each."""
    if not _is_geo(grid):
        return None
    about = grid.text(np.flatnonzero(matches(grid.first_cells, "!sample_.*")))
    accessions = dict(zip(["accession"], _lines(about, "sample_geo_accession"), strict=False))
    columns = [[name, *cells[1:]] for name, cells in (accessions | _variables(about)).items()]
    return Grid(joined(list(row)) for row in zip(*columns, strict=True))


def _is_geo(grid: Grid) -> bool:
    return bool(matches(grid.head[:, 0], "!(series|sample)_.*").any())


def _lines(about: Array, pattern: str) -> Array:
    return about[matches(about[:, 0], f"!({pattern})")]


def _no_values(about: Array) -> NoTable:
    samples = (_lines(about, "sample_geo_accession")[:1, 1:] != "").sum()
    files = [url.rpartition("/")[2] for url in _lines(about, "series_supplementary_file")[:, 1:2].ravel()]
    return NoTable(
        f"This GEO series matrix describes {counted(samples, 'sample')} but holds no values, as is usual for "
        "RNA-seq. Upload the counts from the supplementary files on the series' GEO page"
        + (f" ({listed(files)})" if files else "")
        + ", with this file as their sample table."
    )


def _variables(about: Array) -> dict[str, Array]:
    """A characteristic, `stage: II`, is found by its name: GEO does not keep each on one line."""
    variables: dict[str, Array] = defaultdict(lambda: np.full(about.shape[1], "", object))
    for title, *cells in _lines(about, f"sample_({_DESCRIBES_SAMPLE})"):
        field = re.sub(r"^!sample_|_ch1$", "", title.lower())
        channel = field.removeprefix("characteristics")
        for column, cell in enumerate(cells, 1):
            name, colon, value = cell.partition(":")
            is_pair = colon and name and field != channel
            name, value = (name.strip() + channel, value.strip()) if is_pair else (field, cell)
            if value:
                variables[name][column] = "; ".join(filter(None, [variables[name][column], value]))
    return dict(variables)
