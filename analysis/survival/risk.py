"""Risk sets, and the log-rank statistics of many groupings at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import xlogy

from exprism.analysis.core import Array


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Patients by stratum, and then from the longest time to the shortest, so that each risk set is a run.

    All that is computed from these takes its patients in this order, along the last axis.
    """

    order: Array
    strata: Array
    """Of the patients in that order."""
    places: Array
    """Where each event is in the order."""
    starts: Array
    """For each event, where its stratum begins."""
    at_risk: Array
    """Where the run of those who were at risk of it ends."""
    survivors: Array
    """Where the run of those among them with no event at that time ends."""
    tie_share: Array
    """Efron's weight: 0, 1/d, 2/d ... along d events at one time."""

    @classmethod
    def of(cls, time: Array, event: Array, strata: Array | None = None) -> Self:
        strata = np.zeros(len(time), int) if strata is None else strata
        order = np.lexsort((event, -time, strata))
        strata, places = strata[order], np.flatnonzero(event[order])
        moments = np.cumsum(np.r_[False, (np.diff(time[order]) != 0) | (np.diff(strata) != 0)])[: len(order)]
        at_risk = np.searchsorted(moments, moments[places], side="right")
        survivors = places[np.searchsorted(moments[places], moments[places], side="left")]
        starts = np.searchsorted(strata, strata[places])
        tie_share = (places - survivors) / (at_risk - survivors)
        return cls(order, strata, places, starts, at_risk, survivors, tie_share)

    @property
    def sizes(self) -> Array:
        """How many were at risk of each event."""
        return np.asarray(self.at_risk - self.starts)

    def martingale_residuals(self) -> Array:
        """Each patient's events, less those expected if all of a stratum had one hazard."""
        steps, events = np.zeros(len(self.order) + 1), np.zeros(len(self.order))
        np.add.at(steps, self.at_risk, 1 / self.sizes)
        np.add.at(steps, self.starts, -1 / self.sizes)
        events[self.places] = 1
        return np.asarray(events - np.cumsum(steps[:0:-1])[::-1])

    def log_rank_z(self, high: Array, compared: Array | None = None) -> Array:
        """(O − E) / √V: positive where the `high` do worse than the rest of those `compared` (or of all)."""
        at_risk, survivors, counts = self.sizes, self.survivors - self.starts, np.ones(len(self.places), bool)
        if compared is not None:
            at_risk, survivors = self._count(compared, self.at_risk), self._count(compared, self.survivors)
            counts = compared[..., self.places]
        share = self._count(high, self.at_risk) / np.maximum(at_risk, 1) * counts
        excess = (high[..., self.places] - share).sum(axis=-1)
        variance = (share * (1 - share) * (survivors / np.maximum(at_risk - 1, 1))).sum(axis=-1)
        return np.divide(excess, np.sqrt(variance), out=np.zeros_like(excess), where=variance > 0)

    def log_rank_chi_square(self, members: Array) -> tuple[float, int]:
        """With its degrees of freedom, given flags of groups x patients."""
        share = self._count(members, self.at_risk) / self.sizes
        excess = (members[:, self.places] - share).sum(axis=1)
        weighted = share * ((self.survivors - self.starts) / np.maximum(self.sizes - 1, 1))
        strengths, axes = np.linalg.eigh(np.diag(weighted.sum(axis=1)) - weighted @ share.T)
        free = strengths > 1e-9
        return float(((excess @ axes)[free] ** 2 / strengths[free]).sum()), int(free.sum())

    def log_rank_deviance(self, members: Array) -> Array:
        """2 Σ O log(O / E) over groups, given flags of groupings x groups x patients.

        One patient's early death adds about log(1 / E) to it, where it adds 1 / E to the chi-square.
        """
        observed = members[..., self.places].sum(axis=-1)
        expected = (self._count(members, self.at_risk) / self.sizes).sum(axis=-1)
        return np.asarray(2 * xlogy(observed, observed / np.maximum(expected, 1e-300)).sum(axis=-1))

    def _count(self, flags: Array, ends: Array) -> Array:
        """For each event, how many are set from the start of its stratum to its end."""
        running = np.zeros((*flags.shape[:-1], flags.shape[-1] + 1), np.int32)
        np.cumsum(flags, axis=-1, out=running[..., 1:])
        return running[..., ends] - running[..., self.starts] if self.strata.any() else running[..., ends]
