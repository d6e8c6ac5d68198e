"""Short names for samples whose columns are headed by their alignment files, as featureCounts writes them."""

import re
from dataclasses import replace

from exprism.analysis.readers.expression.matrix import Matrix
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.matching import bare, key

_ALIGNMENT = re.compile(r"(?i).+\.bam")
_OPTIONS = {"short": "without the folders and the ending", "keep": "as in the file"}


def with_short_names(matrix: Matrix, log: Log) -> Matrix:
    """`PBS_1` for `/run7/PBS_1.Aligned.sortedByCoord.out.bam`, unless two samples would be alike."""
    short = {name: bare(name) for name in matrix.samples if _ALIGNMENT.fullmatch(name)}
    names = [short.get(name, name) for name in matrix.samples]
    if not short or len(set(map(key, names))) < len(names):
        return matrix
    if (
        log.ask("names", "How are samples named that have a BAM file’s name?", _OPTIONS, "short", True)
        == "keep"
    ):
        return matrix
    log.note_names(
        "Shortened the names of {}", "sample", [f"{old} to {new}" for old, new in short.items()], 1
    )
    return replace(matrix, samples=names, variables=matrix.variables.rename(index=short))
