"""What every method shares of a study: the cohort, its design, and their stored forms."""

from typing import TYPE_CHECKING

from exprism.analysis.core.units import Normalisation, Units
from exprism.analysis.util.deferred import exports

if TYPE_CHECKING:
    from exprism.analysis.core.cohort import Cohort
    from exprism.analysis.core.stored import Array, Stored
else:  # These bring pandas, which opening a workspace does not need.
    __getattr__ = exports(__name__, Cohort="cohort", Array="stored", Stored="stored")
