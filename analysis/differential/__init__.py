"""Differential expression between two groups of samples, and the gene sets that it points to."""

from exprism.analysis.differential.fit import DIFFERENTIAL, two_group_test
from exprism.analysis.differential.preranked import ENRICHMENT, Preranked, preranked
from exprism.analysis.differential.result import TEST_TITLES, DifferentialResult, test_name
from exprism.analysis.differential.settings import DifferentialSettings
