"""The contrasts that the ranking benchmarks use."""

import numpy as np
from common import load

from exprism.analysis.core import Array
from exprism.analysis.ranking import TOP, RankingSettings
from exprism.analysis.ranking.design import make_design
from exprism.analysis.ranking.scores import Training

TUMOUR = RankingSettings(by="group", case="tumour", control="normal")
HARD = RankingSettings(by="subtype", case="Classical", control="Neural")
MSI = RankingSettings(by="subtype", case="MSI", control="CIN")


def training_set(name: str, settings: RankingSettings) -> Training:
    """The samples that a fit with these settings ranks on."""
    cohort = load(name)
    design = make_design(cohort.samples, settings)
    return Training.of(cohort.select(design.training), design.is_case, design.patient)


def shared(one: Array, other: Array) -> int:
    """How many of the top genes two sets of scores have in common."""
    return len(np.intersect1d(np.argsort(-one)[:TOP], np.argsort(-other)[:TOP]))
