"""The methods of an analysis in words, and the literature that they cite."""

import re
import tomllib
from collections.abc import Iterable

from exprism.analysis.method import Results
from exprism.analysis.shipped import ROOT


def paragraphs(results: Results) -> list[str]:
    return list(filter(None, [results.caution, *(result.methods_paragraph() for result in results.values())]))


def citations(texts: Iterable[str]) -> list[str]:
    """In full, the works that these paragraphs name or rest on. Any folder may have a `citations.toml`."""
    text, known = " ".join(texts), dict[str, str]()
    for path in ROOT.glob("analysis/*/citations.toml"):
        known |= tomllib.loads(path.read_text(encoding="utf-8"))
    return sorted(citation for mention, citation in known.items() if re.search(rf"\b({mention})\b", text))
