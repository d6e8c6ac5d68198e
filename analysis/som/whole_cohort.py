"""Projecting a whole cohort, centred on its own mean only where its platform calls for that."""

from contextlib import suppress

from exprism.analysis.core import Cohort
from exprism.analysis.core.verdict import COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.som.classification.classifier import Classifier
from exprism.analysis.som.projection import Projection, project
from exprism.analysis.som.trained import TrainedMap
from exprism.analysis.stats.clustering import evenly_spaced

LEAST_COMPARABLE = 0.8
"""The share of a cohort that must be so for it to count as on the map's own platform."""
_PROBES = 60


def project_cohort(som: TrainedMap, cohort: Cohort, classifier: Classifier | None) -> Projection:
    centre = True
    with suppress(Refusal):
        probes = project(som, cohort.select(evenly_spaced(cohort.n_samples, _PROBES))).samples
        centre = (probes["verdict"] == COMPARABLE).mean() < LEAST_COMPARABLE
    return project(som, cohort, centre=bool(centre), classifier=classifier)
