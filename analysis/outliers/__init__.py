"""Aberrant expression: genes whose count in one sample is far from what the rest of the cohort predicts."""

from exprism.analysis.outliers.candidates import CANDIDATES, CandidateList, answer
from exprism.analysis.outliers.checks import HELD_OUT, PLANTED, HeldOut
from exprism.analysis.outliers.fit import OUTLIERS
from exprism.analysis.outliers.new import NewOutliers
from exprism.analysis.outliers.planting import Planted
from exprism.analysis.outliers.result import OutlierResult
from exprism.analysis.outliers.scored import Scored
from exprism.analysis.outliers.settings import CALLERS, OutlierSettings
