"""Saying so while numba compiles, which on a new installation would otherwise be a silent wait."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

ONCE, EACH_TIME = "Compiling, which happens once", "Compiling"
P = ParamSpec("P")
T = TypeVar("T")


def tells_of_compiling(work: Callable[P, T]) -> Callable[P, T]:
    """For a function with a `progress` parameter. Code that is found in numba's cache goes unmentioned."""

    @wraps(work)
    def telling(*args: P.args, **kwargs: P.kwargs) -> T:
        from numba.core import event

        call = inspect.signature(work).bind(*args, **kwargs)
        call.arguments["progress"] = teller = _Teller(call.arguments.get("progress", lambda done, step: None))
        event.Listener.register(_Teller)
        with event.install_listener("numba:compile", teller):
            return work(*call.args, **call.kwargs)

    return telling


class _Teller:
    """Passes progress on, and takes its step up again after each compilation."""

    def __init__(self, progress: Callable[[float, str], None]) -> None:
        self._progress, self._latest, self._depth = progress, (0.0, "Starting"), 0

    def __call__(self, done: float, step: str) -> None:
        self._latest = done, step
        self._progress(done, step)

    def notify(self, event: Any) -> None:
        self._depth += 1 if event.is_start else -1
        if event.is_start and self._depth == 1:
            self._progress(self._latest[0], ONCE if event.data["dispatcher"].stats.cache_path else EACH_TIME)
        elif not self._depth:
            self._progress(*self._latest)
