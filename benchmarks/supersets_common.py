"""What the superset benchmarks share."""

import numpy as np
from common import load

from exprism.analysis.core import Cohort
from exprism.analysis.core.specimens import specimens
from exprism.analysis.method import silent
from exprism.analysis.supersets import SUPERSETS, SupersetResult, SupersetSettings


def tumours(name: str) -> Cohort:
    cohort = load(name)
    return cohort.select(np.flatnonzero(~specimens(cohort.samples)["normal"]))


def fit(cohort: Cohort, **settings: object) -> SupersetResult:
    return SUPERSETS.fit(cohort, SupersetSettings.parse(settings), silent)
