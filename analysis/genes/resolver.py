"""What a typed name stands for among a table's genes. Every box, list and command asks here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import full_names, labels, plain_id, species_of
from exprism.analysis.genes.species import catalogue, human_genes
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import listed


@dataclass(frozen=True)
class Meaning:
    symbol: str
    """A name that means this gene alone."""
    full_name: str
    row: int
    """In the table, or -1."""

    def __str__(self) -> str:
        return f"{self.symbol} ({self.full_name})" if self.full_name else self.symbol


class Ambiguous(Refusal):
    """Some names each stand for several genes, of which the user must choose."""

    def __init__(self, choices: dict[str, list[Meaning]]) -> None:
        self.choices = choices
        sentences = (f"“{name}” can mean {' or '.join(map(str, each))}." for name, each in choices.items())
        super().__init__(f"{' '.join(sentences)} Give the symbol of the one that you mean.")


class Resolver:
    def __init__(self, genes: pd.DataFrame) -> None:
        self.genes, self._own = genes, catalogue(species_of(genes))
        self._written = _rows_by(genes["gene"])
        self._ids = _rows_by(genes["gene"].map(plain_id))
        self._symbols = _rows_by(genes["symbol"].str.upper())
        self._orthologues = _rows_by(genes["human_symbol"])

    def identified(self, name: str) -> list[int]:
        """The rows that have this very name as their identifier."""
        return self._written.get(name) or self._ids.get(plain_id(name), [])

    def meanings(self, name: str) -> list[Meaning]:
        """Every gene that it can stand for, those of the table first. None if it is no gene's name."""
        (rows, absent), names = self._candidates(name), human_genes().table["name"]
        return [*map(self._of_row, rows), *(Meaning(symbol, names.get(symbol, ""), -1) for symbol in absent)]

    def only_row(self, name: str) -> int:
        """That of the one gene that it stands for, or -1. Quick enough for thousands of names."""
        if len(own := self.identified(name)) == 1:
            return own[0]
        rows, absent = self._candidates(name)
        return rows[0] if len(rows) == 1 and not absent else -1

    def _candidates(self, name: str) -> tuple[list[int], list[str]]:
        """The rows of the genes that the table has, and the symbols of those that it lacks."""
        spellings = dict.fromkeys([name, name.rstrip(".:"), name.rstrip(".:").replace("-", "")])
        found = next(filter(None, map(self._places, spellings)), {})
        present = [row for row in found if isinstance(row, int)]
        absent = [symbol for symbol in found if isinstance(symbol, str)]
        # A pseudogene or provisional record that borrows the name is no rival, unless it was measured.
        real = [symbol for symbol in absent if self._own.is_coding(symbol) or human_genes().is_coding(symbol)]
        return present, real if present or real else absent

    def _places(self, name: str) -> dict[int | str, None]:
        """A row for each meaning that the table has, and a symbol for each that it lacks."""
        own = self.identified(name)
        symbols = self.genes["symbol"]
        if own and symbols.iat[own[0]].upper() in ("", name.upper()):
            return dict.fromkeys(own)
        if rows := self._symbols.get(name.upper()):
            return dict.fromkeys([row for row in rows if symbols.iat[row] == name] or rows)
        plain = name if name in self._own.table.index else plain_id(name)
        known, by_symbol = self._own.meanings(plain), True
        if not known:
            known, by_symbol = human_genes().meanings(plain), False
        if own and len(known) < 2:
            return dict.fromkeys(own)
        places: list[int | str] = [*own]
        for symbol in known:
            rows = self._symbols.get(symbol.upper()) if by_symbol else self._orthologues.get(symbol)
            places += rows or [symbol]
        return dict.fromkeys(places)

    def _of_row(self, row: int) -> Meaning:
        gene = self.genes.iloc[[row]]
        alone = len(self._symbols.get(gene["symbol"].iat[0].upper(), ())) == 1
        described = full_names(gene).iat[0]
        if alone:
            return Meaning(labels(gene).iat[0], described, row)
        return Meaning(gene["gene"].iat[0], ", ".join(filter(None, [gene["symbol"].iat[0], described])), row)


resolver_of = remembered(Resolver, most=4)
"""Indexing a table takes a tenth of a second, and every part of a page asks."""


def _rows_by(names: pd.Series) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names.tolist()):
        if name:
            rows.setdefault(name, []).append(row)
    return rows


def find(genes: pd.DataFrame, names: Iterable[str]) -> tuple[list[int], list[str]]:
    """The rows that a list of names stands for, each once, and the names that stand for none of them.

    The table's own identifiers are taken as they are. Any other name of several genes raises `Ambiguous`.
    """
    resolver, rows, absent, choices = resolver_of(genes), [], [], {}
    for name in names:
        if (row := resolver.only_row(name)) >= 0:
            rows.append(row)
        elif not (meanings := resolver.meanings(name)) or meanings[0].row < 0:
            absent.append(name)
        else:
            choices[name] = meanings
    if choices:
        raise Ambiguous(choices)
    return list(dict.fromkeys(rows)), absent


def find_one(genes: pd.DataFrame, name: str) -> int:
    """The row of one gene. Raises `Ambiguous`, or `NotFound` with what is known of the name."""
    meanings = resolver_of(genes).meanings(name.strip())
    if not meanings or meanings[0].row < 0:
        raise NotFound(absence(name, meanings))
    if len(meanings) > 1:
        raise Ambiguous({name: meanings})
    return meanings[0].row


def absence(name: str, meanings: Sequence[Meaning]) -> str:
    if not meanings:
        return f"No gene is called “{name}”. Check its spelling."
    verb = "is a known gene, but it is" if len(meanings) == 1 else "are known genes, but they are"
    return f"{listed(meanings)} {verb} not in this cohort’s table."


def name_of(genes: pd.DataFrame, row: int) -> str:
    """A name by which `find_one` gives this row, for a link."""
    return names_of(genes, [row])[0]


def names_of(genes: pd.DataFrame, rows: Sequence[int]) -> list[str]:
    names = labels(genes)
    uses = names[names.isin(names.iloc[list(rows)])].value_counts()
    return [str((names if uses[names.iat[row]] == 1 else genes["gene"]).iat[row]) for row in rows]
