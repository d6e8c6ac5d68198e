"""Which two groups are compared."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.describing import required_grouping
from exprism.analysis.core.stored import Array
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.method import Settings
from exprism.analysis.util.wording import counted, listed

FEWEST_IN_GROUP = 2


class ContrastSettings(Settings):
    by: str = Field("", title="Variable", description="The sample variable that holds the two groups.")
    case: str = Field("", title="Case", description="The group in which a positive fold change is higher.")
    control: str = Field("", title="Control", description="The group that it is compared with.")
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")

    @property
    def circular(self) -> bool:
        return variables.from_expression(self.by)


def contrast_masks(samples: pd.DataFrame, settings: ContrastSettings) -> tuple[Array, Array]:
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
    is_case, is_control = np.asarray(groups == settings.case), np.asarray(groups == settings.control)
    for name, members in ((settings.case, is_case), (settings.control, is_control)):
        if members.sum() < FEWEST_IN_GROUP:
            raise Refusal(
                f"“{name}” has {counted(members.sum(), 'sample')}. "
                f"A comparison needs at least {FEWEST_IN_GROUP} in each group."
            )
    return is_case, is_control


def usual_contrast(samples: pd.DataFrame, by: str, case: str | None = None) -> tuple[str, str]:
    """The largest other group against the reference, or the reference against the largest other."""
    groups, reference = variables.groups(samples, by), variables.reference(samples, by)
    largest = str(groups.value_counts().drop(reference).idxmax())
    return (reference, largest) if case == reference else (case or largest, reference)


def usual_sides(cohort: Cohort) -> dict[str, Any]:
    """The settings of the comparison that Analyse everything makes."""
    case, control = usual_contrast(cohort.samples, by := required_grouping(cohort.samples))
    sides = {"by": by, "case": case, "control": control}
    contrast_masks(cohort.samples, ContrastSettings.parse(sides))
    return sides
