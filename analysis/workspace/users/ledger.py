"""A short list in one JSON file, which several processes read and change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter

from exprism.analysis.util import files

M = TypeVar("M", bound=BaseModel)


class Ledger(Generic[M]):
    def __init__(self, path: Path, kind: type[M]) -> None:
        self.path, self._adapter = path, _adapter(kind)
        self._lock = FileLock(path.with_name(f".{path.stem}.lock"))

    def read(self) -> list[M]:
        try:
            return list(files.read_record(self.path, self._adapter.validate_json, self.path.name))
        except FileNotFoundError:
            return []

    @contextmanager
    def edit(self) -> Iterator[list[M]]:
        """Change the list in place. An unchanged one is not written, so deleting works on a full disk."""
        with self._lock:
            before = self.read()
            yield (entries := list(before))
            if entries != before:
                files.write_record(self.path, self._adapter.dump_json(entries, indent=1), private=True)

    @property
    def damaged(self) -> bool:
        return self.path.exists() and not files.sound_content(self.path, self._adapter.validate_json)

    def mend(self) -> None:
        with self._lock:
            if self.path.exists():
                files.mend_record(self.path, self._adapter.validate_json)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind])
