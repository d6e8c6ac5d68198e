"""Four rankings of the genes that tell two groups apart, and how well their top genes predict survival."""

from exprism.analysis.ranking.fit import RANKING
from exprism.analysis.ranking.result import METHOD_TITLES, RankingResult
from exprism.analysis.ranking.scores import TOP
from exprism.analysis.ranking.settings import RankingSettings
