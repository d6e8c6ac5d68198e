"""The training samples' expression, prepared once for all the rankings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from exprism.analysis.cohort import Cohort
from exprism.analysis.differential import size_factors
from exprism.analysis.errors import Refusal
from exprism.analysis.stored import Array
from exprism.analysis.units import Units

FEWEST_GENES = 50
MOST_MISSING = 0.2


@dataclass(frozen=True, eq=False)
class Training:
    cohort: Cohort
    """The training samples alone, with every gene."""
    is_case: Array
    patient: Array
    rows: Array
    """The rows of the cohort that are ranked."""
    values: Array
    """Those genes x samples, on the uploaded scale. Counts are divided by size factors; gaps are filled."""

    @classmethod
    def of(cls, cohort: Cohort, is_case: Array, patient: Array) -> Self:
        values = np.array(cohort.values, np.float32)
        rows = _rankable(values, is_case)
        if cohort.units is Units.COUNTS:
            values /= size_factors(values).astype(np.float32)
        values = values[rows]
        # The median of both groups together, so that a filled value says nothing about its group.
        for row in np.flatnonzero(np.isnan(values).any(axis=1)):
            values[row, np.isnan(values[row])] = np.nanmedian(values[row])
        return cls(cohort, is_case, patient, rows, values)

    def select(self, positions: Array) -> Self:
        return replace(
            self,
            cohort=self.cohort.select(positions),
            is_case=self.is_case[positions],
            patient=self.patient[positions],
            values=self.values[:, positions],
        )

    def logs(self) -> Array:
        return self.values if self.cohort.units.logged else np.log2(np.maximum(self.values, 0) + 1)

    def separates(self) -> Array:
        """Whether one cut in each gene splits the groups perfectly. A gene with gaps cannot be said to."""
        cases, controls = self.values[:, self.is_case], self.values[:, ~self.is_case]
        apart = (cases.min(axis=1) > controls.max(axis=1)) | (cases.max(axis=1) < controls.min(axis=1))
        return np.asarray(apart & ~np.isnan(self.cohort.values[self.rows]).any(axis=1))


def _rankable(values: Array, is_case: Array) -> Array:
    missing = np.isnan(values)
    measured = np.maximum(missing[:, is_case].mean(axis=1), missing[:, ~is_case].mean(axis=1)) <= MOST_MISSING
    rows = np.flatnonzero(measured & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)))
    if len(rows) < FEWEST_GENES:
        raise Refusal(
            f"A ranking needs at least {FEWEST_GENES} genes that vary and have a value in "
            f"{1 - MOST_MISSING:.0%} of each group. These samples have {len(rows):,}."
        )
    return rows
