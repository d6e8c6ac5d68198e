"""Sorting the files of an upload, by what they hold, into expression tables and others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from exprism.analysis.core.units import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress
from exprism.analysis.readers.expression.matrix import Matrix
from exprism.analysis.readers.expression.reading import read_matrix
from exprism.analysis.readers.formats.geo import as_sample_table
from exprism.analysis.readers.formats.gmt import GeneSets, is_gmt, sets_in
from exprism.analysis.readers.formats.h5ad import is_h5ad, read_h5ad
from exprism.analysis.readers.formats.registry import check_not_samples, find_layout
from exprism.analysis.readers.receipt import FileRecord, Log
from exprism.analysis.readers.tables.archives import each_file
from exprism.analysis.readers.tables.files import Source, choose_sheet, open_sheets, record
from exprism.analysis.readers.tables.grid import Grid, NoTable
from exprism.analysis.readers.tables.limits import check_size
from exprism.analysis.util.wording import listed

MOST_EXTRAS = 20


@dataclass(frozen=True, eq=False)
class Extra:
    """A file with no expression values. It must turn out to describe the genes or the samples."""

    name: str
    grids: list[Grid]
    refusal: str = ""
    """Why it is no expression table."""

    @property
    def examples(self) -> str:
        return listed(self.grids[0].first_cells[-3:]) or "no rows"


@dataclass
class Batch:
    parts: list[Matrix] = field(default_factory=list)
    extras: list[Extra] = field(default_factory=list)
    gene_sets: dict[str, GeneSets] = field(default_factory=dict)
    files: list[FileRecord] = field(default_factory=list)

    def add(self, part: Matrix) -> None:
        """Files with the same genes share one list of them, which is far larger than a sample's values."""
        if self.parts and part.genes.equals(self.parts[-1].genes):
            part = replace(part, genes=self.parts[-1].genes)
        self.parts.append(part)
        check_size(len(part.genes), sum(len(each.samples) for each in self.parts))


def read_batch(given: Sequence[Source], like: Units | None, log: Log, progress: Progress) -> Batch:
    batch = Batch()
    for position, (done, source) in enumerate(each_file(given, log)):
        progress(0.8 * done, f"Reading file {position + 1:,}")
        alone = len(given) == 1 and source is given[0]
        with log.about(source.name):
            _read_file(source, "sheet" if alone else f"sheet_{position + 1}", like, batch, log)
    for name, sets in () if batch.parts else batch.gene_sets.items():
        raise Refusal(f"{name}: This GMT file has {sets.size}, and no values. Upload an expression table.")
    if not batch.parts:
        raise Refusal(f"{batch.extras[0].name}: {batch.extras[0].refusal}")
    return batch


def _read_file(source: Source, sheet_key: str, like: Units | None, batch: Batch, log: Log) -> None:
    if is_h5ad(source):
        batch.add(read_h5ad(source, log))
        return batch.files.append(record(source, "AnnData"))
    grids, file = open_sheets(source)
    if is_gmt(source.name, grids[0]):
        batch.gene_sets[source.name] = sets_in(grids[0])
        return batch.files.append(file)
    try:
        layout = choose_sheet(grids, find_layout, sheet_key, f"the expression table of {source.name}", log)
        if sheet_key != "sheet":
            check_not_samples(layout)
    except NoTable as refusal:
        if len(batch.extras) == MOST_EXTRAS:
            raise
        batch.extras.append(Extra(source.name, list(map(as_sample_table, grids)), str(refusal)))
        return batch.files.append(file)
    part = read_matrix(layout, source.name, sheet_key == "sheet", like, log)
    batch.add(part)
    kind = ", ".join(filter(None, [part.format, file.format]))
    return batch.files.append(file.model_copy(update={"format": kind}))


def open_tables(given: Sequence[Source], log: Log) -> tuple[list[Extra], list[FileRecord]]:
    """Files that were given as sample tables."""
    tables: list[Extra] = []
    files: list[FileRecord] = []
    for _, source in each_file(given, log):
        with log.about(source.name):
            if len(tables) == MOST_EXTRAS:
                raise Refusal(
                    f"There are more than {MOST_EXTRAS} sample tables, the limit. Join some of them."
                )
            grids, file = open_sheets(source)
        tables.append(Extra(source.name, list(map(as_sample_table, grids))))
        files.append(file.model_copy(update={"describes_samples": True}))
    return tables, files
