"""Differential expression between two groups of samples, and the gene sets that it points to."""

from exprism.analysis.differential.fit import DIFFERENTIAL, two_group_test
from exprism.analysis.differential.preranked import Preranked, preranked
from exprism.analysis.differential.result import TEST_TITLES, DifferentialResult, test_name
from exprism.analysis.differential.settings import DifferentialSettings

__all__ = [
    "DIFFERENTIAL",
    "TEST_TITLES",
    "DifferentialResult",
    "DifferentialSettings",
    "Preranked",
    "preranked",
    "test_name",
    "two_group_test",
]
