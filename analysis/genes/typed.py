"""Making sense of genes and gene sets as people type or paste them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import COLLECTIONS, set_names

MOST_CANDIDATES = 500


def split_names(text: str) -> list[str]:
    """Names from a spreadsheet column, a sentence or an R vector, each once. The fly's `l(2)gl` is one."""
    names = re.findall(r"\b[A-Za-z]{1,2}\(\w+\)[\w.-]*|[\w.@/:-]+", re.sub(r"\bc\(", " ", text))
    return list(dict.fromkeys(filter(None, (name.strip(".:-") for name in names))))


def candidate_names(names: Sequence[str]) -> tuple[str, ...]:
    if len(names) > MOST_CANDIDATES:
        raise Refusal(f"That is {len(names):,} genes. Up to {MOST_CANDIDATES} can be checked one by one.")
    return tuple(names)


@lru_cache(maxsize=8)
def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.upper())


def has_words(name: str, text: str) -> bool:
    """Whether a set's name has all the words that were typed."""
    return bool(words := _words(text)) and all(word in name.upper() for word in words)


def search_sets(text: str) -> list[tuple[str, str]]:
    """The collection and name of each shipped set whose name has all the words, Hallmark first."""
    return [
        (short_name, name)
        for short_name in (COLLECTIONS if text else ())
        for name in sorted((name for name in set_names(short_name) if has_words(name, text)), key=len)
    ]
