"""What has been worked out for one visitor, kept for whoever would be given exactly the same."""

import math
import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Stored
from exprism.analysis.method import Result


@dataclass(frozen=True)
class Answer:
    """What the store said when asked."""

    question: Callable[..., Any]
    args: tuple[Any, ...]
    value: Any

    @classmethod
    def of(cls, question: Callable[..., Any], args: tuple[Any, ...], value: Any) -> "Answer":
        """A loaded cohort or result counts by its identity, and is not kept alive."""
        return cls(question, args, weakref.ref(value) if isinstance(value, Stored) else value)

    @property
    def gone(self) -> bool:
        return isinstance(self.value, weakref.ref) and self.value() is None

    def equals(self, value: Any) -> bool:
        if isinstance(self.value, weakref.ref):
            return value is not None and self.value() is value
        return self.value is value or bool(self.value == value)


@dataclass(frozen=True, eq=False)
class Memory:
    """A value with all that it was made from."""

    value: Any
    reads: Mapping[str, str]
    pins: Mapping[str, str]
    used: Mapping[str, type[Result] | None]
    answers: tuple[Answer, ...]

    def fits(self, params: Mapping[str, str]) -> bool:
        """Whether an address gives what was read, either before its defaults were pinned or after."""
        given = {name: params.get(name, "") for name in self.reads}
        return given in (self.reads, {**self.reads, **dict.fromkeys(self.pins, "")})


class Memories:
    """Up to a size or a number, forgetting what was used longest ago. The newest stays, however large."""

    def __init__(self, most_bytes: float = math.inf, most: int = 4000) -> None:
        self._room, self._most = most_bytes, most
        self._by_key: dict[Hashable, list[Memory]] = {}
        self._by_age: OrderedDict[Memory, tuple[Hashable, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._turns: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()

    def turn(self, key: Hashable) -> Any:
        """A lock, by which sections that are drawn side by side wait for the first one's work."""
        with self._lock:
            return self._turns.setdefault(key, threading.RLock())

    def recall(self, key: Hashable, holds: Callable[[Memory], bool]) -> Memory | None:
        with self._lock:
            candidates = self._by_key.get(key, [])[::-1]
        if memory := next(filter(holds, candidates), None):
            with self._lock:
                if memory in self._by_age:
                    self._by_age.move_to_end(memory)
        return memory

    def keep(self, key: Hashable, memory: Memory) -> None:
        size = _size(memory.value)
        with self._lock:
            for old in [old for old in self._by_key.get(key, []) if any(each.gone for each in old.answers)]:
                self._forget(old)
            while self._by_age and (self._room < size or len(self._by_age) >= self._most):
                self._forget(next(iter(self._by_age)))
            self._by_key.setdefault(key, []).append(memory)
            self._by_age[memory] = key, size
            self._room -= size

    def _forget(self, memory: Memory) -> None:
        key, size = self._by_age.pop(memory)
        self._room += size
        self._by_key[key].remove(memory)
        if not self._by_key[key]:
            del self._by_key[key]


def _size(value: Any) -> int:
    """Roughly, in bytes. Cohorts, results and their mapped files are in memory anyway."""
    if isinstance(value, Cohort | Result):
        return 0
    if isinstance(value, np.ndarray):
        return value.nbytes * value.flags.writeable
    if isinstance(value, pd.DataFrame):
        return 8 * value.size
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return _size(vars(value)) if is_dataclass(value) else sys.getsizeof(value)
