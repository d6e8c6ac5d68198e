"""The shape of every request. The kinds are listed in `registry.py`."""

from abc import ABC, abstractmethod
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict

from exprism.analysis.core import Cohort
from exprism.analysis.core.declaring import successors
from exprism.analysis.core.variables import is_measurement
from exprism.analysis.method import SUPERSEDED, Progress, Result
from exprism.analysis.util import files
from exprism.analysis.workspace.tasks.context import Context
from exprism.analysis.workspace.tasks.fingerprint import prefixes

RENAMED = "Its groups or programmes have been renamed since, or an earlier version of Exprism made it."


class Request(BaseModel, ABC):
    model_config = ConfigDict(frozen=True)

    cohort: str | None = None
    """The job is deleted with this cohort."""

    @property
    def quick(self) -> bool:
        return False

    @property
    def shared(self) -> bool:
        """Whether those who may read the cohort see the result too. Never where it holds other data."""
        return False

    @property
    def expires(self) -> bool:
        """Whether it holds a patient's data, which an admin can have deleted after some days."""
        return False

    @property
    def copies(self) -> str:
        """The id of another cohort whose samples its result holds, or "". It is deleted with that too."""
        return ""

    @property
    def outlasts_models(self) -> bool:
        """Whether its result stays when another user takes away the cohort or the models behind it."""
        return False

    @property
    def if_rekeyed(self) -> str:
        """Why its result is outdated once the same request has another key. Blank if it never is."""
        return SUPERSEDED

    @property
    def spreads(self) -> bool:
        """Whether idle workers can `assist`."""
        return False

    def today(self, context: Context) -> tuple[Self, dict[str, str]]:
        """The same request as it would be made now, and the new names of its groups."""
        return self, {}

    def renames(self, context: Context) -> dict[str, str]:
        """The user's names for what its result has named."""
        return {}

    def assist(self, context: Context) -> None:
        """Do parts of the work while another process runs it."""

    def check(self, context: Context) -> None:
        """Refuse what this owner may not ask for."""

    def memory(self, context: Context) -> float:
        """Bytes at the job's peak, where that can be much."""
        return 0

    def needs(self) -> set[str]:
        """The jobs whose results it reads. It is deleted with them."""
        return set()

    def awaits(self) -> set[str]:
        """The jobs that must finish first: those that it needs, and any that it only copies from."""
        return self.needs()

    def uploads(self) -> set[str]:
        return set()

    def key(self, context: Context) -> str:
        """All who read a cohort ask for its results by the same keys."""
        owner = context.record(self.cohort).owner if self.cohort and self.shared else context.owner
        return files.digest([owner, self.cohort, self.identity(context)])

    def result_kind(self, context: Context) -> type[Result]:
        kind: type[Result] = self.run.__annotations__["return"]
        return kind

    @abstractmethod
    def identity(self, context: Context) -> dict[str, Any]:
        """Everything that the result depends on. With the owner and the cohort, this is the cache key."""

    @abstractmethod
    def title(self, context: Context) -> str: ...

    @abstractmethod
    def run(self, context: Context, progress: Progress) -> Result: ...


class QuickRequest(Request, ABC):
    @property
    def quick(self) -> bool:
        return True


class TableRequest(Request, ABC):
    """One that reads a cohort's sample table."""

    cohort: str
    revision: str | None = None
    """The sample table as it stood when the request was made."""

    @property
    @abstractmethod
    def grouping(self) -> str:
        """The variable whose groups the result names, or ""."""

    def other_variables(self, samples: pd.DataFrame) -> list[str]:
        """Further ones, whose groups it names as VARIABLE=GROUP."""
        return []

    def today(self, context: Context) -> tuple[Self, dict[str, str]]:
        return self.on_todays_table(context)

    def on_todays_table(self, context: Context) -> tuple[Self, dict[str, str]]:
        revision, names = context.record(self.cohort).revision, {}
        if self.grouping and revision != self.revision:
            then, now = (context.cohort(self.cohort, each) for each in (self.revision, revision))
            names = {
                prefix + old: prefix + new
                for name, prefix in prefixes(self.grouping, self.other_variables(then.samples)).items()
                for old, new in _renames(then, now, name).items()
            }
        return self.model_copy(update={"revision": revision}), names


def _renames(then: Cohort, now: Cohort, name: str) -> dict[str, str]:
    if name not in then.samples or name not in now.samples or is_measurement(now.samples[name]):
        return {}
    return (
        {}
        if then.samples[name].equals(now.samples[name])
        else successors(then.samples[name], now.samples[name])
    )
