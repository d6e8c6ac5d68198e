"""Differential expression between two groups of samples, and the gene sets that it points to."""

from exprism.analysis.differential.fit import DIFFERENTIAL, two_group_test
from exprism.analysis.differential.preranked import Preranked, preranked
from exprism.analysis.differential.result import TEST_TITLES, DifferentialResult, test_name
from exprism.analysis.differential.settings import ContrastSettings, DifferentialSettings, contrast_masks
from exprism.analysis.differential.sizes import size_factors

__all__ = [
    "DIFFERENTIAL",
    "TEST_TITLES",
    "ContrastSettings",
    "DifferentialResult",
    "DifferentialSettings",
    "Preranked",
    "contrast_masks",
    "preranked",
    "size_factors",
    "test_name",
    "two_group_test",
]
