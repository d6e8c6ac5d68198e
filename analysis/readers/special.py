"""Tables that would parse but are no plain expression matrix. Each is refused by name."""

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.grid import Grid, NoTable
from exprism.analysis.readers.names import CLINICAL, STATISTIC, gene_evidence, named
from exprism.analysis.readers.numbers import matches
from exprism.analysis.stored import Array
from exprism.analysis.wording import listed

_FORMATS = {
    r"#1\.[23]\t.*": "This is a GCT file. Delete its first two rows and any rows that describe samples.",
    r"!(series|sample)_.*": (
        "This is a GEO series matrix, which holds probes rather than genes or, for RNA-seq, an empty table. "
        "Upload a table by gene, such as the counts among the series' supplementary files."
    ),
    r"N_unmapped\t\d+\t\d+": (
        "This is STAR's ReadsPerGene file: columns B, C and D count one sample as unstranded, forward and "
        "reverse. Keep column A and the one that fits your library."
    ),
    r"[^\t]+\thttps?://\S+\t\D.*": "This is a list of gene sets (GMT). Upload a table of expression values.",
}
_MEASURES = ("counts?|numreads|readcount", "tpm", "[fr]pkm", "cpm")


def check_format(grid: Grid) -> None:
    """Formats with rules of their own, known by the first three cells."""
    start = np.array(
        ["\t".join(row) for row in grid.text(np.arange(min(grid.height, 1)), np.arange(3))], object
    )
    for pattern, message in _FORMATS.items():
        if matches(start, pattern).any():
            raise Refusal(message)


def check_table(ids: Array, names: Array, is_value: Array) -> None:
    """One side must be genes, and the other samples that were all measured in one way."""
    values = names[is_value]
    for side in (ids, values):
        if len(transcripts := side[matches(side, r"ENS[A-Z]*T\d{11}.*|[NX][MR]_[\d.]+")]) > len(side) / 2:
            raise Refusal(
                f"The ids, such as {transcripts[0].partition('|')[0]}, are of transcripts, not genes. "
                "Sum them with a transcript-to-gene table, as tximport does, or upload gene-level output."
            )
    if gene_evidence(values) == 2:
        return
    if len(statistics := values[named(values, STATISTIC)]):
        raise Refusal(
            f"This is a table of results, not of expression: it has the columns {listed(statistics)}. "
            "Upload the table that has a value for each gene in each sample, without those columns."
        )
    kinds = (values[matches(values, rf"(.*[^a-z])?({measure})([\W_].*)?")] for measure in _MEASURES)
    if len(examples := dict.fromkeys(kind[0] for kind in kinds if len(kind))) > 1:
        raise Refusal(
            f"The columns hold different measures ({listed(examples)}), not just different samples. "
            "Keep the gene ids and the columns of one measure, the counts if there are any."
        )
    if len(clinical := names[named(names, f"(demographic)?({CLINICAL})")]) and gene_evidence(ids) < 2:
        raise NoTable(f"This has {listed(clinical, 3)} but no genes. Upload it as the sample table instead.")
