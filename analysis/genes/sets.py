"""Collections of gene sets: the shipped ones, and a user's own."""

import gzip
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identifiers import labels, match, species_of
from exprism.analysis.genes.species import Catalogue, Species, catalogue, human_genes
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.util.wording import counted, listed

COLLECTIONS = {
    "hallmark": "Hallmark",
    "reactome": "Reactome pathways",
    "wikipathways": "WikiPathways",
    "go_process": "GO biological process",
    "cgp": "Chemical and genetic perturbations",
    "tft": "Transcription factor targets (motifs)",
    "tft_gtrd": "Transcription factor targets (ChIP-seq)",
    "cancer_modules": "Cancer modules",
    "cell_types": "Cell types",
    "bands": "Chromosome bands",
}
FEWEST_IN_SETS = 15
SMALLEST_SET = 5
"""A set with fewer of the genes at hand is not tested."""


@dataclass(frozen=True, eq=False)
class Collection:
    names: pd.Index
    symbols: pd.Index
    membership: sparse.csr_array
    """Sets x symbols, 1 where the set holds the gene."""
    genes: pd.DataFrame | None = None
    """The identity of each of `symbols`, in a user's collection. Shipped ones have current human symbols."""

    @classmethod
    def from_sets(cls, sets: dict[str, list[str]]) -> "Collection":
        """A user's sets, in any species' identifiers. Two names of one gene become one."""
        written = list(dict.fromkeys(gene for genes in sets.values() for gene in genes))
        genes = annotate(written).set_axis(written)
        known = catalogue(species_of(genes))
        keys = [own or known.symbol(name) or name for name, own in genes["symbol"].items()]
        coded = cls.from_pairs(sets.items(), dict(zip(written, keys, strict=True)).__getitem__)
        best = genes.set_axis(keys).sort_values("symbol", ascending=False, kind="stable")
        return replace(coded, genes=best[~best.index.duplicated()].loc[coded.symbols].reset_index(drop=True))

    @classmethod
    def from_pairs(cls, sets: Iterable[tuple[str, list[str]]], current: Callable[[str], str]) -> "Collection":
        """Each set is coded as it comes, since a large collection names half a million genes."""
        written = defaultdict[str, int](count().__next__)
        coded = {name: np.fromiter(map(written.__getitem__, genes), np.int32) for name, genes in sets}
        codes, symbols = pd.factorize(np.array(list(map(current, written)), object))
        rows = np.repeat(np.arange(len(coded), dtype=np.int32), [len(genes) for genes in coded.values()])
        columns = codes.astype(np.int32)[np.concatenate(list(coded.values()))]
        counts = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), (len(coded), len(symbols)))
        return cls(pd.Index(list(coded)), pd.Index(symbols), counts.sign())

    @classmethod
    def of_human(cls, sets: Iterable[tuple[str, list[str]]]) -> "Collection":
        """Shipped sets, under today's human symbols."""
        lookup = human_genes().lookup
        return cls.from_pairs(sets, lambda symbol: lookup.get(symbol.upper(), symbol))

    def symbols_of(self, genes: pd.DataFrame) -> pd.Series:
        """What these sets call each of a cohort's genes, or would if they had it. Blank if unknown."""
        if self.genes is None:
            return genes["human_symbol"]
        rows = match(genes, self.genes)
        sets_are_human = species_of(self.genes) is Species.HUMAN
        human = genes["human_symbol"] if sets_are_human else pd.Series("", genes.index)
        others = human.where(human != "", labels(genes))
        others = others.where(~others.isin(self.symbols), "")
        return pd.Series(np.where(rows >= 0, self.symbols[rows], others), genes.index, dtype=object)

    @property
    def catalogue(self) -> Catalogue:
        """That of the species whose symbols these are."""
        return human_genes() if self.genes is None else catalogue(species_of(self.genes))

    def require_overlap(self, genes: pd.DataFrame) -> None:
        """Refuse to test the sets on genes that are hardly among them."""
        needed = min(FEWEST_IN_SETS, len(self.symbols))
        if (shared := int(self.symbols.isin(self.symbols_of(genes)).sum())) < needed:
            raise Refusal(
                f"Only {shared:,} of these {counted(len(genes), 'gene')} are in the gene sets, and it takes "
                f"{needed}. The cohort has {listed(genes['gene'][:3])}; the sets have "
                f"{listed(self.symbols[:3])}. Upload gene sets that use the cohort’s identifiers, or the "
                "cohort again with a table of its probes or orthologues."
            )

    def untested(self, tested: Iterable[str]) -> str:
        """A sentence that names those of a user's sets which a test passed over, or ""."""
        if self.genes is None or (names := self.names[~self.names.isin(list(tested))]).empty:
            return ""
        return (
            f"{len(names):,} of your {counted(len(self.names), 'set')} could not be tested, having too "
            f"few (or too many) of the genes analysed: {listed(names, 30)}."
        )

    def over(self, symbols: pd.Index) -> sparse.csr_array:
        """Sets x these symbols."""
        columns = self.symbols.get_indexer(symbols)
        return sparse.csr_array(self.membership[:, columns] * (columns >= 0))

    def members(self, name: str) -> list[str]:
        if name not in self.names:
            raise NotFound(f"There is no gene set “{name}” in this collection.")
        return self.symbols[self.membership[[self.names.get_loc(name)]].indices].tolist()


@cache
def collection(short_name: str) -> Collection:
    records = (line.split("\t") for line in _lines(short_name))
    return Collection.of_human((name, genes) for name, _description, *genes in records)


@cache
def set_names(short_name: str) -> list[str]:
    """Much quicker than loading the collection."""
    return [line.partition("\t")[0] for line in _lines(short_name)]


def collection_of(name: str) -> str:
    """The shipped collection that holds a set."""
    for short_name in COLLECTIONS:
        if name in set_names(short_name):
            return short_name
    raise NotFound(f"There is no gene set “{name}”.")


def members(name: str) -> list[str]:
    return collection(collection_of(name)).members(name)


def some_sets(names: Container[str], short_names: Iterable[str]) -> dict[str, list[str]]:
    """The genes of a few sets of these shipped collections, as written. Much quicker than loading them."""
    records = (line.split("\t", 2) for short_name in short_names for line in _lines(short_name))
    return {name: genes.split("\t") for name, _description, genes in records if name in names}


def readable(name: str) -> str:
    """A set's name without the prefix that its whole collection shares."""
    return re.sub(r"^(HALLMARK|REACTOME|WP|GOBP)_", "", name).replace("_", " ")


def _lines(short_name: str) -> list[str]:
    if short_name not in COLLECTIONS:
        raise NotFound(f"There is no collection “{short_name}”. Choose from: {', '.join(COLLECTIONS)}.")
    path = PRECOMPUTED / "genesets" / f"{short_name}.gmt.gz"
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def rows_in_set(genes: pd.DataFrame, name: str, sets: Collection | None = None) -> Array:
    """The rows of the genes that a set holds, themselves or through orthologues. By default it is shipped."""
    sets = sets or collection(collection_of(name))
    return np.flatnonzero(sets.symbols_of(genes).isin(sets.members(name)))


def collection_title(name: str) -> str:
    return COLLECTIONS.get(name, "Your own gene sets")
