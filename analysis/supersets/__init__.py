"""Gene supersets: an autoencoder whose first layer is gene sets (Chen et al. 2018)."""

from exprism.analysis.core.specimens import patient_variables
from exprism.analysis.method import Application, Method
from exprism.analysis.supersets.applying import Scored
from exprism.analysis.supersets.classifier import CLASSIFIER, Classification
from exprism.analysis.supersets.contrast import compare_scores
from exprism.analysis.supersets.embedding import EMBEDDING, Embedding
from exprism.analysis.supersets.fit import check, fit, seconds
from exprism.analysis.supersets.impact import Impact
from exprism.analysis.supersets.layers import LAYERS
from exprism.analysis.supersets.prognosis import Prognosis, screen_nodes
from exprism.analysis.supersets.reproducibility import (
    REPRODUCIBILITY,
    Reproducibility,
    ReproducibilitySettings,
)
from exprism.analysis.supersets.result import SupersetResult, superset_name
from exprism.analysis.supersets.scorer import FrozenSupersets
from exprism.analysis.supersets.settings import SupersetSettings

SUPERSETS = Method(
    name="supersets",
    title="Gene supersets",
    version=3,
    settings=SupersetSettings,
    result=SupersetResult,
    fit=fit,
    suits="cohorts",
    check=check,
    seconds=seconds,
    variables=lambda samples, settings: patient_variables(samples),
    follow_ups=(EMBEDDING, CLASSIFIER, REPRODUCIBILITY, LAYERS),
    application=Application(Scored),
    scorer=FrozenSupersets,
)
