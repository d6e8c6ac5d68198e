"""Which variable, and which of its groups, the address looks for."""

from typing import Any

from exprism.analysis.core.specimens import patient_variables
from exprism.analysis.errors import Inapplicable
from exprism.dashboard.components.compared_groups import case_vs_rest
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import View


def offered(view: View) -> list[str]:
    samples = view.cohort.samples
    names = [*view.cohort.groupings, *view.cohort.measurements]
    people = patient_variables(samples)
    if not (names := [name for name in names if name not in people]):
        raise Inapplicable("There is no variable to look for. Add one on the Samples page.")
    return names


def groups(view: View) -> tuple[str, Grouping | None]:
    """The variable, with its groups unless it is a measurement."""
    names = offered(view)
    by = view.label("by", names, names[0])
    return by, view.groups(by) if by in view.cohort.groupings else None


def trait(view: View) -> dict[str, Any]:
    by, own = groups(view)
    case, control = ("", "") if own is None else case_vs_rest(view, own)
    return {"by": by, "case": case, "control": control or ""}
