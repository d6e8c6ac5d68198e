"""The units of a test: a patient's samples in one group count once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import crossed


@dataclass(frozen=True, eq=False)
class Replicates:
    """A unit is one patient's samples in one group. Units are numbered in order of their first sample."""

    positions: Array
    """Of the samples in the cohort, ascending."""
    unit: Array
    """Of each of those samples. The other arrays have an entry for each unit."""
    patient: Array

    @cached_property
    def first_samples(self) -> Array:
        """The position in the cohort of each unit's first sample."""
        return np.asarray(self.positions[np.unique(self.unit, return_index=True)[1]])

    @property
    def replicated(self) -> int:
        """How many patients gave several samples to a unit."""
        return len(np.unique(self.patient[np.bincount(self.unit) > 1]))

    @property
    def alone(self) -> Self:
        """As of a cohort that holds only its samples."""
        return replace(self, positions=np.arange(len(self.positions)))

    def select(self, kept: Array) -> Self:
        """Given a flag for each unit."""
        stays = kept[self.unit]
        unit = (np.cumsum(kept) - 1)[self.unit[stays]]
        return replace(self, positions=self.positions[stays], unit=unit, patient=self.patient[kept])

    def levels(self, codes: Array) -> Array:
        """Each unit's, given each cohort sample's. A unit that spans levels has one for that mixture."""
        own = codes[self.positions]
        if len(own) == len(self.patient):
            return np.asarray(pd.factorize(own)[0])
        counts = pd.crosstab(self.unit, own).to_numpy()
        return crossed(*(counts // np.gcd.reduce(counts, axis=1, keepdims=True)).T)

    def sums(self, values: Array) -> Array:
        """Features x units, given features x the cohort's samples."""
        own = values.take(self.positions, axis=-1)
        if len(self.unit) == len(self.patient):
            return np.asarray(own)
        samples = np.arange(len(self.unit))
        return own @ sparse.csr_array((np.ones(len(samples)), (samples, self.unit)))

    def means(self, values: Array) -> Array:
        """As `sums`, over the samples that have a value."""
        if len(self.unit) == len(self.patient):
            return self.sums(values)
        present = np.isfinite(values)
        counts = self.sums(present)
        return np.asarray(self.sums(np.where(present, values, 0)) / np.where(counts > 0, counts, np.nan))
