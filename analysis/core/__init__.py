"""What every method shares of a study: the cohort, its design, and their stored forms."""

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.units import Normalisation, Units
