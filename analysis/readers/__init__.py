"""Reading uploaded tables. Each is read, asked about or refused, never guessed at in silence."""

from exprism.analysis.readers.formats.gmt import GeneSets, read_gene_sets
from exprism.analysis.readers.formats.outrider import read_calls
from exprism.analysis.readers.reading import Reading, SampleTable, cohort_tables, read_cohort, read_samples
from exprism.analysis.readers.receipt import FileRecord, Question, Receipt
from exprism.analysis.readers.tables.files import Source, sources
from exprism.analysis.readers.tcga import read_tcga

__all__ = [
    "FileRecord",
    "GeneSets",
    "Question",
    "Reading",
    "Receipt",
    "SampleTable",
    "Source",
    "cohort_tables",
    "read_calls",
    "read_cohort",
    "read_gene_sets",
    "read_samples",
    "read_tcga",
    "sources",
]
