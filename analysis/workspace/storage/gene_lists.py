"""An owner's saved lists of genes of interest."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.typed import candidate_names
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.users.ledger import Ledger

MOST_LISTS = 100


class SavedList(BaseModel):
    name: str
    genes: tuple[str, ...]
    """As typed, so that a list serves any reference."""

    def is_named(self, name: str) -> bool:
        return self.name.casefold() == " ".join(name.split()).casefold()


class SavedLists:
    def __init__(self, folder: Path) -> None:
        self.ledger = Ledger(folder / "lists.json", SavedList)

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

    def save(self, name: str, genes: Sequence[str]) -> str:
        """In place of any list of that name. Gives a sentence on what was done."""
        if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
            raise Refusal(f"Give the list a name of 1 to {LONGEST_NAME} characters.")
        if not genes:
            raise Refusal("Give some gene symbols or identifiers first.")
        with self.ledger.edit() as lists:
            others = [each for each in lists if not each.is_named(name)]
            if len(others) >= MOST_LISTS:
                raise Refusal(f"You have {MOST_LISTS} lists. Delete one first.")
            done = "Saved" if len(others) == len(lists) else "Replaced"
            lists[:] = [*others, SavedList(name=name, genes=candidate_names(genes))]
        return f"{done} the list “{name}”."

    def remove(self, name: str) -> None:
        self.named(name)
        with self.ledger.edit() as lists:
            lists[:] = [each for each in lists if not each.is_named(name)]
