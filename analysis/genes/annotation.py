"""Giving each gene of a table its identity: its symbol in its own species, and its human orthologue."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import IDENTITY, IdType, guess_species, id_type, plain_id, species_of
from exprism.analysis.genes.species import Catalogue, Species, catalogue, human_genes

_NAMED_AFTER_HUMAN = (Species.MOUSE, Species.RAT, Species.PIG, Species.MACAQUE)


def annotate(
    identifiers: Sequence[str], names: Sequence[str] = (), species: Species | None = None
) -> pd.DataFrame:
    """A row of `IDENTITY` for each identifier, with "" for what is not known.

    `names` are the file's own symbols for those identifiers. They stand, unless the gene has a newer one.
    """
    species = species or guess_species(identifiers, names)
    symbols = _symbols(identifiers, species)
    if len(names):
        own_names = [name if name != id_ else "" for name, id_ in zip(names, identifiers, strict=True)]
        by_name = _symbols(own_names, species)
        symbols = [
            _best_name(catalogue(species), *each)
            for each in zip(identifiers, symbols, names, by_name, strict=True)
        ]
    elif species is not Species.HUMAN and id_type(identifiers, species) is IdType.SYMBOL:
        symbols = [symbol or identifier for symbol, identifier in zip(symbols, identifiers, strict=True)]
    columns = (identifiers, symbols, _orthologues(symbols, species), [str(species)] * len(symbols))
    genes = pd.DataFrame(np.array(columns, object).T, columns=IDENTITY)
    # A gene that has no symbol yet is catalogued under its id.
    genes.loc[genes["symbol"].str.match(r"ENS[A-Z]*G\d{11}"), "symbol"] = ""
    return genes


def _symbols(identifiers: Sequence[str], species: Species) -> list[str]:
    """The current ones. An old name is not given a symbol that another row holds as its own."""
    known, kind = catalogue(species), id_type(filter(None, identifiers), species)
    if kind is IdType.UNKNOWN:  # Among probe numbers, say, a hit would be a coincidence.
        return [""] * len(identifiers)
    plain = [plain_id(identifier) for identifier in identifiers]
    if kind is not IdType.SYMBOL:
        return [known.lookup.get(name, "") for name in plain]
    present = set(plain)

    def current(written: str, name: str) -> str:
        if known.is_current(name):
            return known.symbol(written.strip()) or known.lookup[name]
        free = [symbol for symbol in known.meanings(name) if symbol.upper() not in present]
        if (usual := known.lookup.get(name)) in free:
            return str(usual)
        # GARS is an old name of GARS1 and of GART. In a table that has GART, it can only be GARS1.
        free = list(filter(known.is_coding, free)) or free
        return free[0] if len(free) == 1 else ""

    return list(map(current, identifiers, plain))


def _best_name(known: Catalogue, identifier: str, by_id: str, name: str, by_name: str) -> str:
    if by_id and not (known.is_current(name) and by_name):
        return by_id
    return by_name or (name if name != identifier else "")


def _orthologues(symbols: Sequence[str], species: Species) -> list[str]:
    """By descent. A gene with no listed orthologue has that of its name, in species that share names."""
    table, human = catalogue(species).table, human_genes()
    found = table["human_symbol"].reindex(symbols, fill_value="").tolist()
    unlisted_mammal = species is Species.OTHER and id_type(filter(None, symbols)) is IdType.SYMBOL
    if species in _NAMED_AFTER_HUMAN or unlisted_mammal:
        taken = set(found)
        for row, symbol in enumerate(symbols):
            namesake = human.lookup.get(symbol.upper(), "")
            unlisted = symbol not in table.index
            same = namesake.upper() == symbol.upper() or (unlisted and human.is_coding(namesake))
            if not found[row] and same and namesake not in taken:
                found[row] = namesake
    return list(found)


def bands(genes: pd.DataFrame) -> Array:
    """Such as 7q22.1, or "". Another species' genes lie elsewhere than their human orthologues."""
    if species_of(genes) is not Species.HUMAN:
        return np.full(len(genes), "", object)
    return np.asarray(human_genes().table["band"].reindex(genes["human_symbol"], fill_value=""))
