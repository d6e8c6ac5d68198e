"""Programmes, and the scoring of known ones, as jobs."""

from exprism.analysis.core.specimens import patient_variables
from exprism.analysis.genes.sets import FEWEST_IN_SETS
from exprism.analysis.method import FollowUp, Method
from exprism.analysis.programmes.core import CoreProgrammes
from exprism.analysis.programmes.fit import FEWEST_PATIENTS, fit, score_known
from exprism.analysis.programmes.result import Programmes
from exprism.analysis.programmes.scorer import FrozenProgrammes
from exprism.analysis.programmes.settings import KnownSettings, ProgrammeSettings

KNOWN: FollowUp[Programmes, KnownSettings, Programmes] = FollowUp(
    name="known-programmes",
    title="Known programmes",
    version=1,
    settings=KnownSettings,
    result=Programmes,
    run=score_known,
    uses=("collections",),
    scorer=CoreProgrammes,
)
PROGRAMMES = Method(
    name="programmes",
    title="Programmes",
    version=1,
    settings=ProgrammeSettings,
    result=Programmes,
    fit=fit,
    suits="cohorts",
    if_corrected="use",
    check=lambda cohort: cohort.require("Scoring programmes", 3, FEWEST_IN_SETS),
    seconds=lambda cohort, settings: (
        2
        + cohort.values.size / 2e7
        + min(cohort.n_genes, settings.genes) / 3000 * (cohort.n_samples >= FEWEST_PATIENTS)
    ),
    variables=lambda samples, settings: patient_variables(samples),
    follow_ups=(KNOWN,),
    scorer=FrozenProgrammes,
)
