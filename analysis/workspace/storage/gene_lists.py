"""An owner's saved lists of genes of interest."""

from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.lists import SavedList
from exprism.analysis.genes.species import Species
from exprism.analysis.util.snapshot import once_per_snapshot
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace.users.ledger import Ledger

MOST_LISTS, MOST_GENES = 100, 200_000
"""In all of an owner's lists, which every box for genes reads."""
_LONGEST_GENE = 200


class SavedLists:
    def __init__(self, folder: Path) -> None:
        self.ledger = Ledger(folder / "lists.json", SavedList)

    @once_per_snapshot
    def all(self) -> list[SavedList]:
        return sorted(self.ledger.read(), key=lambda each: each.name.casefold())

    def named(self, name: str) -> SavedList:
        lists = self.all()
        if found := next((each for each in lists if each.is_named(name)), None):
            return found
        known = listed((each.name for each in lists), 20)
        raise NotFound(
            f"There is no such list of genes. {f'There are: {known}.' if known else 'Save one first.'}"
        )

    def save(self, name: str, genes: Sequence[str], species: Species | None = None) -> str:
        """Typed names, in place of any list of that name. Gives a sentence on what was done."""
        if any(len(gene) > _LONGEST_GENE for gene in genes):
            raise Refusal("Those are not genes. Put commas, spaces or line breaks between their names.")
        return self.add(SavedList.typed(name, genes, species), replace=True)

    def add(self, new: SavedList, replace: bool = False) -> str:
        """Unless it is to `replace` one, a name that is taken gets a number."""
        if not 0 < len(name := " ".join(new.name.split())) <= LONGEST_NAME:
            raise Refusal(f"Give the list a name of 1 to {LONGEST_NAME} characters.")
        if not new.genes:
            raise Refusal("Give some gene symbols or identifiers first.")
        with self.ledger.edit() as lists:
            if not replace:
                numbered = chain([name], (f"{name[: LONGEST_NAME - 6]} ({n})" for n in count(2)))
                name = next(each for each in numbered if not any(old.is_named(each) for old in lists))
            others = [each for each in lists if not each.is_named(name)]
            if len(others) >= MOST_LISTS:
                raise Refusal(f"You have {MOST_LISTS} lists. Delete one first.")
            if sum(len(each.genes) for each in (*others, new)) > MOST_GENES:
                raise Refusal(f"Your lists may hold {MOST_GENES:,} genes in all. Delete a long one first.")
            done = "Saved" if len(others) == len(lists) else "Replaced"
            lists[:] = [*others, new.model_copy(update={"name": name})]
        return f"{done} the list “{name}”: {counted(len(new.genes), 'gene')}."

    def remove(self, name: str) -> None:
        self.named(name)
        with self.ledger.edit() as lists:
            lists[:] = [each for each in lists if not each.is_named(name)]
