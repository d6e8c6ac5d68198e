"""Sorting the files of an upload, by what they hold, into expression tables and others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress
from exprism.analysis.readers.expression.matrix import Matrix
from exprism.analysis.readers.formats.gmt import GeneSets
from exprism.analysis.readers.formats.registry import read_file, side_table
from exprism.analysis.readers.receipt import FileRecord, Log
from exprism.analysis.readers.tables.archives import each_file
from exprism.analysis.readers.tables.files import SideTable, Source, open_sheets
from exprism.analysis.readers.tables.grid import NoTable
from exprism.analysis.readers.tables.limits import check_size

MOST_SIDE_TABLES = 20


@dataclass
class Upload:
    matrices: list[Matrix] = field(default_factory=list)
    side_tables: list[SideTable] = field(default_factory=list)
    gene_sets: dict[str, GeneSets] = field(default_factory=dict)
    files: list[FileRecord] = field(default_factory=list)

    def add(self, content: Matrix | GeneSets | SideTable, file: FileRecord) -> None:
        self.files.append(file)
        if isinstance(content, GeneSets):
            self.gene_sets[file.name] = content
        elif isinstance(content, SideTable):
            if len(self.side_tables) == MOST_SIDE_TABLES:
                raise NoTable(content.refusal)
            self.side_tables.append(content)
        else:
            # Files with the same genes share one list of them, which is far larger than a sample's values.
            if self.matrices and content.genes.equals(self.matrices[-1].genes):
                content = replace(content, genes=self.matrices[-1].genes)
            self.matrices.append(content)
            check_size(len(content.genes), sum(len(each.samples) for each in self.matrices))


def read_upload(given: Sequence[Source], like: Units | None, log: Log, progress: Progress) -> Upload:
    upload = Upload()
    for number, (done, source) in enumerate(each_file(given, log), 1):
        progress(0.8 * done, f"Reading file {number:,}")
        alone = len(given) == 1 and source is given[0]
        with log.about(source.name):
            upload.add(*read_file(source, "sheet" if alone else f"sheet_{number}", alone, like, log))
    if upload.matrices:
        return upload
    for name, sets in upload.gene_sets.items():
        raise Refusal(f"{name}: This GMT file has {sets.size}, and no values. Upload an expression table.")
    raise Refusal(f"{upload.side_tables[0].name}: {upload.side_tables[0].refusal}")


def open_sample_tables(given: Sequence[Source], log: Log) -> tuple[list[SideTable], list[FileRecord]]:
    tables: list[SideTable] = []
    files: list[FileRecord] = []
    for _, source in each_file(given, log):
        with log.about(source.name):
            if len(tables) == MOST_SIDE_TABLES:
                raise Refusal(
                    f"There are more than {MOST_SIDE_TABLES} sample tables, the limit. Join some of them."
                )
            grids, file = open_sheets(source)
        tables.append(side_table(source.name, grids))
        files.append(file.model_copy(update={"describes_samples": True}))
    return tables, files
