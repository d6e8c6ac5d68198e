"""Who has let whom use what. A `Store` asks here before it reaches beyond its owner's folder."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from exprism.analysis.errors import Refusal
from exprism.analysis.util.files import Damaged, digest
from exprism.analysis.util.snapshot import once_per_snapshot
from exprism.analysis.workspace.users.accounts import EXAMPLES_OWNER, local_number
from exprism.analysis.workspace.users.ledger import Ledger

Kind = Literal["cohort", "reference"]


class Grant(BaseModel):
    """A cohort may be read. A reference may only be scored on."""

    model_config = ConfigDict(frozen=True)

    owner: str
    kind: Kind
    id: str
    lab: bool = False
    users: tuple[str, ...] = ()

    @property
    def stamp(self) -> str:
        return digest([self.lab, self.users])

    def reaches(self, user: str) -> bool:
        has_own_examples = self.owner == EXAMPLES_OWNER and local_number(user)
        return user != self.owner and not has_own_examples and (self.lab or user in self.users)


class Shares:
    def __init__(self, path: Path) -> None:
        self.ledger = Ledger(path, Grant)

    def lent_to(self, user: str, kind: Kind) -> dict[str, str]:
        """The owner of each, by id."""
        return {g.id: g.owner for g in self._grants() if g.kind == kind and g.reaches(user)}

    def given_by(self, owner: str) -> list[Grant]:
        return [grant for grant in self._grants() if grant.owner == owner]

    @once_per_snapshot
    def _grants(self) -> list[Grant]:
        """While the list is damaged, everything is private."""
        try:
            return self.ledger.read()
        except Damaged:
            return []

    def grant(self, owner: str, kind: Kind, entry_id: str) -> Grant:
        found = (g for g in self._grants() if (g.owner, g.id) == (owner, entry_id))
        return next(found, Grant(owner=owner, kind=kind, id=entry_id))

    def set(self, grant: Grant, seen: str | None = None) -> None:
        """`seen` is the stamp of the grant that it is to replace."""
        with self.ledger.edit() as grants:
            if seen not in (None, self.grant(grant.owner, grant.kind, grant.id).stamp):
                raise Refusal(
                    "Who can read it has been changed elsewhere since this page was drawn, so nothing was "
                    "saved. Reload it first."
                )
            if grant not in grants:
                grants[:] = [g for g in grants if (g.owner, g.id) != (grant.owner, grant.id)]
                grants += [grant] if grant.lab or grant.users else []

    def withdraw(self, owner: str, entry_id: str) -> None:
        with self.ledger.edit() as grants:
            grants[:] = [g for g in grants if (g.owner, g.id) != (owner, entry_id)]

    def forget(self, user: str) -> None:
        """Whatever was shared by or with them."""
        with self.ledger.edit() as grants:
            left = (g.model_copy(update={"users": tuple(u for u in g.users if u != user)}) for g in grants)
            grants[:] = [g for g in left if g.owner != user and (g.lab or g.users)]
