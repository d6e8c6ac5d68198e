"""Bringing samples onto one log scale. What is learnt from a cohort is frozen, and applies to any sample.

A sample's depth, brightness and composition are judged by its median ratio to the usual levels of
well-expressed genes (Anders and Huber 2010). Sequencing has true zeros, which must stay so: its values are
divided by that ratio before the log. An array has a background instead, which bends its response, so its
ratio is taken at several intensities and subtracted from its logs.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Normalisation, Stored, Units
from exprism.analysis.genes.identifiers import IDENTITY, is_control, match

MOST_ANCHORS = 8000
_ANCHORS_IN_BIN, _MOST_BINS = 125, 20
_FEWEST_ANCHORS, _LEAST_KEPT = 10, 0.1
_REACH = 2
"""How far past the outermost bins, in log2, an array's response is taken to go on bending."""
_PROBED_GENES, _PROBED_SAMPLES, _SAMPLES_AT_ONCE = 10_000, 200, 256


@dataclass(frozen=True, eq=False)
class Factors:
    """A scale as it applies to some samples. Values are genes x those samples."""

    logged: bool
    pseudocount: float
    zeros: Array | None = None
    """Per sample, the unlogged value that stands for no reads. None for an array."""
    multipliers: Array | None = None
    knots: Array | None = None
    """For an array, samples x 2 x knots: a log intensity, and how far above the usual the sample is there."""

    def linear(self, values: Array) -> Array:
        """Unlogged and not normalised, as a float32 copy."""
        linear = np.array(values, np.float32)
        if self.logged:
            np.exp2(linear, out=linear)
            linear -= 0 if self.zeros is None else self.zeros
        return np.maximum(linear, 0, out=linear)

    def logs(self, values: Array) -> Array:
        """log2(value × multiplier + pseudocount), less an array's offset at that intensity. float32."""
        if self.logged and self.multipliers is None:
            logs = np.array(values, np.float32)
        else:
            logs = self.linear(values)
            logs *= 1 if self.multipliers is None else self.multipliers
            logs += np.float32(self.pseudocount)
            np.log2(logs, out=logs)
        if self.knots is not None:
            for column, (intensities, offsets) in zip(logs.T, self.knots, strict=True):
                column -= np.interp(column, intensities, offsets)
        return logs

    def values(self, logs: Array) -> Array:
        """The inverse of `logs`."""
        logs = np.array(logs, float)
        if self.knots is not None:
            for column, (intensities, offsets) in zip(logs.T, self.knots, strict=True):
                column += np.interp(column, intensities - offsets, offsets)
        if self.logged and self.multipliers is None:
            return logs
        linear = np.maximum(np.exp2(logs) - self.pseudocount, 0)
        linear /= 1 if self.multipliers is None else self.multipliers
        return np.log2(linear + self.zeros) if self.logged else linear


@dataclass(frozen=True, eq=False)
class Scale(Stored):
    normalisation: Normalisation = Normalisation.LIBRARY_SIZE
    units: Units = Units.COUNTS
    has_zeros: bool = True
    pseudocount: float = 1
    anchors: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The genes by which a sample is judged: `IDENTITY`, and their usual `level` as a log2."""
    library_size: float = 1e6
    """The typical one, by which counts that are not to be normalised are all divided."""

    @classmethod
    def fit(cls, cohort: Cohort) -> Self:
        units = cohort.units
        genes = cohort.values[:: cohort.n_genes // _PROBED_GENES + 1]
        probe = genes[:, :: cohort.n_samples // _PROBED_SAMPLES + 1]
        has_zeros, pseudocount = _zeros_and_pseudocount(probe, units)
        if cohort.normalisation is not Normalisation.MEDIAN_RATIO:
            typical = max(float(np.median(cohort.totals)), 1)
            return cls(cohort.normalisation, units, has_zeros, pseudocount, library_size=typical)
        unanchored = cls(cohort.normalisation, units, has_zeros, pseudocount)
        anchors = _anchors(cohort, unanchored.unnormalised(cohort))
        return replace(unanchored, anchors=anchors)._steadied(cohort)

    def _steadied(self, cohort: Cohort) -> Self:
        """With the steadier of each two anchors, as genes that differ between samples pull a median."""
        if len(self.anchors) < 4 * _FEWEST_ANCHORS:
            return self
        some = cohort.select(np.arange(0, cohort.n_samples, cohort.n_samples // _PROBED_SAMPLES + 1))
        logs = pd.DataFrame(self.factors(some).logs(some.values[match(self.anchors, cohort.genes)]))
        spread = logs.std(axis=1).fillna(np.inf)
        steady = spread.groupby(np.arange(len(spread)) // 2).idxmin()
        return replace(self, anchors=self.anchors.iloc[steady].reset_index(drop=True))

    def without(self, genes: pd.Series) -> Self:
        """With none of these among its anchors, unless that would leave too few to judge a sample by."""
        kept = ~self.anchors["gene"].isin(genes)
        if kept.sum() < max(_FEWEST_ANCHORS, _LEAST_KEPT * len(kept)):
            return self
        return replace(self, anchors=self.anchors[kept].reset_index(drop=True))

    @property
    def bins(self) -> int:
        """At how many intensities a sample's ratio is taken."""
        if self.has_zeros or self.units is Units.LOG_RATIO:
            return 1
        return int(np.clip(len(self.anchors) // _ANCHORS_IN_BIN, 1, _MOST_BINS))

    def unnormalised(self, cohort: Cohort) -> Factors:
        zeros = None
        if self.has_zeros:
            zeros = np.full(cohort.n_samples, self.pseudocount if self.units.logged else 0, np.float32)
        if self.has_zeros and self.units.logged:
            floors = _floors(cohort.values[:: cohort.n_genes // _PROBED_GENES + 1])
            zeros = np.where(np.isnan(floors), self.pseudocount, np.exp2(floors)).astype(np.float32)
        return Factors(self.units.logged, self.pseudocount, zeros)

    def factors(self, cohort: Cohort) -> Factors:
        """Each sample's, from its own values alone. Those in other units get a scale of their own."""
        if self.normalisation is Normalisation.LIBRARY_SIZE:
            per_million = 1e6 / np.maximum(cohort.totals, 1) if cohort.units is Units.COUNTS else None
            return Factors(cohort.units.logged, 1, None, _single(per_million))
        if cohort.units is not self.units:
            return self.fit(cohort).factors(cohort)
        plain = self.unnormalised(cohort)
        if self.normalisation is Normalisation.NONE:
            per_million = np.full(cohort.n_samples, 1e6 / self.library_size)
            common = per_million if self.units is Units.COUNTS else None
            return Factors(plain.logged, self.pseudocount, None, _single(common))
        rows = match(self.anchors, cohort.genes)
        rows, levels = rows[rows >= 0], self.anchors["level"].to_numpy(np.float32)[rows >= 0]
        parts: list[float | Array] = []
        for start in range(0, cohort.n_samples, _SAMPLES_AT_ONCE):
            some = slice(start, start + _SAMPLES_AT_ONCE)
            own = Factors(plain.logged, plain.pseudocount, None if plain.zeros is None else plain.zeros[some])
            values = cohort.values[rows, some]
            if self.has_zeros:
                parts += [1 / _size_factor(column, levels) for column in own.linear(values).T]
            else:
                parts += [_knots(column, levels, self.bins) for column in own.logs(values).T]
        if self.has_zeros:
            return Factors(plain.logged, self.pseudocount, plain.zeros, _single(np.array(parts)))
        return Factors(plain.logged, self.pseudocount, knots=np.array(parts))


def _single(values: Array | None) -> Array | None:
    return None if values is None else values.astype(np.float32)


def _floors(values: Array) -> Array:
    """Each column's lowest value where many genes share it, as those without reads do. Otherwise NaN."""
    lowest = np.fmin.reduce(values, axis=0)
    return np.where((values == lowest).sum(axis=0) >= max(3, 0.005 * len(values)), lowest, np.nan)


def _zeros_and_pseudocount(probe: Array, units: Units) -> tuple[bool, float]:
    if units in (Units.COUNTS, Units.TPM, Units.LOG_RATIO):
        return units is not Units.LOG_RATIO, 1
    lowest = np.fmin.reduce(probe, axis=None)
    if units is Units.LINEAR:
        # Values below zero show the noise around a background, which a log must not magnify.
        noise = float(-np.median(probe[probe < 0])) if lowest < 0 else 0
        return bool(lowest <= 0 and noise < 1), max(2 * noise, 1)
    floors = _floors(probe)
    if np.isnan(floors).mean() < 0.5:
        return True, float(np.exp2(np.nanmedian(floors)))
    return bool(lowest == 0), 1


def _anchors(cohort: Cohort, plain: Factors) -> pd.DataFrame:
    """Genes that nearly every sample expresses, without the weakest quarter, in order of level."""
    rows = np.arange(0, cohort.n_genes, cohort.n_genes // (3 * MOST_ANCHORS) + 1)
    rows = rows[~is_control(cohort.genes["gene"].iloc[rows])]
    levels, shares = np.zeros((2, len(rows)))
    for part in np.array_split(np.arange(len(rows)), len(rows) * cohort.n_samples // 1_000_000 + 1):
        values = cohort.values[rows[part]]
        with np.errstate(divide="ignore"):
            logs = plain.logs(values) if plain.zeros is None else np.log2(plain.linear(values))
        seen = np.isfinite(logs)
        levels[part] = np.where(seen, logs, 0).sum(axis=1, dtype=float) / np.maximum(seen.sum(axis=1), 1)
        shares[part] = seen.mean(axis=1)
    enough = np.sort(shares)[-min(_FEWEST_ANCHORS, len(shares)) :].min(initial=1)
    chosen = np.flatnonzero((shares >= 0.9 * enough) & (shares > 0))
    chosen = chosen[np.argsort(levels[chosen], kind="stable")]
    chosen = chosen[0 if plain.zeros is None else len(chosen) // 4 :]
    chosen = chosen[:: len(chosen) // MOST_ANCHORS + 1]
    if cohort.units is Units.COUNTS and cohort.totals.any():
        levels -= np.log2(cohort.totals[cohort.totals > 0] / 1e6).mean()
    return cohort.genes.iloc[rows[chosen]][IDENTITY].assign(level=levels[chosen]).reset_index(drop=True)


def _size_factor(linear: Array, levels: Array) -> float:
    """1 for an empty sample. One that lacks most of the genes is judged by their sum."""
    measured = ~np.isnan(linear)
    own, usual = linear[measured], np.exp2(levels[measured])
    return float(np.median(own / usual) or own.sum() / usual.sum()) if own.any() else 1


def _knots(logs: Array, levels: Array, bins: int) -> Array:
    """2 x (bins + 2), the first and last carrying the line on to the ends. `levels` ascend."""
    measured = np.flatnonzero(~np.isnan(logs))
    if not len(measured):
        return np.zeros((2, bins + 2))
    count = min(bins, max(len(measured) // 50, 1))
    # The bins are narrowest at the ends, where a background or saturation bends the curve most.
    edges = (1 - np.cos(np.pi * np.arange(1, count) / count)) / 2
    edges = 0.8 * edges + 0.2 * np.arange(1, count) / count
    parts = np.split(measured, (edges * len(measured)).astype(int))
    usual = np.array([levels[part[len(part) // 2]] for part in parts])
    own = np.sort(usual + [np.median(logs[part] - levels[part]) for part in parts])
    ends = []
    for end, inner, reach in ((0, min(2, count - 1), -_REACH), (-1, -min(3, count), _REACH)):
        run = own[end] - own[inner]
        slope = np.clip((usual[end] - usual[inner]) / run, 1 / 4, 4) if run else 1
        ends.append((own[end] + reach, usual[end] + slope * reach))
    own, usual = np.array([ends[0], *zip(own, usual, strict=True), ends[1]]).T
    return np.pad([own, own - usual], [(0, 0), (0, bins - count)], "edge")
