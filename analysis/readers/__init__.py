"""Reading uploaded tables. Each is read, asked about or refused, never guessed at in silence."""

from exprism.analysis.readers.files import Source
from exprism.analysis.readers.reading import Reading, SampleTable, cohort_tables, read_cohort, read_samples
from exprism.analysis.readers.receipt import FileRecord, Question, Receipt

__all__ = [
    "FileRecord",
    "Question",
    "Reading",
    "Receipt",
    "SampleTable",
    "Source",
    "cohort_tables",
    "read_cohort",
    "read_samples",
]
