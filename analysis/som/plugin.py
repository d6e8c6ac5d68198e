"""The map, its classifier and supSOM as jobs."""

import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.core.describing import required_grouping
from exprism.analysis.core.specimens import patient_variables
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.core.variables import variable
from exprism.analysis.method import Application, FollowUp, Method, Settings
from exprism.analysis.som.classification.classifier import Classifier, fit_classifier, require_unseen_labels
from exprism.analysis.som.fit import check, fit, seconds
from exprism.analysis.som.projection import Projection
from exprism.analysis.som.result import SomResult
from exprism.analysis.som.scorer import FrozenClassifier, FrozenMap
from exprism.analysis.som.settings import SomSettings
from exprism.analysis.som.supsom import SupSom, fit_supsom
from exprism.analysis.stats.cross_validation import ClassifierSettings


def _variables(samples: pd.DataFrame, settings: ClassifierSettings) -> list[str]:
    return [variable(samples, settings.by).name, *patient_variables(samples), *strata_variables(samples)]


def _usual(cohort: Cohort) -> dict[str, str]:
    require_unseen_labels(cohort)
    return {"by": required_grouping(cohort.samples)}


CLASSIFIER: FollowUp[SomResult, ClassifierSettings, Classifier] = FollowUp(
    name="classifier",
    title="Classifier",
    version=3,
    settings=ClassifierSettings,
    result=Classifier,
    run=lambda som, cohort, settings, progress: fit_classifier(som, cohort, settings.by, progress),
    variables=_variables,
    quick=True,
    usual=_usual,
    job_title=lambda settings: f"Classifier for {settings.by}",
    scorer=FrozenClassifier,
)
SUPSOM: FollowUp[SomResult, Settings, SupSom] = FollowUp(
    name="supsom",
    title="supSOM regressions",
    version=2,
    settings=Settings,
    result=SupSom,
    run=lambda som, cohort, settings, progress: fit_supsom(som, cohort, progress),
)
SOM = Method(
    name="som",
    title="SOM portraits",
    version=2,
    settings=SomSettings,
    result=SomResult,
    fit=fit,
    suits="cohorts",
    if_corrected="use",
    check=check,
    seconds=seconds,
    follow_ups=(CLASSIFIER, SUPSOM),
    application=Application(Projection, version=3, title="Project {files}"),
    scorer=FrozenMap,
)
