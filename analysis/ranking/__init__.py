"""Four rankings of the genes that tell two groups apart, and how their top genes fare against survival."""

from exprism.analysis.ranking.fit import RANKING
from exprism.analysis.ranking.result import METHOD_TITLES, RankingResult
from exprism.analysis.ranking.scores import TOP
from exprism.analysis.ranking.settings import RankingSettings
