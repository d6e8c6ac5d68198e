"""The settings that name two groups, and their check against the sample table."""

from typing import Any

import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array, Cohort, variables
from exprism.analysis.core.contrast import group_masks, require_sizes, usual_contrast
from exprism.analysis.core.describing import required_grouping
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import Settings
from exprism.analysis.util.wording import listed

FEWEST_IN_GROUP = 2


class ContrastSettings(Settings):
    by: str = Field("", title="Variable", description="The sample variable that holds the two groups.")
    case: str = Field("", title="Case", description="The group in which a positive fold change is higher.")
    control: str = Field("", title="Control", description="The group that it is compared with.")
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")

    @property
    def circular(self) -> bool:
        return variables.from_expression(self.by)

    @property
    def side_names(self) -> tuple[str, str]:
        """Where a method allows it, an empty control stands for all the other groups."""
        return self.case, self.control or f"non-{self.case}"


def contrast_masks(
    samples: pd.DataFrame,
    settings: ContrastSettings,
    fewest: int = FEWEST_IN_GROUP,
    work: str = "A comparison",
) -> tuple[Array, Array]:
    """Which samples are cases, and which are controls."""
    if not settings.by:
        known = variables.groupings(samples)
        choice = f"Choose from: {listed(known, 20)}." if known else "The sample table has none: add one."
        raise Refusal(f"Name the variable that holds the two groups. {choice}")
    groups = variables.groups(samples, settings.by)
    known_groups = f"Its groups are: {listed(groups.categories, 20) or 'none'}."
    for name in (settings.case, settings.control):
        if not name:
            raise Refusal(f"Choose a case and a control group of “{settings.by}”. {known_groups}")
        if name not in groups.categories:
            raise NotFound(f"“{settings.by}” has no group “{name}”. {known_groups}")
    if settings.case == settings.control:
        raise Refusal(f"“{settings.case}” is both case and control. Choose two different groups.")
    is_case, is_control = group_masks(groups, settings.case, settings.control)
    require_sizes(settings.side_names, (is_case.sum(), is_control.sum()), fewest, "sample", work)
    return is_case, is_control


def usual_sides(cohort: Cohort) -> dict[str, Any]:
    """The settings of the comparison that Analyse everything makes."""
    case, control = usual_contrast(cohort.samples, by := required_grouping(cohort.samples))
    sides = {"by": by, "case": case, "control": control}
    contrast_masks(cohort.samples, ContrastSettings.parse(sides))
    return sides
