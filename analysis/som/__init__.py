"""SOM portraits of a cohort, and the projection of new samples onto its map."""

from exprism.analysis.core.verdict import VERDICTS
from exprism.analysis.som.batch import FEWEST_TO_CENTRE
from exprism.analysis.som.classification.classifier import Classifier, fit_classifier
from exprism.analysis.som.plugin import CLASSIFIER, SOM, SUPSOM
from exprism.analysis.som.portraits import (
    Difference,
    difference_portrait,
    group_portraits,
    portrait_correlations,
    silhouettes,
)
from exprism.analysis.som.projection import Projection, project
from exprism.analysis.som.result import SomResult
from exprism.analysis.som.settings import SomSettings
from exprism.analysis.som.spots import DEFAULT_SPOTS, SPOT_KINDS, Spots
from exprism.analysis.som.supsom import SupSom, fit_supsom
from exprism.analysis.som.trained import SUPPORTING_MAPS
