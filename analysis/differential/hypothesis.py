"""Which samples a contrast is about, and the columns of the design matrix that state it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.strata import crossed, level_codes
from exprism.analysis.differential.question import Question, Term
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.stats.two_groups import FEWEST_IN_GROUP, contrast_masks
from exprism.analysis.util.wording import counted, listed, marked

Values: TypeAlias = pd.Categorical | Array
"""Each sample's group or number."""


class Column(NamedTuple):
    name: str
    """With groups' names `marked`."""
    values: Array
    scale: float = 1
    """What a measurement was divided by, to keep the equations well conditioned."""


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """The arrays have an entry for each sample of the cohort."""

    settings: DifferentialSettings
    within: Term
    by: Values
    interaction: Values | None
    compared: Array
    """Flags the samples that the tested coefficients are about."""
    others: Array
    """Flags the samples of the other groups, which can add to the estimate of the variance."""
    cells: Array
    """Each sample's combination of groups, by its `marked` name."""
    reasons: dict[str, int]
    """Why the rest can take no part, and how many they are."""

    @cached_property
    def kinds(self) -> Array:
        """A number shared by samples that are alike in all that is tested."""
        parts = [self.cells, self.by, *([] if self.interaction is None else [self.interaction])]
        return crossed(*(level_codes(pd.Series(each)) for each in parts))

    def question(self, positions: Array) -> Question:
        """That which the samples at these positions can answer."""
        own = positions[self.compared[positions]]
        other = (
            Term() if self.interaction is None else _term(self.settings.interaction, self.interaction[own])
        )
        return Question(_term(self.settings.by, self.by[own]), self.within, other)

    def columns(self, positions: Array) -> tuple[list[Column], list[Column]]:
        """The main effects beside an interaction, and the tested columns. All are 0 in the other groups."""
        inside = self.compared[positions]

        def of(name: str, values: Values, prefix: str = "") -> list[Column]:
            found = columns_of(name, values[positions[inside]], prefix)
            return [each._replace(values=_spread(each.values, inside)) for each in found]

        first = of(self.settings.by, self.by)
        if self.interaction is None:
            return [], first
        second = of(self.settings.interaction, self.interaction, f"{self.settings.interaction}=")
        products = [
            Column(f"{a.name} × {b.name}", a.values * b.values, a.scale * b.scale)
            for a in first
            for b in second
        ]
        return first + second, products


def columns_of(name: str, values: Values, prefix: str = "") -> list[Column]:
    """A column for each group but the first, or one for a measurement, which is centred."""
    if not isinstance(values, pd.Categorical):
        scale = float(values.std()) if np.ptp(values) else 1
        return [Column(name, (values - values.mean()) / scale, scale)]
    reference, *others = values.remove_unused_categories().categories
    return [
        Column(
            f"{marked(prefix + group)} vs {marked(prefix + reference)}", np.asarray(values == group, float)
        )
        for group in others
    ]


def hypothesis_of(samples: pd.DataFrame, settings: DifferentialSettings) -> Hypothesis:
    within = checked_subset(samples, settings)
    usable, reasons = np.ones(len(samples), bool), {}
    named = [settings.by, within.variable, settings.interaction]
    for name in filter(None, [*named, *settings.covariates]):
        missing = variables.variable(samples, name).isna().to_numpy()
        reasons[f"unlabelled for “{name}”"] = int((usable & missing).sum())
        usable &= ~missing
    compared = usable.copy()
    by = _values(samples, settings.by, settings.control)
    if settings.case:
        compared &= np.asarray(variables.groups(samples, settings.by).isin([settings.case, settings.control]))
    if within:
        compared &= np.asarray(variables.groups(samples, within.variable) == within.groups[0])
    interaction = _values(samples, settings.interaction) if settings.interaction else None
    parts = {"": by, f"{settings.interaction}=": interaction}
    parts |= {f"{within.variable}=": variables.groups(samples, within.variable)} if within else {}
    names = [
        [marked(f"{prefix}{group}") for group in values]
        for prefix, values in parts.items()
        if isinstance(values, pd.Categorical)
    ]
    cells = np.array([", ".join(own) for own in zip(*names, strict=True)] or [""] * len(samples), object)
    only_groups = all(values is None or isinstance(values, pd.Categorical) for values in parts.values())
    others = usable & ~compared & only_groups
    reasons["outside the contrast"] = int((usable & ~compared & ~others).sum())
    return Hypothesis(settings, within, by, interaction, compared, others, cells, reasons)


def answerable(hypothesis: Hypothesis, positions: Array, why: str) -> Array:
    """Flags those of the units at `positions` that can stay, or refuses, ending with `why`.

    An interaction is tested on the levels in which every group has replicates.
    """
    settings, inside = hypothesis.settings, hypothesis.compared[positions]
    by = hypothesis.by[positions[inside]]
    if settings.case:
        sizes = [int((by == name).sum()) for name in settings.side_names]
        if min(sizes) < FEWEST_IN_GROUP:
            raise Refusal(
                f"The design leaves {sizes[0]:,} {settings.case} and {sizes[1]:,} {settings.control}, and a "
                f"comparison needs {FEWEST_IN_GROUP} of each.{why}"
            )
    _require_variety(settings.by, by, why)
    if hypothesis.interaction is None:
        return np.ones(len(positions), bool)
    _require_variety(settings.interaction, other := hypothesis.interaction[positions[inside]], why)
    if not (isinstance(by, pd.Categorical) and isinstance(other, pd.Categorical)):
        return np.ones(len(positions), bool)
    lacking = pd.crosstab(by, other) < FEWEST_IN_GROUP
    if len(whole := lacking.columns[~lacking.any()]) < 2:
        gaps = [
            f"{group} with {settings.interaction} {level}"
            for (group, level), gap in lacking.stack().items()
            if gap
        ]
        raise Refusal(
            f"An interaction needs {FEWEST_IN_GROUP} samples of each combination of {settings.by} and "
            f"{settings.interaction}. There are too few of: {listed(gaps)}.{why}"
        )
    return np.asarray(~inside | _spread(other.isin(whole), inside).astype(bool))


def _require_variety(name: str, values: Values, why: str) -> None:
    if (count := len(pd.unique(values))) < 2:
        what = (
            f"{counted(count, 'group')} with replicates"
            if isinstance(values, pd.Categorical)
            else counted(count, "value")
        )
        raise Refusal(f"Among these samples “{name}” has {what}, and a test needs two.{why}")


def checked_subset(samples: pd.DataFrame, settings: DifferentialSettings) -> Term:
    """Refuses names that the table lacks, and a variable with two parts to play."""
    if settings.case or settings.control or not settings.by:
        contrast_masks(samples, settings)
    name, level = settings.subset(samples)
    if name and level not in (known := variables.groups(samples, name).categories):
        raise NotFound(f"“{name}” has no group “{level}”. Its groups are: {listed(known, 20) or 'none'}.")
    roles = [(settings.by, "tested"), (name, "the subset"), (settings.interaction, "in the interaction")]
    taken: dict[str, str] = {}
    for variable, role in [*roles, *((each, "adjusted for") for each in dict.fromkeys(settings.covariates))]:
        if variable and taken.setdefault(variable, role) != role:
            raise Refusal(f"“{variable}” is {taken[variable]}, so it cannot also be {role}.")
    return Term(name, (level,)) if name else Term()


def _values(samples: pd.DataFrame, name: str, control: str = "") -> Values:
    """The reference group comes first."""
    column = variables.variable(samples, name)
    if column.isna().all() or (variables.is_measurement(column) and not control):
        return np.asarray(variables.as_numbers(column))
    groups = variables.groups(samples, name)
    if len(groups.categories) > variables.MOST_GROUPS and not control:
        raise Refusal(
            f"“{name}” has {len(groups.categories):,} groups, and a test takes {variables.MOST_GROUPS}."
        )
    first = control or variables.reference(samples, name)
    return groups.reorder_categories([first, *groups.categories.drop(first)])


def _term(name: str, values: Values) -> Term:
    return Term(
        name,
        tuple(values.remove_unused_categories().categories) if isinstance(values, pd.Categorical) else (),
    )


def _spread(values: Array, inside: Array) -> Array:
    whole = np.zeros(len(inside))
    whole[inside] = values
    return whole
