"""Whether the groups outside a contrast may add to its estimate of the variance."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from exprism.analysis.core import Cohort
from exprism.analysis.differential.moderated import least_squares
from exprism.analysis.differential.plan import Plan, make_plan
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import least_expressed

UNLIKE = "in other groups, whose genes vary differently"
UNFITTED = "in other groups, which do not fit the design"
_TYPICAL_P = 0.2
"""The median gene's p, either way. Quieter groups would give false genes, and noisier ones cost power."""
_FAR_P, _FAR_RATIO, _MOST_FAR = 0.01, 4, 0.05
"""Another tissue can be as variable on the whole, yet far quieter in more than this share of the genes."""
_FEWEST_GENES = 100


def pooled_plan(samples: pd.DataFrame, settings: DifferentialSettings) -> tuple[Plan, str]:
    """With all groups if the design allows it, or else with the reason for leaving them `apart`."""
    try:
        return make_plan(samples, settings), ""
    except Refusal:
        return make_plan(samples, settings, UNFITTED), UNFITTED


def checked_plan(cohort: Cohort, settings: DifferentialSettings) -> tuple[Plan, str]:
    """As `pooled_plan`, unless the other groups' variances are unlike those of the compared ones.

    Normal tissue varies less than tumours do: pooled with it, two random groups of tumours differ in
    hundreds of genes.
    """
    pooled, apart = pooled_plan(cohort.samples, settings)
    if pooled.compared.all():
        return pooled, apart
    try:
        own = make_plan(cohort.samples, settings, UNLIKE)
    except Refusal:
        return pooled, ""
    return (pooled, "") if _alike(cohort, own, pooled) else (own, UNLIKE)


def _alike(cohort: Cohort, own: Plan, pooled: Plan) -> bool:
    """By an F test of each gene's residual variance in the compared groups over that in the others."""
    inside = own.units.positions
    expressed = (cohort.values[:, inside] >= least_expressed(cohort)[inside]).sum(axis=1) >= 2
    logs = log_expression(cohort, np.flatnonzero(expressed))
    alone, together = (least_squares(plan.units.means(logs), plan.design) for plan in (own, pooled))
    df, squares = together.df - alone.df, np.maximum(together.squares - alone.squares, 1e-12)
    if (judged := (df > 0) & (alone.df > 0) & (together.squares > 1e-12)).sum() < _FEWEST_GENES:
        return True
    ratio = (alone.squares[judged] / alone.df[judged]) / (squares[judged] / df[judged])
    p_values = fdtrc(alone.df[judged], df[judged], ratio)
    far = (p_values < _FAR_P) & (ratio > _FAR_RATIO)
    return bool(_TYPICAL_P < np.median(p_values) < 1 - _TYPICAL_P and far.mean() <= _MOST_FAR)
