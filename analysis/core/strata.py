"""Strata: samples of one batch and one kind of patient, within which every comparison is made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from exprism.analysis.core.roles import role
from exprism.analysis.core.stored import Array
from exprism.analysis.util.wording import counted

MOST_INFLATION = 50
"""By which an adjustment may multiply the variance of an effect."""


@dataclass(frozen=True)
class Adjustment:
    """What a test allowed for in the study's design, and what it could not."""

    within: tuple[str, ...] = ()
    """The variables that it was adjusted for."""
    confounded: tuple[str, ...] = ()
    """Those that all but tell the groups, so that it could not be."""
    replicated: int = 0
    """Patients who gave several samples to one group."""
    pairs: int = 0
    by_sample: bool = False
    """Whether a group came from one patient, so that samples had to stand as the replicates."""

    @property
    def sentences(self) -> list[str]:
        """What was done, for a caption or a paper."""
        done = {
            f"The samples of {counted(self.replicated, 'patient')} with several in a group were combined, so "
            "each counts once.": self.replicated,
            f"Samples were paired within {counted(self.pairs, 'patient')}.": self.pairs,
            f"Groups were compared within each {' and '.join(self.within)}.": self.within,
        }
        return [sentence for sentence, applies in done.items() if applies] + self.doubts

    @property
    def doubts(self) -> list[str]:
        doubts = [
            f"The groups are confounded with “{name}”, which cannot be adjusted for: any difference may be "
            "due to that."
            for name in self.confounded
        ]
        if self.by_sample:
            doubts.append(
                "A group comes from one patient, so samples served as the replicates: the result may not "
                "hold in other people."
            )
        return doubts

    def __str__(self) -> str:
        return " ".join(self.sentences)


def strata_variables(samples: pd.DataFrame) -> list[str]:
    """The declared stratum and batch."""
    return list(dict.fromkeys(filter(None, [role(samples, "stratum"), role(samples, "batch")])))


def strata_levels(samples: pd.DataFrame, about: str = "") -> dict[str, Array]:
    """Each sample's level of each of those, other than the one that a test is `about`."""
    return {name: level_codes(samples[name]) for name in strata_variables(samples) if name != about}


def level_codes(values: pd.Series) -> Array:
    """Samples without a label are a level of their own."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def crossed(*codes: Array) -> Array:
    """A number from 0 for each combination, in order of first appearance."""
    combined = np.zeros(len(codes[0]), np.intp)
    for own in codes:
        own, levels = pd.factorize(np.asarray(own), use_na_sentinel=False)
        combined = pd.factorize(combined * len(levels) + own)[0]
    return combined


def stratify(levels: dict[str, Array], tested: Array) -> tuple[Array, Adjustment]:
    """Each row's stratum, crossing those variables within which `tested` still varies.

    `levels` has each variable's codes, and `tested` a row per sample: numbers, or a column for each group.
    """
    codes, within, confounded = np.zeros(len(tested), int), [], []
    total = np.square(centred_within(tested.T, codes)).sum()
    for name, own in levels.items():
        finer = crossed(codes, own)
        if finer.max() == codes.max():
            continue
        if np.square(centred_within(tested.T, finer)).sum() * MOST_INFLATION >= total:
            codes = finer
            within.append(name)
        else:
            confounded.append(name)
    return codes, Adjustment(tuple(within), tuple(confounded))


def strata_of(
    samples: pd.DataFrame, positions: Array, tested: Array, about: str = ""
) -> tuple[Array, Adjustment]:
    """`stratify` for the samples at `positions`, by their `strata_levels`."""
    return stratify({name: codes[positions] for name, codes in strata_levels(samples, about).items()}, tested)


def members(codes: Array) -> list[Array]:
    """The positions that share each code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def centred_within(values: Array, codes: Array) -> Array:
    """Less each stratum's mean, along the last axis."""
    centred = np.array(values, float)
    for own in members(codes) if codes.any() else [slice(None)]:
        centred[..., own] -= centred[..., own].mean(axis=-1, keepdims=True)
    return centred


def shuffles(n: int, count: int, rng: np.random.Generator, strata: Array | None = None) -> Array:
    """A row per shuffle of n places. With strata, one only changes places with another of its own."""
    orders = np.tile(np.arange(n), (count, 1))
    if strata is None or not strata.any():
        return rng.permuted(orders, axis=1, out=orders)
    for own in members(strata):
        orders[:, own] = rng.permuted(orders[:, own], axis=1)
    return orders
