"""Which cohorts an owner has or is lent. It needs no numerical library, so a list of them comes at once."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from exprism.analysis.core import Units
from exprism.analysis.errors import NotFound
from exprism.analysis.util import files
from exprism.analysis.util.snapshot import once_per_snapshot


class Listed(BaseModel):
    """The head of a cohort's record, which anyone who may read the cohort may see."""

    model_config = ConfigDict(frozen=True)

    id: str
    owner: str
    name: str
    created: datetime
    genes: int
    samples: int
    units: Units


L = TypeVar("L", bound=Listed)


class Listing(Generic[L]):
    """`lenders` gives the folder that holds each cohort of another owner."""

    def __init__(
        self, folder: Path, lenders: Callable[[], dict[str, Path]], parse: Callable[[bytes], L]
    ) -> None:
        self.folder = folder
        self._lenders = lenders
        self._parse = parse

    def own(self) -> list[L]:
        return self._records(files.entry_ids(self.folder))

    def all(self) -> list[L]:
        """The shared ones and then the owner's, each from the oldest."""
        return self._records(self._lenders()) + self.own()

    def _records(self, ids: Iterable[str]) -> list[L]:
        return sorted(filter(None, map(self.find, ids)), key=lambda record: record.created)

    def find(self, cohort_id: str) -> L | None:
        try:
            return self.record(cohort_id)
        except (NotFound, FileNotFoundError):
            return None

    def record(self, cohort_id: str) -> L:
        return files.read_record(self._folder(cohort_id) / "record.json", self._parse, "That cohort")

    @once_per_snapshot
    def _folder(self, cohort_id: str) -> Path:
        try:
            return files.entry(self.folder, cohort_id, "cohort")
        except NotFound:
            return files.entry(self._lenders().get(cohort_id, self.folder), cohort_id, "cohort")
