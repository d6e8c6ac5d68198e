"""Making sense of genes and gene sets as people type or paste them."""

import re

from exprism.analysis.genes.sets import COLLECTIONS, set_names


def split_names(text: str) -> list[str]:
    """Names from a spreadsheet column, a sentence or an R vector, each once."""
    return list(dict.fromkeys(re.findall(r"[\w.@/:-]+", re.sub(r"\bc\(", " ", text))))


def search_sets(text: str) -> list[tuple[str, str]]:
    """The collection and name of each shipped set whose name has all the words, Hallmark first."""
    words = re.findall(r"[^\W_]+", text.upper())
    return [
        (short_name, name)
        for short_name in COLLECTIONS
        for name in sorted((n for n in set_names(short_name) if all(w in n.upper() for w in words)), key=len)
        if words
    ]
