"""What the names of rows and columns say about them. Patterns are for `matches`, on `squashed` names."""

import re
from collections.abc import Iterable

import numpy as np

from exprism.analysis.genes.identifiers import IdType, id_type, spread, symbol_lookup
from exprism.analysis.readers.numbers import matches
from exprism.analysis.stored import Array

GENE_ID = (
    r"(ensembl|entrez|ncbi|hugo|hgnc|mgi|external|official)?(genes?|features?|probe(set)?s?|tracking|target)?"
    r"(stable)?(ids?|names?|symbols?|identifier)?(version)?|idref|ensg|rownames|hybridizationref"
)
"""These two also match a blank."""
SAMPLE_ID = (
    r"(bcr)?(samples?|patients?|cases?|subject|donor|run|library|file|submitter)?(ids?|names?|barcode)?"
)
LENGTH = r"(gene|exon|exonic|transcript|feature)?(length|len|width)(bp)?"
ANNOTATION = (
    rf"{GENE_ID}|{LENGTH}|.*entrez.*|eff(ective)?length|(gene)?(chr|chrom|chromosome|seqnames?|start|end|stop|strand)"
    r"(name|position|pos|bp)?|gc(content|percent)?|taxid|x|x0|unnamed0|index|no|row|rank|"
    r"(row|grand)?(total|sum|mean|average|avg|median|sd|stdev|variance|min|max)s?(counts?|reads|expression)?"
)
STATISTIC = r"(adj)?p(val|value)(adj|adjust|adjusted)?|padj|fdr|qval(ue)?|basemean|.*(log2?fc|foldchange).*"
CLINICAL = r"age|sex|gender|batch|group|condition|stage|grade|event|time|(vital)?status|(os|pfi|dfs)(event|days|months|time|status|ind)"
_OTHER_GENES = (
    r"ENS[A-Z]*[GT]\d{11}.*|WBGene\d+|FBgn\d+|Y[A-P][LR]\d{3}[WC].*|AT.G\d{5}|ILMN_\d+|.+_at|.+\|\d+"
)


def squashed(names: Iterable[str]) -> Array:
    """`geneid` for `Gene ID`, `gene_id` and `#gene.id`."""
    return np.array([re.sub(r"[\W_]", "", name.lower()) for name in names], object)


def named(names: Iterable[str], pattern: str) -> Array:
    return matches(squashed(names), pattern)


def surely_genes(names: Array) -> Array:
    """Which names are those of genes. Numbers, old symbols and the likes of `C3` also name samples."""
    lookup = symbol_lookup()
    current = np.array([lookup.get(name.upper(), "").upper() == name.upper() for name in names], bool)
    return (current & ~matches(names, r".?\d*")) | matches(names, _OTHER_GENES)


def gene_evidence(names: Array) -> int:
    """2 if these are genes, 1 if they may be, else 0."""
    names = np.array(spread(names[names != ""].tolist()), object)
    if surely_genes(names).sum() > len(names) / 4:
        return 2
    return int(id_type(names) is not IdType.UNKNOWN and not counts_up(names))


def counts_up(names: Array) -> bool:
    """Whether these are 1, 2, 3 and so on."""
    return len(names) > 2 and any(
        all(name == str(i) for i, name in enumerate(names, first)) for first in (0, 1)
    )
