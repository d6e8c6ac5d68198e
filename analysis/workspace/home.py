"""The folder that holds a workspace: its format, and all that its owners have in common."""

import hashlib
import json
import secrets
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from exprism.analysis.config import Config
from exprism.analysis.core.migrations import Changes, Format
from exprism.analysis.errors import Refusal
from exprism.analysis.util import files, os_errors, system
from exprism.analysis.workspace.jobs.queue import Queue
from exprism.analysis.workspace.storage.listing import Listed, Listing
from exprism.analysis.workspace.users.accounts import Accounts
from exprism.analysis.workspace.users.shares import Shares


def _to_format_2(changes: Changes) -> None:
    from exprism.analysis.workspace.storage import upgrades  # It needs pandas, and most workspaces do not.

    upgrades.to_format_2(changes)


WORKSPACE_FORMAT = Format("workspace.json", [_to_format_2])
FORMAT_VERSION = WORKSPACE_FORMAT.version


def check_format(marker: bytes, source: Path) -> None:
    try:
        found = json.loads(marker)["format"]
    except files.UNREADABLE:
        raise Refusal(f"The workspace.json of {source} is damaged. Take that file from a backup.") from None
    if found > FORMAT_VERSION:
        raise Refusal(
            f"{source} was written by a newer Exprism (format {found}; this one reads up to "
            f"{FORMAT_VERSION}). Nothing was changed. Upgrade Exprism, or set EXPRISM_HOME to another folder."
        )


class Home:
    def __init__(self, home: Path | None = None) -> None:
        system.allow_more_open_files()
        self.config = Config.read()
        self.home = (home or self.config.home).expanduser().resolve()
        marker = self.home / "workspace.json"
        if not marker.exists():
            try:
                self._create(marker)
            except OSError as error:
                problem = f"Cannot keep Exprism’s data in {self.home}: {os_errors.cause(error)}."
                raise Refusal(f"{problem} Set EXPRISM_HOME to a folder that you can write to.") from None
        check_format(marker.read_bytes(), self.home)
        WORKSPACE_FORMAT.migrate(self.home)
        self.cache, self.owners = self.home / "cache", self.home / "owners"
        for folder in (self.cache, self.owners, self.home / "queue"):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.queue = Queue(self.home / "queue")
        self.accounts = Accounts(self.home / "accounts.json")
        self.shares = Shares(self.home / "shares.json")
        self.ledgers = self.accounts.ledger, self.shares.ledger
        self.downloads = self.cache / "xena"
        files.clear_abandoned(self.cache)

    def _create(self, marker: Path) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        # A folder that has other uses keeps its permissions. What is put in it is private either way.
        if not any(self.home.iterdir()):
            self.home.chmod(0o700)
        with FileLock(self.home / ".lock"):
            if not marker.exists():
                (self.home / "secret").touch(0o600)
                (self.home / "secret").write_text(secrets.token_hex(32), encoding="ascii")
                files.write_atomically(marker, json.dumps({"format": FORMAT_VERSION}))

    @property
    def secret(self) -> str:
        """Signs cookies. It lasts, so an open tab stays signed in when the server restarts."""
        return (self.home / "secret").read_text(encoding="ascii")

    @cached_property
    def tag(self) -> str:
        """Tells workspaces apart where they meet: in a browser's cookies, or on one broker."""
        return hashlib.sha256(self.secret.encode()).hexdigest()[:8]

    @property
    def local_owner(self) -> str:
        """The laptop's user, or the admin in a shell. Never an account."""
        return self.accounts.local_owner(path.name for path in self.owners.iterdir())

    @property
    def usual_owner(self) -> str:
        """The user whom EXPRISM_USER names, or else the local one."""
        return self.accounts.named(self.config.user).id if self.config.user else self.local_owner

    def lenders(self, owner: str, part: str) -> dict[str, Path]:
        """For each cohort that is lent to this owner, that part of its lender's folder."""
        lent = self.shares.lent_to(owner, "cohort")
        return {cohort: self.owners / lender / part for cohort, lender in lent.items()}

    def listed_cohorts(self) -> list[Listed]:
        """The usual owner's, as a `Store` gives them."""
        (folder := self.owners / (owner := self.usual_owner) / "cohorts").mkdir(parents=True, exist_ok=True)
        return Listing(folder, lambda: self.lenders(owner, "cohorts"), Listed.model_validate_json).all()

    def checkpoints_of(self, owner: str) -> Path:
        return self.owners / owner / "shelves"
