"""Finding the cells of a sample table that name the cohort's samples."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from exprism.analysis.readers.expression.lanes import library_of
from exprism.analysis.readers.tables.files import stem

_BARCODE = re.compile(r"tcga\.\w\w\.\w{4}(\.\d\d.*)?")
_FROM_TOOLS = re.compile(
    r"(?i)(?<=[^._ -])([._ -]?(ReadsPerGene|Aligned\.sortedByCoord|Aligned)|"
    r"[._ -](quant|abundance|rsem|htseq|(read_?)?counts?|tpm|[fr]pkm|markdup))$"
)
_PATIENT, _SAMPLE, _VIAL = 12, 15, 16
"""The lengths of a TCGA barcode that name each."""


@dataclass(frozen=True)
class Matches:
    rows: dict[str, list[int]]
    """For each sample that was found, the places where it was."""
    by_key: list[str]
    by_barcode: list[str]
    by_patient: list[str]
    clashes: list[str]
    """Names that differ only in case or punctuation, so that the match is in doubt."""


def bare(name: str) -> str:
    """Without the folders and endings that a pipeline gave it."""
    return _FROM_TOOLS.sub("", stem(re.sub(r"(?i)[._-]sorted(?=\.bam$)", "", name)))


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """What is left of a name after R, a spreadsheet or a pipeline has had it."""
    plain = re.sub(r"[^\w+]|_", ".", unicodedata.normalize("NFKC", bare(name)).casefold())
    # GEO puts a sample's accession before the name of each of its files.
    plain = re.sub(r"^x(?=\d)|(?<=^gsm)(\d+)\..*", r"\1", plain)
    return plain.lstrip("0") or plain if plain.isdigit() else plain


def barcode(name: str) -> str:
    """The key of a TCGA barcode; blank for any other name."""
    return plain if _BARCODE.fullmatch(plain := key(name)) else ""


def patient_of(name: str) -> str:
    return barcode(name)[:_PATIENT]


def match_samples(keys: dict[str, str], cells: Sequence[str]) -> Matches:
    """Match names, given with their keys: exactly, then by key, then as barcodes of which one is longer."""
    exact, keyed, longer = (defaultdict[str, list[int]](list) for _ in range(3))
    for row, cell in enumerate(cells):
        exact[cell if cell in keys or library_of(cell) not in keys else library_of(cell)].append(row)
    found = Matches({name: exact[name] for name in keys if name in exact}, [], [], [], [])
    if len(found.rows) == len(keys):
        return found
    for cell, rows in exact.items():
        if cell and cell not in keys:
            keyed[key(cell)] += rows
    for plain, rows in keyed.items():
        for length in (_VIAL, _SAMPLE, _PATIENT) if _BARCODE.fullmatch(plain) else ():
            longer[plain[:length]] += rows

    taken: dict[str, str] = {}
    for name, plain in keys.items():
        if name in found.rows:
            continue
        if library_of(name) in exact:
            found.rows[name] = exact[library_of(name)]
        elif plain in keyed:
            spellings = {cells[row] for row in keyed[plain]}
            if taken.setdefault(plain, name) != name or len(spellings) > 1:
                found.clashes.extend(sorted({name, taken[plain], *spellings}))
            found.rows[name] = keyed[plain]
            found.by_key.append(name)
        elif _BARCODE.fullmatch(plain):
            shorter = (plain[:length] for length in (_VIAL, _SAMPLE, _PATIENT) if plain[:length] in keyed)
            if shared := plain if plain in longer else next(shorter, ""):
                found.rows[name] = longer[shared] if shared == plain else keyed[shared]
                (found.by_patient if len(shared) == _PATIENT else found.by_barcode).append(name)
    return found
