"""Whether one value, such as a gene's expression, differs between groups: overall, and pair by pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.contrast import FEWEST_PATIENTS
from exprism.analysis.core.replicates import Replicates
from exprism.analysis.core.roles import role
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.core.strata import Adjustment, crossed, strata_levels, stratify
from exprism.analysis.errors import Refusal
from exprism.analysis.stats import blocked
from exprism.analysis.stats.p_values import holm_p
from exprism.analysis.util.wording import counted, listed

FEWEST_RANKED = 10
"""Patients a group, on average. With fewer, a rank test could hardly reach significance."""
_Method = tuple[str, Callable[[Array, Array, Array], float]]
_METHODS: dict[tuple[str, bool], tuple[_Method, _Method]] = {
    ("independent", False): (("Student’s t test", blocked.anova_p), ("one-way ANOVA", blocked.anova_p)),
    ("paired", False): (("paired t test", blocked.anova_p), ("repeated-measures ANOVA", blocked.anova_p)),
    ("blocked", False): (("two-way ANOVA", blocked.anova_p), ("two-way ANOVA", blocked.anova_p)),
    ("independent", True): (
        ("Wilcoxon rank-sum test", blocked.rank_sum_test_p),
        ("Kruskal-Wallis test", blocked.stratified_rank_p),
    ),
    ("paired", True): (
        ("Wilcoxon signed-rank test", blocked.signed_rank_p),
        ("Friedman test", blocked.stratified_rank_p),
    ),
    ("blocked", True): (
        ("stratified Wilcoxon test", blocked.stratified_rank_p),
        ("stratified Kruskal-Wallis test", blocked.stratified_rank_p),
    ),
}
"""By the layout and whether values are ranked: the test of two groups, and that of more."""


class Tested(NamedTuple):
    groups: tuple[str, ...]
    test: str
    n: int
    """The patients who took part."""
    p_value: float
    adjustment: Adjustment
    adjusted_p: float = np.nan
    """Of one among several pairs."""


@dataclass(frozen=True, eq=False)
class _Units:
    """A unit is one patient's samples in one group."""

    values: Array
    group: Array
    patient: Array
    levels: dict[str, Array]

    def among(self, kept: Array) -> Self:
        levels = {name: codes[kept] for name, codes in self.levels.items()}
        return type(self)(self.values[kept], self.group[kept], self.patient[kept], levels)

    def blocked(self) -> tuple[Self, Array, Adjustment]:
        """Those that inform the test, and their `Contrast.blocks`: a patient, or the others of a stratum.

        As in differential expression, unpaired units stay if they bring half as much information as the
        pairs. They also stay where a group would be lost without them.
        """
        groups = np.unique(self.group, return_inverse=True)[1]
        stratum, adjustment = stratify(self.levels, np.eye(groups.max() + 1)[groups])
        own = crossed(self.patient, stratum)
        paired = np.bincount(own)[own] > 1
        blocks = crossed(np.where(paired, own, -1), stratum)
        information = np.square(blocked.contrasts(groups, blocks)).sum(axis=1)
        kept = information > 1e-9
        if 2 * information[~paired].sum() < information[paired].sum() and set(groups[paired]) == set(groups):
            kept &= paired
        adjustment = replace(adjustment, pairs=len(np.unique(own[paired])))
        return self.among(kept), np.unique(blocks[kept], return_inverse=True)[1], adjustment

    def tested(self, names: pd.Index, ranked: bool | None) -> tuple[Tested, bool]:
        """And whether it was by ranks, which the units' number decides unless that is given."""
        units, blocks, adjustment = self.blocked()
        present, groups = np.unique(units.group, return_inverse=True)
        ranked = len(groups) >= FEWEST_RANKED * len(present) if ranked is None else ranked
        complete = adjustment.pairs == blocks.max() + 1 == len(groups) / len(present)
        layout = "paired" if complete else "blocked" if blocks.any() else "independent"
        name, test = _METHODS[layout, ranked][len(present) > 2]
        p_value = test(units.values, groups, blocks)
        return Tested(tuple(names[present]), name, len(set(units.patient)), p_value, adjustment), ranked


@dataclass(frozen=True)
class GroupTests:
    overall: Tested
    pairs: tuple[Tested, ...]
    """Of two groups, the one pair is the overall test."""
    too_small: tuple[str, ...]
    """The groups of one patient, which take no part."""
    patients: int
    """In the other groups, whether or not they inform the overall test."""

    @property
    def unit(self) -> str:
        return "sample" if self.overall.adjustment.by_sample else "patient"

    @property
    def adjustment(self) -> Adjustment:
        """The overall test's, with whatever any pair is confounded with."""
        confounded = (name for each in (self.overall, *self.pairs) for name in each.adjustment.confounded)
        return replace(self.overall.adjustment, confounded=tuple(dict.fromkeys(confounded)))

    @property
    def pairwise(self) -> str:
        """The name of the pairs' tests. Blank unless there are several groups."""
        names = dict.fromkeys(each.test for each in self.pairs) if len(self.overall.groups) > 2 else {}
        return " or ".join(names)

    @property
    def table(self) -> pd.DataFrame:
        rows = [self.overall._replace(groups=("all groups", ""))] * (len(self.overall.groups) > 2)
        return pd.DataFrame(
            [
                (*each.groups, each.test, each.n, each.p_value, each.adjusted_p, str(each.adjustment))
                for each in [*rows, *self.pairs]
            ],
            columns=["group_1", "group_2", "test", "n", "p_value", "adjusted_p", "design"],
        )

    @property
    def methods(self) -> str:
        overall = self.overall
        sentences = [f"Groups were compared by {overall.test} (n = {counted(overall.n, self.unit)})."]
        if self.pairwise:
            sentences.append(
                f"Pairs of groups were compared by {self.pairwise}, with Holm’s correction for "
                f"{counted(len(self.pairs), 'comparison')}."
            )
        sentences.append("P-values are two-sided.")
        if any(each.test == _METHODS["blocked", False][0][0] for each in (overall, *self.pairs)):
            sentences.append("The ANOVA had additive terms for group and block (patient, batch or stratum).")
        return " ".join([*sentences, *self.notes])

    @property
    def notes(self) -> list[str]:
        small = f"Not tested, with one {self.unit} each: {listed(self.too_small)}."
        idle = self.patients - self.overall.n
        alone = f"The test leaves out {counted(idle, self.unit)} with no match in another group."
        return [*self.adjustment.sentences, *[alone] * bool(idle), *[small] * bool(self.too_small)]


def compare_groups(
    values: Array,
    samples: pd.DataFrame,
    groups: pd.Categorical,
    about: str,
    pairs: Sequence[tuple[str, str]] = (),
) -> GroupTests:
    """`values` and `groups` have an entry for each sample. Those that lack either take no part.

    `about` is the groups' variable. The p of `pairs` are corrected together, by Holm's method.
    """
    if variables.from_expression(about):
        raise Refusal(variables.CIRCULAR)
    known = np.flatnonzero((groups.codes >= 0) & np.isfinite(values))
    codes, patients, levels = groups.codes.astype(int), patient_codes(samples), strata_levels(samples, about)
    enough = pd.Series(patients[known]).groupby(codes[known]).nunique() >= FEWEST_PATIENTS
    if by_sample := bool(enough.sum() < 2):
        # As in a `Contrast`, the samples then stand as the replicates.
        if (name := role(samples, "patient") or "patient") != about:
            levels = {name: patients} | levels
        patients, enough = np.arange(len(samples)), pd.Series(codes[known]).value_counts() >= FEWEST_PATIENTS
    if enough.sum() < 2:
        raise Refusal(f"A test needs two groups of at least {FEWEST_PATIENTS} samples.")
    known = known[np.isin(codes[known], enough.index[enough])]
    unit = crossed(patients[known], codes[known])
    first = known[np.unique(unit, return_index=True)[1]]
    replicates = Replicates(known, unit, patients[first])
    levels = {name: replicates.levels(own) for name, own in levels.items()}
    units = _Units(replicates.means(values.astype(float)), codes[first], replicates.patient, levels)

    names = groups.categories
    overall, ranked = units.tested(names, None)
    if np.isnan(overall.p_value):
        raise Refusal("There is no test, as nothing varies among samples that can be compared.")
    adjustment = replace(overall.adjustment, replicated=replicates.replicated, by_sample=by_sample)
    overall, tested = overall._replace(adjustment=adjustment), set(names[units.group])
    if len(overall.groups) == 2:
        compared = [overall]
    else:
        chosen = (names.get_indexer(pair) for pair in pairs if set(pair) <= tested)
        compared = [units.among(np.isin(units.group, pair)).tested(names, ranked)[0] for pair in chosen]
    adjusted = holm_p(np.array([each.p_value for each in compared]))
    compared = [each._replace(adjusted_p=p) for each, p in zip(compared, adjusted, strict=True)]
    return GroupTests(overall, tuple(compared), tuple(names[enough.index[~enough]]), len(set(units.patient)))
