"""Differential expression in designed experiments and cohorts, and the gene sets that it points to."""

from exprism.analysis.differential.fit import DIFFERENTIAL, two_group_test
from exprism.analysis.differential.preranked import ENRICHMENT, Preranked, preranked
from exprism.analysis.differential.result import TEST_TITLES, DifferentialResult
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.differential.testing import test_name
