"""The training samples' expression, prepared once for all the rankings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.core.units import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import complete_logs, preprocessed
from exprism.analysis.preprocess.flaws import require_reads
from exprism.analysis.preprocess.gene_filter import left_out

FEWEST_GENES = 50


@dataclass(frozen=True, eq=False)
class Training:
    cohort: Cohort
    """The training samples alone, with every gene."""
    is_case: Array
    patient: Array
    rows: Array
    """The rows of the cohort that are ranked."""
    values: Array
    """Those genes x samples, normalised but on the uploaded scale, with gaps filled."""

    @classmethod
    def of(cls, cohort: Cohort, is_case: Array, patient: Array) -> Self:
        require_reads(cohort)
        rows = _rankable(cohort, is_case)
        factors, logs = preprocessed(cohort).factors, complete_logs(cohort, rows)
        values = (
            logs if cohort.units.logged else np.maximum(np.exp2(logs) - np.float32(factors.pseudocount), 0)
        )
        if cohort.units is Units.COUNTS:
            assert factors.multipliers is not None
            values /= np.exp(np.log(factors.multipliers).mean())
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


def _rankable(cohort: Cohort, is_case: Array) -> Array:
    rows = np.flatnonzero(left_out(cohort, int(min(is_case.sum(), (~is_case).sum()))) == "")
    if len(rows) < FEWEST_GENES:
        raise Refusal(
            f"A ranking needs at least {FEWEST_GENES} genes that are expressed, vary and have a value in "
            f"most samples. These samples have {len(rows):,}."
        )
    return rows
