"""A first look at a cohort: sample quality, principal components, a sex check and UMAP."""

from exprism.analysis.overview.embedding import UMAP
from exprism.analysis.overview.quality import OVERVIEW, OverviewResult
