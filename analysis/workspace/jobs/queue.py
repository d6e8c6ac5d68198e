"""The queue that all owners share: an empty file for each unfinished job, and one for each live worker."""

import time
from contextlib import suppress
from pathlib import Path

from exprism.analysis.util import files

HEARTBEAT_SECONDS = 10


class Queue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("quick", "long", "served", "workers"):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def add(self, owner: str, key: str, quick: bool) -> None:
        if not (ticket := self._tickets(quick) / f"{owner}.{key}").exists():
            ticket.touch()

    def remove(self, owner: str, key: str) -> None:
        for quick in (True, False):
            files.delete(self._tickets(quick) / f"{owner}.{key}")

    def waiting(self, quick: bool) -> list[tuple[str, str]]:
        """The owner and key of each unfinished job, quick or long, oldest first."""
        tickets = sorted((when, name) for name, when in _touched(self._tickets(quick)).items())
        return [(name.partition(".")[0], name.partition(".")[2]) for _, name in tickets]

    def note_served(self, owner: str, quick: bool) -> None:
        if not quick:
            (self.folder / "served" / owner).touch()

    def last_served(self) -> dict[str, float]:
        """When each owner last had a long job started."""
        return _touched(self.folder / "served")

    def beat(self, worker: str) -> None:
        (self.folder / "workers" / worker).touch()

    def leave(self, worker: str) -> None:
        files.delete(self.folder / "workers" / worker)

    def workers(self) -> list[str]:
        """Those that take long jobs, and have been heard from of late."""
        limit = time.time() - 6 * HEARTBEAT_SECONDS
        return [name for name, when in _touched(self.folder / "workers").items() if when > limit]

    def _tickets(self, quick: bool) -> Path:
        return self.folder / ("quick" if quick else "long")


def _touched(folder: Path) -> dict[str, float]:
    times = {}
    for path in folder.glob("[!.]*"):
        with suppress(FileNotFoundError):
            times[path.name] = path.stat().st_mtime
    return times
