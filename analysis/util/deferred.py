"""What is slow to import, and not needed to start: each is imported on first use."""

import gc
import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_ONE_AT_A_TIME = threading.Lock()
"""Two threads that enter a package by different modules can each be given a half-made one."""


class Library:
    def __init__(self, name: str) -> None:
        self._name = name

    def load(self) -> Any:
        with _ONE_AT_A_TIME:
            return importlib.import_module(self._name)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self.load(), attribute)


@contextmanager
def importing_much() -> Iterator[None]:
    """Modules last for ever, so to look for garbage among them only takes time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def exports(package: str, **modules: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which takes each of these names from its module when it is asked for."""

    def exported(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)

    return exported


stats, optimize, hierarchy = map(Library, ("scipy.stats", "scipy.optimize", "scipy.cluster.hierarchy"))
ndimage, distance = map(Library, ("scipy.ndimage", "scipy.spatial.distance"))
lifelines, formulaic, clevercsv = map(Library, ("lifelines", "formulaic", "clevercsv"))
LIBRARIES = stats, optimize, hierarchy, ndimage, distance, lifelines, formulaic, clevercsv
