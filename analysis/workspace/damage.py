"""An owner's records that cannot be read: mending them from their copies, and what has been set aside."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from exprism.analysis.util import files
from exprism.analysis.workspace.jobs.folder import Jobs, parse_job
from exprism.analysis.workspace.storage.cohorts import Cohorts, parse_record
from exprism.analysis.workspace.tasks import Job


@dataclass(frozen=True)
class Damage:
    cohorts: Cohorts
    jobs: Jobs[Job]

    def _records(self) -> Iterator[tuple[Path, Callable[[bytes], object]]]:
        for entry in files.entry_ids(self.cohorts.folder):
            yield self.cohorts.folder / entry / "record.json", parse_record
        for entry in files.entry_ids(self.jobs.folder):
            yield self.jobs.folder / entry / "job.json", partial(parse_job, Job)

    def records(self) -> list[Path]:
        """Whether or not their copies are sound."""
        found = [path for path, parse in self._records() if not files.sound_content(path, parse)]
        return [path for path in found if path.parent.exists()]

    def mend(self) -> None:
        with self.jobs.lock, self.cohorts.lock:
            for path, parse in self._records():
                files.mend_record(path, parse)

    def _aside(self) -> list[Path]:
        return list(self.jobs.folder.parent.glob(f"{files.DAMAGED}/*"))

    def is_aside(self, cohort_id: str) -> bool:
        return any(path.name.startswith(f"cohorts-{cohort_id}") for path in self._aside())

    def items(self) -> list[Path]:
        """Those that take room and are in no list."""
        return self._aside() + [
            path.parent
            for path, parse in self._records()
            if not (files.sound_content(path, parse) or files.sound_content(files.copy_of(path), parse))
            and path.parent.exists()
        ]

    def delete(self) -> None:
        with self.jobs.lock, self.cohorts.lock:
            for folder in self.items():
                files.remove(folder)
