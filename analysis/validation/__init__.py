"""Whether a cohort's programmes, groups and signatures hold in other patients. Nothing is refitted."""

from exprism.analysis.validation.cohorts import Discovery, Offered
from exprism.analysis.validation.outcome import Outcome
from exprism.analysis.validation.signature import Signature
from exprism.analysis.validation.study import Validation
