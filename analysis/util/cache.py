"""Keeping the answers of slow functions, by their arguments.

Nothing else is in the key, so an answer cannot be stale or another user's: an edit of a cohort gives a new
`Cohort`, and to pass a cohort or a result at all, a page must have got it from the visitor's own store.
"""

import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from dataclasses import is_dataclass
from functools import _lru_cache_wrapper
from numbers import Number
from pathlib import Path
from types import NoneType
from typing import Any, ParamSpec, TypeVar

from cachetools import LRUCache, cached
from pydantic import BaseModel

P = ParamSpec("P")
T = TypeVar("T")
_BY_VALUE = str, Number, Path, NoneType


def remembered(function: Callable[P, T], most: int = 32) -> Callable[P, T]:
    """`function`, keeping its `most` recent answers. Others get the same objects, so never change one.

    Strings, numbers, paths, settings and records count by value; lists, tuples and dictionaries by what they
    hold; and all else, such as a cohort, a result or a table, by identity.
    Threads that ask at once, as the sections of a page do, wait for the first one's answer.
    """
    keep: Any = cached(LRUCache(most), key=_key, condition=threading.Condition())
    return keep(function)


def loaded_once(most: int) -> "Callable[[Callable[..., T]], _lru_cache_wrapper[T]]":
    """As `lru_cache`, but threads that ask at once get one object, which `remembered` then knows as one."""
    keep: Any = cached(LRUCache(most), condition=threading.Condition())
    return keep


def _key(*args: object, **named: object) -> Hashable:
    return _stand_in((args, named))


def _stand_in(value: object) -> Hashable:
    if isinstance(value, Mapping) and is_dataclass(value):  # `Results`, which is put together for each use.
        return _stand_in(vars(value))
    if isinstance(value, BaseModel):  # One that holds a dictionary has no hash.
        return type(value), repr(value)
    if isinstance(value, dict):
        return _stand_in(list(value.items()))
    if isinstance(value, tuple | list):
        return tuple(map(_stand_in, value))
    return value if isinstance(value, _BY_VALUE) else _Identity(value)


class _Identity(weakref.ref[Any]):
    """Stands for one object, and lets it go when it is deleted."""

    def __init__(self, value: object) -> None:
        self._id = id(value)

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self() is other() is not None
