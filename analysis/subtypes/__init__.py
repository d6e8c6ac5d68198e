"""Subtypes: consensus clustering, tested against one normal cloud of the cohort's own covariance."""

from exprism.analysis.subtypes.fit import SUBTYPES
from exprism.analysis.subtypes.result import Subtypes
from exprism.analysis.subtypes.settings import SubtypeSettings
