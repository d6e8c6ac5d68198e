"""A list of genes with a name, and what it stands for in a table of any species."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from exprism.analysis.genes.identifiers import (
    IDENTITY,
    IdType,
    guess_species,
    id_type,
    labels,
    match,
    plain_id,
    species_of,
)
from exprism.analysis.genes.resolver import resolver_of
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.util.wording import counted, listed


class Placed(NamedTuple):
    names: list[str]
    remark: str
    """How they were matched, and which were not. Blank if there is nothing to say."""


class SavedList(BaseModel):
    name: str
    genes: tuple[str, ...]
    """As typed, or as a table showed them."""
    species: Species | None = None
    """Without one, the names are read in each cohort as if they had been typed there."""
    ids: tuple[str, ...] = ()
    orthologues: tuple[str, ...] = ()
    """Of a list from a table: each gene's identifier in that cohort, and its human symbol."""
    source: str = ""
    """The table, in words."""
    picked_from: tuple[str, ...] = ()
    """The expression hashes of the cohorts whose results chose the genes."""

    @classmethod
    def typed(cls, name: str, genes: Sequence[str], species: Species | None = None) -> Self:
        """Stable ids say their own species."""
        stable = bool(genes) and id_type(genes) is IdType.ENSEMBL
        return cls(name=name, genes=tuple(genes), species=guess_species(genes) if stable else species)

    @classmethod
    def of_table(cls, name: str, genes: pd.DataFrame, source: str, picked_from: Sequence[str]) -> Self:
        """`genes` has the columns of `IDENTITY`."""
        return cls(
            name=name,
            genes=tuple(labels(genes)),
            species=species_of(genes),
            ids=tuple(genes["gene"]),
            orthologues=tuple(genes["human_symbol"]),
            source=source,
            picked_from=tuple(dict.fromkeys(picked_from)),
        )

    def is_named(self, name: str) -> bool:
        return self.name.casefold() == " ".join(name.split()).casefold()

    def identities(self) -> pd.DataFrame:
        """`IDENTITY`. A typed name that its species lacks, or that several genes share, has no symbol."""
        species = self.species or Species.HUMAN
        if self.ids:
            columns = self.ids, self.genes, self.orthologues
        else:
            own, human = catalogue(species), human_genes()
            meanings = (own.meanings(n if n in own.table.index else plain_id(n)) for n in self.genes)
            symbols = tuple(each[0] if len(each) == 1 else "" for each in meanings)
            known = own.table["human_symbol"].to_dict()
            # A human symbol may be typed in any species.
            orthologues = tuple(
                known[symbol] if symbol else name * (name in human.table.index)
                for name, symbol in zip(self.genes, symbols, strict=True)
            )
            columns = self.genes, symbols, orthologues
        return pd.DataFrame(dict(zip(IDENTITY, (*columns, str(species)), strict=True)), dtype=object)

    def rows_in(self, genes: pd.DataFrame) -> np.ndarray:
        """Each one's row in a table of `IDENTITY`, or -1."""
        foreign = self._is_foreign_to(species_of(genes))
        if not (self.ids or foreign):
            return np.array(list(map(resolver_of(genes).only_row, self.genes)), int)
        own, key = self.identities(), "human_symbol" if foreign else "symbol"
        # Several probes of a gene, or several genes with one orthologue, all stand for it.
        once = own[own[key] != ""].drop_duplicates(key).assign(gene="")
        rows = pd.Series(match(once, genes), once[key]).reindex(own[key], fill_value=-1).to_numpy()
        if not foreign:
            by_id = match(own, genes)
            return np.where(by_id >= 0, by_id, rows)
        if not self.ids:  # What its own species does not know may be the table's.
            unknown = (own[["symbol", "human_symbol"]] == "").all(axis=1).to_numpy()
            rows[unknown] = list(map(resolver_of(genes).only_row, own["gene"][unknown]))
        return np.asarray(rows)

    def table(self, genes: pd.DataFrame | None = None) -> pd.DataFrame:
        """To show or export. With a cohort's `genes`, `in_cohort` is what each is called there."""
        own = self.identities()
        table = own.assign(name=own["human_symbol"].map(human_genes().table["name"]).fillna(""))
        if genes is None:
            return table
        return table.assign(in_cohort=np.append(labels(genes).to_numpy(), "")[self.rows_in(genes)])

    def placed_in(self, genes: pd.DataFrame) -> Placed:
        """As that table's own identifiers, in the list's order."""
        rows = self.rows_in(genes)
        names = genes["gene"].iloc[pd.unique(rows[rows >= 0])].tolist()
        return Placed(names, self._remark(species_of(genes), rows >= 0, "one gene of this cohort"))

    def named_for(self, species: Species) -> Placed:
        """As one would type them there, so that a gene that was not measured can be answered for too."""
        if not self._is_foreign_to(species) or self.species is Species.HUMAN:
            return Placed(list(dict.fromkeys(self.genes)), "")
        human = self.identities()["human_symbol"]
        known = (human != "").to_numpy()
        return Placed(list(human[known].unique()), self._remark(species, known, "a human orthologue"))

    def _is_foreign_to(self, species: Species) -> bool:
        return self.species not in (None, species)

    def _remark(self, species: Species, found: np.ndarray, sought: str) -> str:
        sentences = []
        if self.species and self._is_foreign_to(species):
            sentences.append(f"The list’s {self.species.label} genes were matched as orthologues.")
        if not found.all():
            lost = np.array(self.genes, object)[~found]
            sentences.append(
                f"Left out, as not matched to {sought}: {counted(len(lost), 'name')} of "
                f"{len(found):,} ({listed(lost, 8)})."
            )
        return " ".join(sentences)
