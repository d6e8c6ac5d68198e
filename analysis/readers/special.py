"""Tables that would parse but are no plain expression matrix. Each is refused by name."""

import re

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.grid import Grid, NoTable
from exprism.analysis.readers.names import STATISTIC, named
from exprism.analysis.readers.numbers import matches
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

_MEASURES = (r"counts?|numreads|readcount", r"tpm", r"[fr]pkm", r"cpm")


def check_format(grid: Grid) -> None:
    """Formats with rules of their own, known by their first cells."""
    first = grid.text(np.arange(min(grid.height, 500)), np.arange(3))
    if matches(first[:1, 0], r"#1\.[23]").any():
        raise Refusal(
            "This is a GCT file. Delete its first two rows and any rows that describe samples, and save it as TSV."
        )
    if matches(first[:, 0], r"!(series|sample)_.*").any():
        raise Refusal(
            "This is a GEO series matrix, which holds probes rather than genes or, for RNA-seq, no values at all. "
            "Upload a table by gene, such as the counts among the series' supplementary files."
        )
    if matches(first[:1, 0], "N_unmapped").any() and first[0, 2]:
        raise Refusal(
            "This is STAR's ReadsPerGene file: columns B, C and D count one sample as unstranded, forward and "
            "reverse. Keep column A and the one that fits your library."
        )
    if matches(first[:, 1], r"https?://.*").all() and grid.height:
        raise NoTable(
            "This is a list of gene sets (GMT). Upload a table of expression values, genes by samples."
        )


def check_names(names: Array) -> None:
    """The columns of numbers must all be samples, measured in one way."""
    if len(statistics := names[named(names, STATISTIC)]):
        raise Refusal(
            f"This is a table of results, not of expression: it has the columns {listed(statistics)}. "
            "Upload the table that has a value for each gene in each sample, without those columns."
        )
    kinds = [names[matches(names, rf"(.*[^a-z])?({measure})([^a-z].*)?")] for measure in _MEASURES]
    examples = dict.fromkeys(kind[0] for kind in kinds if len(kind))
    if len(examples) > 1:
        raise Refusal(
            f"The columns hold different measures ({listed(examples)}), not just different samples. "
            "Keep the gene ids and the columns of one measure, the counts if there are any."
        )


def check_ids(ids: Array) -> None:
    transcripts = ids[matches(ids, r"ENS[A-Z]{0,4}T\d{11}.*|[NX][MR]_\d+(\.\d+)?")]
    if len(transcripts) > len(ids) / 2:
        raise Refusal(
            f"The ids are those of transcripts ({listed((re.split(r'[|]', name)[0] for name in transcripts), 3)}), not genes. "
            "Sum them by gene with a transcript-to-gene table, as tximport does, or upload gene-level output."
        )
