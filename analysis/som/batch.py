"""Bringing new samples onto the reference's genes, unit and scale."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.atlas import CANCERS
from exprism.analysis.genes.tissue import (
    OTHER,
    SAME,
    UNCHECKED,
    check_tissues,
    contrast,
    resemblance,
)
from exprism.analysis.preprocess.scale import Scale
from exprism.analysis.som.trained import TrainedMap

FEWEST_TO_CENTRE = 10
_FEWEST_FOR_MEAN = 5
LEAST_OVERLAP = 0.2
LEAST_LEVEL_R = 0.2
"""Real samples of any tissue order genes more like the reference than this; scrambled ones score about 0."""


class Prepared(NamedTuple):
    centred: Array
    """The map's genes x samples. NaN is missing."""
    level_r: Array
    """As `Baseline.level_r`. NaN where genes have no usual level, as in log ratios."""
    sound: Array
    """The samples that have enough genes and are not scrambled. Of a centred batch, those behind its mean."""
    tissues: pd.DataFrame
    """As `check_tissues`. A sample that could not be checked may still have what it `resembles`."""
    other_batch: bool
    """Whether the batch as a whole is of another tissue."""
    unit_problem: str
    """Set where one side is per gene length and the other is not, and nothing made up for it."""
    conversions: list[str]
    """What was done to the values, as sentences."""


def prepare(som: TrainedMap, batch: Cohort, centre: bool) -> Prepared:
    try:
        return _prepared(som, batch, centre)
    except Refusal as refusal:
        names = _resemblance(batch)
        subject = "The new sample" if batch.n_samples == 1 else "The typical new sample"
        raise Refusal(f"{refusal} {contrast(som.tissues, names.mode()[0], subject)}".rstrip()) from None


def _resemblance(batch: Cohort) -> pd.Series:
    """By all of a sample's genes, and not only the map's."""
    if batch.units is Units.LOG_RATIO:
        return pd.Series([""] * batch.n_samples)
    return resemblance(batch.genes, batch.values)


def _prepared(som: TrainedMap, batch: Cohort, centre: bool) -> Prepared:
    ratios = Units.LOG_RATIO in (som.units, batch.units)
    if ratios and not centre:
        raise Refusal(
            f"The {'new samples are' if batch.units is Units.LOG_RATIO else 'reference is'} in log ratios or "
            "z-scores, whose zero the other side does not share. Centre the batch on its own mean, which "
            f"takes at least {FEWEST_TO_CENTRE} samples."
        )
    rows = identifiers.match(som.genes, batch.genes)
    offered = Scale().factors(batch).logs(batch.values[rows]) if ratios else batch.values[rows]
    values = np.where((rows >= 0)[:, None], offered, np.nan)
    notes, unit_problem = [], ""
    if not ratios and som.units.per_length != batch.units.per_length:
        lengths = _lengths(som, batch, rows)
        if lengths is not None:
            values = _converted(values, batch.units, lengths)
            verb = "multiplied" if batch.units.per_length else "divided"
            notes.append(f"Values were {verb} by gene length, as the reference is in {som.units.label}.")
        elif not centre:
            unit_problem = (
                f"Its unit ({batch.units.label}) is not the reference's ({som.units.label}), and no gene "
                "lengths are known to convert it. Upload the same unit, add a length column, or centre a "
                f"batch of {FEWEST_TO_CENTRE} or more."
            )
    _check_overlap(som, batch, values)

    levels = som.baseline.normalise(values, Units.LOG_RATIO if ratios else batch.units)
    has_levels = som.baseline.has_levels and not ratios
    level_r = som.baseline.level_r(levels) if has_levels else np.full(batch.n_samples, np.nan)
    if (level_r < LEAST_LEVEL_R).all():
        raise Refusal(
            "The values do not belong to these gene identifiers. Genes that are high in the reference are "
            f"not high here (ρ = {level_r.max():.2f} at best; a real sample has over {LEAST_LEVEL_R}). Check "
            "that no column was sorted on its own, and that the values are not log ratios or z-scores."
        )
    sound = ~(level_r < LEAST_LEVEL_R) & (np.isfinite(levels).mean(axis=0) >= LEAST_OVERLAP)
    own = som.tissues if has_levels else None
    tissues, other_batch = check_tissues(own, som.genes, np.where(sound, levels, np.nan))
    if (unchecked := tissues["tissue"] == UNCHECKED).any():
        tissues.loc[unchecked, "resembles"] = _resemblance(batch)[unchecked]
    if not centre:
        centred = levels - som.baseline.means[:, None]
        return Prepared(centred, level_r, sound, tissues, other_batch, unit_problem, notes)

    if sound.sum() < FEWEST_TO_CENTRE:
        raise Refusal(
            f"Centring a batch on its own mean takes at least {FEWEST_TO_CENTRE} usable samples, and this "
            f"one has {sound.sum()}. With fewer, the mean holds too much of each sample's own biology."
        )
    if not other_batch:
        # Other tissue in the mean would shift every sample away from it.
        if (alike := sound & (tissues["tissue"] != OTHER).to_numpy()).sum() >= _FEWEST_FOR_MEAN:
            trial = np.where(sound, _on_own_mean(som, levels, alike, ratios), np.nan)
            tissues = _checked_again(som, trial, alike, tissues)
        alike = sound & (tissues["tissue"] != OTHER).to_numpy()
        sound = alike if alike.sum() >= FEWEST_TO_CENTRE else sound
    if ratios:
        notes.append("Ratios have no fixed scale, so the batch was scaled to vary as much as the reference.")
    centred = _on_own_mean(som, levels, sound, ratios)
    return Prepared(centred, level_r, sound, tissues, other_batch, unit_problem, notes)


def _checked_again(som: TrainedMap, centred: Array, alike: Array, tissues: pd.DataFrame) -> pd.DataFrame:
    """With the reference's means for the batch's own, since a platform can feign or hide a lead.

    That takes the batch's tissue on trust, so it vouches for no sample that had not been checked.
    """
    # A weak platform shrinks every lead. Its whole gain would swell the noise too, so it gets the root.
    gain = np.sqrt(som.variation.gain(som.variation.place(centred[:, alike]).extremity))
    again = check_tissues(som.tissues, som.genes, som.baseline.means[:, None] + gain * centred)[0]
    doubted = tissues["tissue"] == OTHER
    # Arrays lean towards the normal profiles, but towards no other cancer.
    feigned = doubted & (again["tissue"] == SAME) & ~tissues["resembles"].isin(CANCERS.values())
    return tissues.mask(feigned | (~doubted & (again["tissue"] == OTHER)), again, axis=0)


def _check_overlap(som: TrainedMap, batch: Cohort, values: Array) -> None:
    found = int(np.isfinite(values).sum(axis=0).max())
    if found < LEAST_OVERLAP * len(values):
        ours, theirs = (", ".join(genes["gene"][:3]) for genes in (som.genes, batch.genes))
        raise Refusal(
            f"Only {found:,} of the map's {len(values):,} genes ({found / len(values):.0%}) have a value in "
            f"the new samples, and {LEAST_OVERLAP:.0%} are needed. The map has identifiers such as {ours}; "
            f"the new samples have {theirs}. Check the species and the kind of identifier."
        )


def _lengths(som: TrainedMap, batch: Cohort, rows: Array) -> Array | None:
    """The length of each map gene, NaN where it is not known, from the batch or else from the reference."""
    lengths = np.full(len(rows), np.nan)
    if "length" in batch.genes:
        lengths = np.where(rows >= 0, batch.genes["length"].to_numpy(float)[rows], np.nan)
    elif "length" in som.genes:
        lengths = som.genes["length"].to_numpy(float)
    return np.where(lengths > 0, lengths, np.nan) if (lengths > 0).any() else None


def _converted(values: Array, units: Units, lengths: Array) -> Array:
    """Values in the right order for the other kind of unit. Only their ranks are used."""
    if units.logged:
        # Logs that never fall below zero had 1 added.
        values = np.exp2(values.astype(np.float64)) - np.where((values < 0).any(axis=0), 0, 1)
    return values * lengths[:, None] if units.per_length else values / lengths[:, None]


def _on_own_mean(som: TrainedMap, levels: Array, sound: Array, ratios: bool) -> Array:
    """Broken samples take no part in the mean. A gene with too few values for a mean becomes missing."""
    counts = np.isfinite(levels[:, sound]).sum(axis=1)
    totals = np.nansum(levels[:, sound], axis=1, dtype=np.float64)
    means = totals / np.where(counts >= _FEWEST_FOR_MEAN, counts, np.nan)
    centred = levels - means.astype(np.float32)[:, None]
    return _rescaled(centred, sound, som.variation.variances) if ratios else centred


def _rescaled(centred: Array, sound: Array, variances: Array) -> Array:
    """One factor for the whole batch; but z-scores, whose genes all vary alike, get back each gene's own."""
    counts = np.isfinite(centred[:, sound]).sum(axis=1)
    own = np.nansum(centred[:, sound] ** 2, axis=1) / np.maximum(counts - 1, 1)
    varying = own > 0
    if not varying.any():
        return centred
    lower, upper = np.quantile(own[varying], [0.1, 0.9])
    if upper < 1.5 * lower:
        return centred * np.sqrt(variances / np.where(varying, own, 1)).astype(np.float32)[:, None]
    return centred * np.float32(np.sqrt(variances[varying].sum() / own.sum()))
