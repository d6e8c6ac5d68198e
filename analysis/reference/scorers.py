"""All that a reference can hold, in the order of its report: the methods' scorers, and its own."""

from exprism.analysis import methods
from exprism.analysis.method.scorer import Scorer
from exprism.analysis.reference.genes import GeneLevels

SCORERS: list[type[Scorer]] = sorted([*methods.SCORERS, GeneLevels], key=lambda kind: kind.order)
