"""Bringing a stored folder up to today's format, one format at a time.

A step only reads the folder, and writes the files that are to change into a staging folder. Raising the
format in the marker file commits the step, and the files are then moved into place. So a crash before
that leaves the old format whole, and the next opening completes whatever was committed.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from exprism.analysis.util import files

_STAGING = ".migration-"


@dataclass(frozen=True)
class Changes:
    folder: Path
    """In the format before the step."""
    staging: Path

    def replacement(self, path: Path) -> Path:
        """Where to write the new content of a file in the folder, or of a file that is to be added."""
        staged = self.staging / path.relative_to(self.folder)
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged


@dataclass(frozen=True)
class Format:
    marker: str
    """The name of a JSON file, whose `format` gives the folder's."""
    steps: Sequence[Callable[[Changes], None]]
    """The first leads from format 1 to format 2. None is ever removed."""

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def migrate(self, folder: Path) -> None:
        marker = folder / self.marker
        if json.loads(marker.read_bytes())["format"] == self.version and not any(folder.glob(f"{_STAGING}*")):
            return
        with FileLock(folder / ".lock"):
            while True:
                manifest = json.loads(marker.read_bytes())
                _move_into_place(folder / f"{_STAGING}{(found := manifest['format'])}", folder)
                if found >= self.version:
                    return
                staging = folder / f"{_STAGING}{found + 1}"
                shutil.rmtree(staging, ignore_errors=True)
                staging.mkdir(0o700)
                try:
                    self.steps[found - 1](Changes(folder, staging))
                    files.flush_all(staging)
                except BaseException:
                    shutil.rmtree(staging)
                    raise
                files.write_atomically(marker, json.dumps(manifest | {"format": found + 1}))


def _move_into_place(staging: Path, folder: Path) -> None:
    if staging.exists():
        for path in [path for path in staging.rglob("*") if path.is_file()]:
            (target := folder / path.relative_to(staging)).parent.mkdir(parents=True, exist_ok=True)
            files.move(path, target)
        shutil.rmtree(staging)
