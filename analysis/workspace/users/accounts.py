"""The lab's accounts. Each one's folder has a random id, so a name given out again opens nothing."""

import re
import secrets
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from werkzeug.security import check_password_hash, generate_password_hash

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util import files
from exprism.analysis.workspace.users.ledger import Ledger

LOCAL_OWNER = "local"
"""Whoever runs Exprism without signing in: the laptop's user, or the admin in a shell."""
EXAMPLES_OWNER = "examples"
"""Keeps the one copy of the examples that all accounts read."""
SHORTEST_PASSWORD, LONGEST_PASSWORD, LONGEST_NAME = 10, 1000, 120


class Account(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    password_hash: str = ""
    subject: str = ""
    """Who it is to the OpenID provider, from its first sign-in on."""
    disabled: bool = False
    stamp: str = Field(default_factory=lambda: secrets.token_hex(16))
    """In each of its cookies, so another stamp signs it out everywhere."""


class Accounts:
    def __init__(self, path: Path) -> None:
        self.ledger = Ledger(path, Account)

    def all(self) -> list[Account]:
        return sorted(self.ledger.read(), key=lambda account: account.name.casefold())

    def find(self, **fields: str) -> Account | None:
        return next((a for a in self.ledger.read() if fields.items() <= vars(a).items()), None)

    def named(self, name: str) -> Account:
        """As a person types it: in any case, where only one account fits."""
        alike = [a for a in self.ledger.read() if folded(a.name) == folded(name)]
        if account := self.find(name=name) or (alike[0] if len(alike) == 1 else None):
            return account
        raise NotFound(f"There is no user “{name}”.")

    def local_owner(self, folders: Iterable[str]) -> str:
        """Once an account has taken over the local folder, the admin gets the next: local-2, and so on."""
        taken = {account.id for account in self.ledger.read()}
        number = max(map(local_number, [LOCAL_OWNER, *folders, *taken]))
        last = f"{LOCAL_OWNER}-{number}" if number > 1 else LOCAL_OWNER
        return f"{LOCAL_OWNER}-{number + 1}" if last in taken else last

    def name_of(self, owner: str) -> str:
        return account.name if (account := self.find(id=owner)) else "the admin"

    def add(self, name: str, password: str | None, owner: str | None = None) -> Account:
        account = Account(
            id=owner or files.new_id(), name=_checked(name.strip()), password_hash=_hash(password)
        )
        with self.ledger.edit() as accounts:
            if any(folded(other.name) == folded(name) for other in accounts):
                raise Refusal(f"There is already a user “{name}”.")
            if any(other.id == account.id for other in accounts):
                raise Refusal("Another user already has that work.")
            accounts.append(account)
        return account

    def vouched_for(self, name: str) -> Account:
        """The account of a name that a proxy gave, to which case may matter. Made on the first visit."""
        if not self.find(name=name):
            with self.ledger.edit() as accounts:
                if all(other.name != name for other in accounts):
                    accounts.append(Account(id=files.new_id(), name=_checked(name)))
        return self.named(name)

    def verify(self, name: str, password: str) -> Account | None:
        """It takes as long for a name that does not exist."""
        try:
            account = self.named(name)
        except NotFound:
            account = None
        expected = account.password_hash if account and account.password_hash else _unguessable()
        return account if check_password_hash(expected, _composed(password[:LONGEST_PASSWORD])) else None

    def set_password(self, owner: str, password: str) -> Account:
        return self.change(owner, password_hash=_hash(password))

    def change(self, owner: str, **fields: Any) -> Account:
        """Any change signs the account out."""
        with self.ledger.edit() as accounts:
            for position, account in enumerate(accounts):
                if account.id == owner:
                    accounts[position] = Account(**account.model_dump(exclude={"stamp"}) | fields)
                    return accounts[position]
        raise NotFound("There is no such user.")

    def remove(self, owner: str) -> None:
        with self.ledger.edit() as accounts:
            accounts[:] = [account for account in accounts if account.id != owner]


def local_number(owner: str) -> int:
    """0 for a folder that was never the admin's."""
    found = re.fullmatch(rf"{LOCAL_OWNER}(?:-(\d+))?", owner)
    return int(found[1] or 1) if found else 0


def _composed(text: str) -> str:
    """Keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", text)


def folded(name: str) -> str:
    return _composed(name).strip().casefold()


def _checked(name: str) -> str:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise Refusal(f"A user’s name has 1 to {LONGEST_NAME} printable characters.")
    return name


def _hash(password: str | None) -> str:
    if password is None:
        return ""
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise Refusal(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters.")
    return generate_password_hash(_composed(password), "scrypt")


@cache
def _unguessable() -> str:
    return _hash(secrets.token_hex(16))
