"""Which two groups the address compares."""

from typing import Any

from exprism.analysis.core import variables
from exprism.analysis.core.contrast import usual_contrast
from exprism.analysis.errors import Inapplicable
from exprism.analysis.method.work import SIDES
from exprism.analysis.ranking import RANKING
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.controls import label_select
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View, opaque

_RUN = RANKING.name


def contrast(view: View) -> dict[str, Any]:
    """That of the ranking in the address; otherwise the chosen groups; otherwise the newest ranking's."""
    if key := view.get(_RUN):
        return _pinned(view, _sides_of(view.job(key)))
    if not view.get("case"):
        for job in view.fits(RANKING):
            sides = _sides_of(job)
            if view.get("by") in ("", opaque(sides["by"])) and view.is_current(job):
                return _pinned(view, sides)
    if not (grouping := view.grouping()):
        raise Inapplicable(
            "Ranking needs a variable that divides the samples into groups. Add one on the Samples page."
        )
    by, groups = grouping.name, grouping.groups
    case, control = usual_contrast(view.cohort.samples, by, view.label("case", groups.categories, None))
    control = view.label("control", groups.categories.drop(case), control)
    return _pinned(view, {"by": by, "case": case, "control": control})


def _sides_of(job: Job) -> dict[str, str]:
    return {side: job.request_as(Fit).settings.get(side, "") for side in SIDES}


def _pinned(view: View, sides: dict[str, str]) -> dict[str, Any]:
    for side, name in sides.items():
        if not view.get(side):
            view.pin(side, opaque(name))
    return sides


def contrast_selects(view: View) -> list[Any]:
    by, case, control = contrast(view).values()
    samples = view.cohort.samples
    names = list(variables.groups(samples, by).categories) if by in samples else []
    return [
        label_select(
            "Variable", "by", dict.fromkeys([*view.cohort.groupings, by]), by, clears=f"{_RUN} case control"
        ),
        label_select("Case", "case", dict.fromkeys([*names, case]), case, clears=_RUN),
        label_select(
            "Control",
            "control",
            dict.fromkeys([*(n for n in names if n != case), control]),
            control,
            clears=_RUN,
        ),
    ]


def case_vs_rest(view: View, grouping: Grouping) -> tuple[str, str | None]:
    """The case, and the control or None for all the other groups."""
    by, groups = grouping.name, grouping.groups
    names = list(groups.remove_unused_categories().categories)
    case = view.label("case", names, usual_contrast(view.cohort.samples, by, among=groups)[0])
    others = [name for name in names if name != case]
    return case, view.label("control", others, others[0] if len(others) == 1 else None)


def case_selects(view: View, grouping: Grouping, clears: str = "", versus: str = "Minus") -> list[Any]:
    names = list(grouping.groups.remove_unused_categories().categories)
    first, second = case_vs_rest(view, grouping)
    others = [name for name in names if name != first]
    rest = "All the other groups" if len(others) > 1 else ""
    return [
        label_select("Group", "case", names, first, clears=clears),
        label_select(versus, "control", others, second, rest, clears),
    ]
