"""Reading each record once for one question. In a busy server, every read of a file waits for the GIL."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")
_READ: ContextVar[dict[Hashable, Any] | None] = ContextVar("read", default=None)


@contextmanager
def snapshot(read: dict[Hashable, Any] | None = None) -> Iterator[None]:
    """Only around what changes nothing and waits for nothing. `read` goes on with an earlier one."""
    outer = _READ.get()
    token = _READ.set(read if read is not None else outer if outer is not None else {})
    try:
        yield
    finally:
        _READ.reset(token)


def once_per_snapshot(reader: Callable[P, T]) -> Callable[P, T]:
    @wraps(reader)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> T:
        if (read := _READ.get()) is None:
            return reader(*args, **kwargs)
        if (key := (reader, *args, *kwargs.items())) not in read:
            read[key] = reader(*args, **kwargs)
        return cast(T, read[key])

    return remembering
