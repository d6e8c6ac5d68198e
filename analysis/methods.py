"""The one list of methods."""

from typing import Any

from exprism.analysis.method import Method
from exprism.analysis.overview import OVERVIEW, UMAP
from exprism.analysis.som import SOM

METHODS: dict[str, Method[Any, Any]] = {method.name: method for method in (OVERVIEW, UMAP, SOM)}
