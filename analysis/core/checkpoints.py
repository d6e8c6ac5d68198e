"""Where a long fit keeps its finished parts, so that it can resume and other fits can reuse them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from exprism.analysis.core.stored import Stored
from exprism.analysis.util import files

T = TypeVar("T", bound=Stored)


class Checkpoints:
    """A folder of parts, each whole or absent. It serves one input, so their names are their only keys."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, name: str, kind: type[T]) -> T | None:
        return kind.load(self.folder / name) if (self.folder / name).exists() else None

    def get(self, name: str, kind: type[T], make: Callable[[], T]) -> T:
        """The part, made and kept if it is not there. If another process is making it, this waits."""
        self._make(name, make, wait=True)
        return kind.load(self.folder / name)

    def offer(self, name: str, make: Callable[[], Stored]) -> None:
        """Make the part, unless it is there or another process is making it."""
        with suppress(Timeout):
            self._make(name, make, wait=False)

    def _make(self, name: str, make: Callable[[], Stored], wait: bool) -> None:
        if (target := self.folder / name).exists():
            return
        (self.folder / ".claims").mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".claims" / name, blocking=wait):
            if not target.exists():
                part = make()
                with files.scratch_folder(target) as scratch:
                    part.save(scratch)
                    files.publish(scratch, target)
