"""Libraries that are slow to import, and that pages need: each is imported on first use."""

import importlib
import threading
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


stats, optimize, hierarchy = map(Library, ("scipy.stats", "scipy.optimize", "scipy.cluster.hierarchy"))
lifelines, formulaic, clevercsv = map(Library, ("lifelines", "formulaic", "clevercsv"))
LIBRARIES = stats, optimize, hierarchy, lifelines, formulaic, clevercsv
