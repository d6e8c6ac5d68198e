"""What is recorded of a job."""

from abc import ABC, abstractmethod
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from exprism.analysis.errors import NotFound

Q = TypeVar("Q")


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def unfinished(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)


class JobRecord(BaseModel, ABC):
    model_config = ConfigDict(frozen=True)

    key: str
    owner: str
    title: str
    request: Any
    """Stored and handed back, but never looked into."""
    submitted: datetime
    state: State = State.QUEUED
    started: datetime | None = None
    finished: datetime | None = None
    interruptions: int = 0
    memory: int = 0
    """The bytes that it was expected to need."""
    error: str = ""

    @property
    @abstractmethod
    def quick(self) -> bool:
        """Quick jobs have worker slots of their own, so that an upload never waits for a long fit."""

    def request_as(self, kind: type[Q]) -> Q:
        if not isinstance(self.request, kind):
            raise NotFound("That address does not point at the right kind of job.")
        return self.request
