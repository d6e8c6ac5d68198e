"""The names by which the browser asks for a section or an action, and by which an address holds a label."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any


def registered_name(function: Callable[..., Any]) -> str:
    """`portraits-spots-genes` for the function `genes` in `pages/portraits/spots.py`."""
    module = function.__module__.removeprefix("exprism.dashboard.").removeprefix("pages.")
    return f"{module}.{function.__name__}".replace(".", "-")


@lru_cache(maxsize=8192)
def opaque(label: str) -> str:
    """Stands for a group or variable in an address, where its name might identify a patient."""
    return hashlib.sha256(label.encode()).hexdigest()[:8]
