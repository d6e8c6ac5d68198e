"""Choosing the two sides of a comparison between groups."""

from typing import Any

from exprism.analysis.core.contrast import usual_contrast
from exprism.dashboard.components.controls import label_select
from exprism.dashboard.figures.samples import Grouping
from exprism.dashboard.framework.view import View


def contrast(view: View, grouping: Grouping) -> tuple[str, str | None]:
    """The case, and the control or None for all the other groups."""
    by, groups = grouping
    names = list(groups.remove_unused_categories().categories)
    case = view.label("case", names, usual_contrast(view.cohort.samples, by, among=groups)[0])
    others = [name for name in names if name != case]
    return case, view.label("control", others, others[0] if len(others) == 1 else None)


def contrast_selects(view: View, grouping: Grouping, clears: str = "", versus: str = "Minus") -> list[Any]:
    names, (first, second) = list(grouping[1].remove_unused_categories().categories), contrast(view, grouping)
    others = [name for name in names if name != first]
    rest = "All the other groups" if len(others) > 1 else ""
    return [
        label_select("Group", "case", names, first, clears=clears),
        label_select(versus, "control", others, second, rest, clears),
    ]
