"""Two groups as a test must see them: patients are the unit, pairs are paired, and batches are kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.replicates import Replicates
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes, patient_variables
from exprism.analysis.core.stored import Array
from exprism.analysis.core.strata import (
    Adjustment,
    centred_within,
    crossed,
    shuffles,
    strata_levels,
    strata_variables,
    stratify,
)
from exprism.analysis.errors import Refusal
from exprism.analysis.util.wording import counted

FEWEST_PATIENTS = 2
"""In each group. With one, its samples are all the replication that there is."""


def contrast_variables(samples: pd.DataFrame) -> list[str]:
    """Every variable that `Contrast.of` reads."""
    return list(dict.fromkeys([*patient_variables(samples), *strata_variables(samples)]))


def usual_contrast(
    samples: pd.DataFrame, by: str, case: str | None = None, among: pd.Categorical | None = None
) -> tuple[str, str]:
    """The default case and control: the largest other group vs the reference, of all samples or `among` some.

    Given the reference as the case, the largest other group is the control.
    """
    groups = variables.groups(samples, by) if among is None else among
    reference = variables.reference(samples, by, groups)
    largest = str(groups.value_counts().drop(reference).idxmax())
    return (reference, largest) if case == reference else (case or largest, reference)


def group_masks(groups: pd.Categorical, case: str, control: str | None) -> tuple[Array, Array]:
    """Which samples are cases, and which are controls. With no `control`, all the other groups are."""
    is_case = np.asarray(groups == case)
    return is_case, np.asarray(groups == control) if control else ~is_case & (groups.codes >= 0)


def require_sizes(names: Sequence[str], sizes: Sequence[int], fewest: int, unit: str, work: str) -> None:
    for name, size in zip(names, sizes, strict=True):
        if size < fewest:
            has = counted(size, unit)
            raise Refusal(f"“{name}” has {has}. {work} needs at least {fewest} in each group.")


@dataclass(frozen=True, eq=False)
class Contrast(Replicates):
    """Of cases with controls."""

    is_case: Array
    stratum: Array
    design: Adjustment = Adjustment()
    """Without the counts, which `adjustment` adds."""
    names: tuple[str, str] = ("case", "control")
    circular: bool = False
    """Whether the groups were found in the expression data, so that no test of it between them is valid."""

    @classmethod
    def of(cls, samples: pd.DataFrame, is_case: Array, is_control: Array, about: str = "") -> Self:
        """Given flags for each sample, and the variable that they come from."""
        if not (is_case.any() and is_control.any()):
            raise Refusal(
                f"Each group needs a sample. These have {is_case.sum():,} and {is_control.sum():,}."
            )
        positions = np.flatnonzero(is_case | is_control)
        cases, patients = is_case[positions], patient_codes(samples)[positions]
        people = [np.unique(patients[side]) for side in (cases, ~cases)]
        by_sample = min(map(len, people)) < FEWEST_PATIENTS and sum(map(len, people)) < len(positions)
        unit = np.arange(len(positions)) if by_sample else crossed(patients, cases)
        first = np.unique(unit, return_index=True)[1]
        plain = cls(positions, unit, patients[first], cases[first], np.zeros(len(first), int))
        levels = {name: plain.levels(codes) for name, codes in strata_levels(samples, about).items()}
        if by_sample and (name := role(samples, "patient") or "patient") != about:
            levels = {name: patients} | levels
        stratum, design = stratify(levels, plain.is_case)
        return replace(
            plain,
            patient=unit if by_sample else plain.patient,
            stratum=stratum,
            design=replace(design, by_sample=by_sample),
            circular=variables.from_expression(about),
        )

    @classmethod
    def independent(cls, is_case: Array, is_control: Array | None = None) -> Self:
        """Of samples about which nothing more is known. The controls are the rest, unless given."""
        positions = np.arange(len(is_case)) if is_control is None else np.flatnonzero(is_case | is_control)
        each = np.arange(len(positions))
        return cls(positions, each, each, is_case[positions], np.zeros_like(each))

    @property
    def sizes(self) -> tuple[int, int]:
        """The units among the cases, and among the controls."""
        return int(self.is_case.sum()), int((~self.is_case).sum())

    @property
    def matches(self) -> int:
        """The size of the smaller group, counted stratum by stratum."""
        return len(self.matched(np.random.default_rng(0)))

    @property
    def samples(self) -> tuple[Array, Array]:
        """The positions in the cohort of the cases, and of the controls."""
        is_case = self.is_case[self.unit]
        return self.positions[is_case], self.positions[~is_case]

    @cached_property
    def blocks(self) -> Array:
        """Units that could have had each other's labels: a pair, or the others of a stratum.

        The two of a pair that lie in different strata each count among the others of their own.
        """
        pair = crossed(self.patient, self.stratum)
        return crossed(np.where(np.bincount(pair)[pair] == 2, pair, -1), self.stratum)

    @property
    def adjustment(self) -> Adjustment:
        pairs = np.bincount(crossed(self.patient, self.stratum)) == 2
        return replace(self.design, replicated=self.replicated, pairs=int(pairs.sum()))

    def select(self, kept: Array) -> Self:
        return replace(super().select(kept), is_case=self.is_case[kept], stratum=self.stratum[kept])

    def shuffled(self, seed: int) -> Self:
        """With the labels permuted within `blocks`."""
        (order,) = shuffles(len(self.is_case), 1, np.random.default_rng(seed), self.blocks)
        return replace(self, is_case=self.is_case[order])

    def matched(self, rng: np.random.Generator) -> Array:
        """As many rows as can be made of a case and a control from one block, at random. They are units."""
        order = np.lexsort((rng.random(len(self.is_case)), self.is_case, self.blocks))
        blocks, is_case = self.blocks[order], self.is_case[order]
        controls = np.bincount(blocks, ~is_case).astype(int)[blocks]
        partnered = is_case & (np.arange(len(order)) - np.searchsorted(blocks, blocks) < 2 * controls)
        cases = np.flatnonzero(partnered)
        return rng.permutation(np.column_stack([order[cases], order[cases - controls[cases]]]))

    def difference(self, means: Array) -> Array:
        """Cases less controls within strata, by least squares, for each row of features x units."""
        weights = centred_within(self.is_case, self.stratum)
        return np.asarray(means @ weights / (weights @ weights))
