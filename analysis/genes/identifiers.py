"""Recognising Ensembl ids, Entrez ids and symbols and their species, and matching genes between tables."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.genes.species import STABLE_IDS, Species, catalogue, human_genes

IDENTITY = ["gene", "symbol", "human_symbol", "species"]
"""The user's identifier; the gene's symbol in its own species; that of its human orthologue; the species."""
_ENSEMBL = re.compile(r"(ENS[A-Z]{0,4}?G[0-9]{11})(?:\.[0-9]+)?+(?:_PAR_Y)?+(?:[|_:][^|_:]+)?")
_WITH_ENTREZ = re.compile(r"[^|]+\|([0-9]+)")
_STABLE_ID = re.compile("|".join(f"(?P<{species}>{pattern})" for species, pattern in STABLE_IDS.items()))
_WRITTEN_AS_HUMAN = (Species.PIG, Species.MACAQUE)
_CONTROLS = (
    r"(gSpikein_)?(ERCC[-_. ]\d{5}.*|phiX(174)?)|SIRV(ome.*|\d+)|"  # spike-ins
    r"AFFX[-_.].*|"  # Affymetrix
    r"(GE_Bright|Dark)Corner\d?|NegativeControl|3xSLv1|E1A_r60.*|"  # Agilent
    r"\([+-]\)(E1A|3xSLv1|eQC|Pro25G).*|"
    r"ETG\d\d_\d+|DCP_\d+_\d+|"
    r"(NEG|POS)_[A-H]( ?\(.*\))?"  # NanoString
)


class IdType(StrEnum):
    ENSEMBL = "Ensembl"
    ENTREZ = "Entrez"
    SYMBOL = "symbol"
    PROBE = "probe"
    UNKNOWN = "unknown"


@lru_cache(maxsize=2**17)
def plain_id(identifier: str) -> str:
    """In capitals and, for Ensembl ids only, without the version: `AC004556.1` is a name.

    Of an id joined to its symbol, as in `TP53|7157` or `ENSG00000141510_TP53`, only the id is kept.
    """
    capitals = identifier.strip().upper()
    found = _ENSEMBL.fullmatch(capitals) or ("|" in capitals and _WITH_ENTREZ.fullmatch(capitals))
    return found[1] if found else capitals


def spread(identifiers: Sequence[str]) -> Sequence[str]:
    """A few thousand from all along a list, enough to tell what kind it is."""
    return identifiers[:: len(identifiers) // 2000 + 1]


def id_type(identifiers: Iterable[str], species: Species = Species.HUMAN) -> IdType:
    """The kind that most of the identifiers are. Numbers count as Entrez ids only if enough are known."""
    plain = [plain_id(identifier) for identifier in spread(list(identifiers))]
    lookup = catalogue(species).lookup
    named = [name for name in plain if not _STABLE_ID.fullmatch(name)]
    votes = {
        IdType.ENSEMBL: len(plain) - len(named),
        IdType.ENTREZ: sum(name.isdigit() and name in lookup for name in named),
        IdType.SYMBOL: sum(name in lookup and not name.isdigit() for name in named),
    }
    kind = max(votes, key=votes.__getitem__)
    # Of other species, only the genes with a human orthologue have a known Entrez id.
    few_known = kind is IdType.SYMBOL or (kind is IdType.ENTREZ and species is not Species.HUMAN)
    return kind if votes[kind] > (0.25 if few_known else 0.5) * len(plain) else IdType.UNKNOWN


def guess_species(identifiers: Sequence[str], names: Sequence[str] = ()) -> Species:
    """Stable ids say it. Otherwise it is the species that knows most of the names, spelt as they are."""
    columns = [spread([name for name in column if name]) for column in (identifiers, names)]
    for some in columns:
        votes = Counter(found.lastgroup for name in some if (found := _STABLE_ID.fullmatch(plain_id(name))))
        for species, count in votes.most_common(1):
            if 2 * count > len(some):
                return Species(str(species))
    for some in filter(len, columns):
        if _familiarity(some, Species.HUMAN) > 1.2:
            return Species.HUMAN
        numbered = plain_id(some[0]).isdigit()
        rivals = [each for each in Species if numbered or each not in _WRITTEN_AS_HUMAN]
        best = max(rivals, key=lambda species: _familiarity(some, species))
        if id_type(some, best) is not IdType.UNKNOWN:
            return best
    return Species.OTHER


def _familiarity(names: Sequence[str], species: Species) -> float:
    """From 0 to 2: the share of names that are known, plus the share that are also in the right case."""
    known, score = catalogue(species), 0
    for name in names:
        if symbol := known.lookup.get(plain_id(name)):
            score += 1 + (name == symbol or (name == name.upper() and symbol == symbol.upper()))
    return score / len(names)


def is_rodent(symbols: Iterable[str]) -> bool:
    """Whether most are written as mouse and rat symbols are: `Actb`, where the human gene is `ACTB`."""
    some = [symbol for symbol in spread(list(symbols)) if symbol]
    return 2 * sum(symbol[0].isupper() and symbol[1:].islower() for symbol in some) > len(some)


def species_of(genes: pd.DataFrame) -> Species:
    return Species(genes["species"].iloc[0]) if len(genes) else Species.OTHER


def labels(genes: pd.DataFrame) -> pd.Series:
    """What to call each gene on a page: its symbol, or failing that the user's identifier."""
    return genes["symbol"].where(genes["symbol"] != "", genes["gene"])


def full_names(genes: pd.DataFrame) -> pd.Series:
    """Such as "tumor protein p53". A gene of another species is described by its human orthologue."""
    names = genes["human_symbol"].map(human_genes().table["name"]).fillna("")
    if species_of(genes) is Species.HUMAN:
        return names
    return (names + " (orthologue of human " + genes["human_symbol"] + ")").where(names != "", "")


def identities(cohort_genes: pd.DataFrame, some: pd.DataFrame) -> pd.DataFrame:
    """The cohort's rows for a table of its genes, such as a result's, in that table's order."""
    return cohort_genes.iloc[pd.Index(cohort_genes["gene"]).get_indexer(some["gene"])][IDENTITY]


def match(wanted: pd.DataFrame, offered: pd.DataFrame) -> Array:
    """For each wanted gene, its row among the offered genes, or -1.

    Identifiers are matched first. The rest are matched by symbol or, between species, by human orthologue,
    where that is unique on both sides.
    """
    species = {species_of(wanted), species_of(offered)}
    keys = [lambda genes: genes["gene"]]
    if len(species - {Species.OTHER}) < 2:  # The fly's Cat is no more the human CAT for being spelt alike.
        keys.append(lambda genes: genes["gene"].map(plain_id))
    keys.append(_orthologues if len(species) > 1 else labels)
    rows = np.full(len(wanted), -1)
    for key in keys:
        free = np.delete(np.arange(len(offered)), rows[rows >= 0])
        if len(free) and (rows < 0).any():
            found = _match_unique(key(wanted[rows < 0]), key(offered.iloc[free]))
            rows[rows < 0] = np.append(free, -1)[found]
    return rows


def _orthologues(genes: pd.DataFrame) -> pd.Series:
    """Of several genes with one orthologue, only that of the same name keeps it."""
    human = genes["human_symbol"]
    return human.where(~human.duplicated(keep=False) | (genes["symbol"].str.upper() == human.str.upper()), "")


def _match_unique(wanted: pd.Series, offered: pd.Series) -> Array:
    codes, names = pd.factorize(
        np.concatenate([wanted.to_numpy(object), offered.to_numpy(object)]), use_na_sentinel=False
    )
    ours, theirs = codes[: len(wanted)], codes[len(wanted) :]
    rows = np.full(len(names), -1)
    rows[theirs] = np.arange(len(theirs))
    once = [np.bincount(side, minlength=len(names)) == 1 for side in (ours, theirs)]
    return np.asarray(np.where(once[0] & once[1] & (names != ""), rows, -1)[ours])


def species_remark(reference: pd.DataFrame, new: pd.DataFrame) -> str:
    """A sentence to stand beside a verdict on samples of another species than the reference's, or ""."""
    ours, theirs = species_of(reference), species_of(new)
    if ours is theirs or not (reference["human_symbol"].any() and new["human_symbol"].any()):
        return ""
    names = ["another species" if each is Species.OTHER else each for each in (theirs, ours)]
    return f"The sample is {names[0]} and the reference is {names[1]}: genes were matched as orthologues."


def is_control(identifiers: Iterable[str]) -> Array:
    names = pd.Series(list(identifiers), dtype="string[pyarrow]")
    return np.asarray(names.str.match(f"(?i)^(?:{_CONTROLS})$"), bool)
