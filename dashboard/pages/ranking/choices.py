"""Which ranking the address names."""

from exprism.analysis.ranking import RANKING, RankingResult
from exprism.dashboard.components.compared_groups import contrast
from exprism.dashboard.components.runs import run_result
from exprism.dashboard.framework.view import View


def ranked(view: View) -> RankingResult:
    return run_result(view, RANKING, **contrast(view))
