"""The shape that every method has: `Settings`, `fit(cohort, settings, progress)` and a `Result`."""

from exprism.analysis.method.contributions import (
    RANKED_TOP,
    Components,
    Finding,
    GeneLists,
    score_id,
    score_name,
    with_conditions,
)
from exprism.analysis.method.result import SUPERSEDED, R, Result, Results
from exprism.analysis.method.settings import Settings
from exprism.analysis.method.work import (
    Application,
    FollowUp,
    Method,
    Progress,
    defaults,
    silent,
    usual_memory,
)
