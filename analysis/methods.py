"""The one list of methods."""

from typing import Any

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.method import FollowUp, Method
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.overview import OVERVIEW, UMAP
from exprism.analysis.ranking import RANKING
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import SOM
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.sweep import SWEEP

METHODS: dict[str, Method[Any, Any]] = {
    method.name: method
    for method in (OVERVIEW, UMAP, SOM, SWEEP, SUPERSETS, OUTLIERS, RANKING, DIFFERENTIAL, SIGNATURE)
}
FOLLOW_UPS: dict[str, FollowUp[Any, Any, Any]] = {
    follow_up.name: follow_up for method in METHODS.values() for follow_up in method.follow_ups
}
