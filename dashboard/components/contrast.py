"""Choosing the two sides of a comparison between groups."""

from typing import Any

import pandas as pd

from exprism.analysis.core.variables import first_contrast
from exprism.dashboard.components.controls import label_select
from exprism.dashboard.framework.view import View


def contrast(view: View, groups: pd.Categorical) -> tuple[str, str | None]:
    """The first group, and the second or None for all the rest."""
    names = list(groups.remove_unused_categories().categories)
    first = view.label("case", names, first_contrast(groups)[0])
    others = [name for name in names if name != first]
    return first, view.label("control", others, others[0] if len(others) == 1 else None)


def contrast_selects(
    view: View, groups: pd.Categorical, clears: str = "", versus: str = "Minus"
) -> list[Any]:
    names, (first, second) = list(groups.remove_unused_categories().categories), contrast(view, groups)
    others = [name for name in names if name != first]
    rest = "All the other groups" if len(others) > 1 else ""
    return [
        label_select("Group", "case", names, first, clears=clears),
        label_select(versus, "control", others, second, rest, clears),
    ]
