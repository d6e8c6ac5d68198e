"""The species whose genes are shipped, and every name by which each of those genes is known."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

import pandas as pd

from exprism.analysis.shipped import PRECOMPUTED

CODING = "protein-coding"
_COLUMNS = ["symbol", "ensembl", "entrez", "type", "name", "band", "former", "aliases", "human_symbol"]


class Species(StrEnum):
    HUMAN = "human"
    MOUSE = "mouse"
    RAT = "rat"
    ZEBRAFISH = "zebrafish"
    FLY = "fly"
    WORM = "worm"
    YEAST = "yeast"
    PIG = "pig"
    MACAQUE = "macaque"
    OTHER = "other"

    @property
    def label(self) -> str:
        return "other or unknown" if self is Species.OTHER else str(self)


STABLE_IDS = {
    Species.HUMAN: r"ENSG\d{11}",
    Species.MOUSE: r"ENSMUSG\d{11}",
    Species.RAT: r"ENSRNOG\d{11}",
    Species.ZEBRAFISH: r"ENSDARG\d{11}",
    Species.FLY: r"FBGN\d+",
    Species.WORM: r"WBGENE\d+",
    Species.YEAST: r"Y[A-P][LR]\d{3}[WC](-[A-Z])?",
    Species.PIG: r"ENSSSCG\d{11}",
    Species.MACAQUE: r"ENSMMUG\d{11}",
    Species.OTHER: r"ENS[A-Z]+G\d{11}|AT.G\d{5}",
}
"""In capitals. The first that fits counts."""


@dataclass(frozen=True, eq=False)
class Catalogue:
    table: pd.DataFrame
    """Indexed by current symbol: ensembl, entrez, type, name, band, former symbol, aliases, human_symbol."""

    @cached_property
    def lookup(self) -> dict[str, str]:
        """Any name, in capitals -> the current symbol that a file means by it.

        An id or symbol outranks a former symbol, and that an alias. An alias of several genes stands for
        the only protein-coding one among them, or else for none.
        """
        aliases = self._pairs("aliases")
        coding = aliases[aliases["symbol"].isin(self._coding)]
        unique = [pairs.drop_duplicates("name", keep=False) for pairs in (aliases, coding)]
        lookup: dict[str, str] = {}
        for pairs in (*unique, *map(self._pairs, ("former", "ensembl", "entrez"))):
            lookup.update(zip(pairs["name"], pairs["symbol"], strict=True))
        lookup.update(zip(self.table.index.str.upper(), self.table.index, strict=True))
        return lookup

    def symbol(self, name: str) -> str:
        """The current symbol, or "". Case counts only where it tells genes apart, as the fly's dl and Dl."""
        return name if name in self.table.index else self.lookup.get(name.upper(), "")

    def is_current(self, name: str) -> bool:
        return self.lookup.get(name.upper(), "?").upper() == name.upper()

    def meanings(self, name: str) -> list[str]:
        """Every gene that a person could mean. A current symbol means only its own."""
        shared = None if self.is_current(name) else self._shared_aliases.get(name.upper())
        return shared or list(filter(None, [self.symbol(name)]))

    def is_coding(self, symbol: str) -> bool:
        return symbol in self._coding

    @cached_property
    def _coding(self) -> frozenset[str]:
        """Without provisional records and readthroughs, which borrow the names of real genes."""
        table = self.table
        borrowing = table.index.str.match(r"LOC\d") | table["name"].str.contains("readthrough")
        return frozenset(table.index[(table["type"] == CODING) & ~borrowing])

    @cached_property
    def _shared_aliases(self) -> dict[str, list[str]]:
        pairs = pd.concat([self._pairs("former"), self._pairs("aliases")]).drop_duplicates()
        shared: dict[str, list[str]] = {}
        for symbol, name in pairs[pairs["name"].duplicated(keep=False)].to_numpy():
            shared.setdefault(name, []).append(symbol)
        return shared

    def _pairs(self, column: str) -> pd.DataFrame:
        """symbol, name."""
        cells = self.table[column]
        names = cells[cells != ""].str.upper().str.split("|").explode().rename("name")
        return (names[~names.str.isdigit()] if column == "aliases" else names).reset_index().drop_duplicates()


@cache
def catalogue(species: Species) -> Catalogue:
    """Empty for a species that is not shipped."""
    table = pd.DataFrame()
    if species is not Species.OTHER:
        path = PRECOMPUTED / "genes" / f"{species}.tsv.xz"
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    if species is Species.HUMAN:
        table["human_symbol"] = table["symbol"]
    return Catalogue(table.reindex(columns=_COLUMNS, fill_value="").astype(object).set_index("symbol"))


def human_genes() -> Catalogue:
    return catalogue(Species.HUMAN)
