"""What the names of rows and columns say about them. The patterns are for `named`."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import IdType, guess_species, id_type, plain_id, spread
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.readers.tables.numbers import is_missing, matches

NONE, POSSIBLE, CERTAIN = range(3)
_SOURCE, _FEATURE = "(ensembl|entrez|ncbi|hugo|hgnc|mgi|external|official)", "(gene|feature|probe|probeset)s?"
GENE_ID = (
    rf"{_SOURCE}?({_FEATURE}|tracking|target)?(stable)?(id|name|symbol|identifier)s?(version)?|"
    rf"{_SOURCE}?{_FEATURE}|ensembl|entrez|hugo|hgnc|idref|ensg|rownames"
)
SAMPLE_ID = r"(bcr)?(sample|patient|case|subject|donor|run|library|submitter)s?(id|name|barcode)?|id|name"
_SYMBOL = rf"{_SOURCE}?(gene|feature)(short)?(name|symbol)s?|{_SOURCE}?symbols?"
LENGTH = r"(gene|exon|exonic|transcript|feature)?(length|width)(bp)?"
ANNOTATION = (
    rf"{LENGTH}|eff(ective)?length|(gene)?(chr|chrom|chromosome|seqnames?|strand)(name)?|gc(content|percent)|"
    r"(gene)?(start|end)(position|pos|bp)|chr(om)?(start|stop|end)|taxid|unnamed0|"
    r"(row|grand)?(total|sum|mean|average|avg|median|stdev|variance)s?(counts?|reads)?"
)
ANNOTATION_OR_SAMPLE = r"(gene)?(start|end|stop)|pos|position|tss|gc|x|index|no|row|rank|sd|min|max"
STATISTIC = r"(adj)?p(val|value)(adj|adjust|adjusted)?|padj|fdr|qval(ue)?|basemean|.*(log2?fc|foldchange).*"
CLINICAL = (
    r"age|sex|gender|batch|group|condition|stage|grade|event|time|(vital)?status|os|futime|fustat|"
    r"(os|dss|pfi|pfs|dfi|dfs|rfs|survival|vital)[_. ]?(event|days|months|years|time|status|ind)"
)
DATE = r"\d{4}-\d\d-\d\d.*|\d+:\d\d:\d\d.*|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?[-. ]+[a-z]{3}|[a-z]{3}[-. ]\d\d"
PROBE = r"ILMN_\d+|\d+_.?_?at|A_\d\d_P\d+"
TRANSCRIPT = r"ENS[A-Z]*T\d{11}.*|[NX][MR]_[\d.]+"
_OTHER_GENES = rf"ENS[A-Z]*[GT]\d{{11}}.*|WBGene\d+|FBgn\d+|Y[A-P][LR]\d{{3}}[WC].*|AT.G\d{{5}}|{PROBE}"


def named(names: Iterable[str], pattern: str) -> Array:
    """Which names fit, whatever their case and punctuation: `Gene ID` and `#gene_id` both fit `geneid`."""
    return matches(
        pc.replace_substring_regex(pa.array(list(names), pa.string()), "[[:punct:] ]", ""), pattern
    )


def mostly(names: Array, pattern: str) -> bool:
    """Whether most of the names, as they are written, fit."""
    some = names[:: len(names) // 2000 + 1]
    return bool(2 * matches(some, pattern).sum() > len(some))


def surely_genes(names: Array) -> Array:
    """Which names are those of genes. Numbers, old symbols and the likes of `C3` also name samples."""
    current = np.array(list(map(human_genes().is_current, names)), bool)
    return (current & ~matches(names, r".?\d*")) | matches(names, _OTHER_GENES)


def gene_evidence(names: Array) -> int:
    """How strongly a list of names suggests genes."""
    names = np.array(spread(names[names != ""].tolist()), object)
    if surely_genes(names).sum() > len(names) / 4:
        return CERTAIN
    return POSSIBLE if id_type(names) is not IdType.UNKNOWN and not row_numbers(names, len(names)) else NONE


def are_genes(names: Array) -> bool:
    return gene_evidence(names) == CERTAIN


def row_numbers(names: Array, rows: int) -> bool:
    """Whether these number a table's rows. They would pass for Entrez ids, but those lie far wider apart."""
    return len(names) > 2 and all(n.isdecimal() and len(n) < 8 and int(n) <= 4 * rows for n in names)


def are_replicates(names: Array, others: Array) -> bool:
    """Whether these are a few groups, briefly numbered (`wt1`, `wt2`, `ko1`...), and the others are words."""
    if len(names) > 100 or not matches(names, r"(\D+\d\d?)+").all() or matches(others, r".*\d.*").any():
        return False
    groups = {re.sub(r"\d", "", name) for name in names}
    return 2 <= len(groups) <= len(names) / 3 and not are_genes(names)


def are_symbols(title: str, names: Array) -> bool:
    """Whether a column holds genes' symbols: known ones, or any short names under a title that says so."""
    names = names[~is_missing(names)]
    if id_type(names) is IdType.SYMBOL:
        return True
    return bool(named([title], _SYMBOL)[0] and mostly(names, r"\S*[a-z]\S*"))


def are_entrez_ids(numbers: Array, genes: Array) -> bool:
    """Whether each row's number is the Entrez id of its gene, as no sample's counts would be."""
    if len(set(numbers)) < 0.8 * len(numbers) or not mostly(numbers, r"\d+(\.0)?"):
        return False
    for known in map(catalogue, {Species.HUMAN, guess_species(genes.tolist())}):
        pairs = [
            (known.lookup.get(number.removesuffix(".0")), known.lookup.get(plain_id(gene)))
            for number, gene in zip(numbers, genes, strict=True)
        ]
        if sum(by_number == by_name is not None for by_number, by_name in pairs) > max(len(pairs) / 4, 2):
            return True
    return False
