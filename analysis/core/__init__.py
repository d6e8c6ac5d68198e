"""What every method shares of a study: its design, and the formats in which it is stored."""

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.units import Normalisation, Units
