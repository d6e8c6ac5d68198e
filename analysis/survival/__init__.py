"""Survival analysis: who is compared, their curves, and tests that allow for any fitting or searching."""

from exprism.analysis.core.design import Endpoint
from exprism.analysis.core.outcomes import endpoints
from exprism.analysis.survival.adjustment import Adjusted, adjust
from exprism.analysis.survival.comparison import Comparison
from exprism.analysis.survival.grouping import compare_score, compare_variable
from exprism.analysis.survival.judging import Judged, judge_ranking
from exprism.analysis.survival.outcome import OutcomeSettings
from exprism.analysis.survival.patients import Patients, outcome_variables, select_patients
from exprism.analysis.survival.screening import Screen, screen
from exprism.analysis.survival.splits import SPLITS
