"""What the address says of the model: which run, which two groups, which superset."""

from typing import Any

from exprism.analysis.core import Array
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.errors import Refusal
from exprism.analysis.supersets import SUPERSETS, SupersetResult
from exprism.analysis.supersets.contrast import between_groups
from exprism.analysis.supersets.layers import LAYERS, layers_of
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.compared_groups import case_selects, case_vs_rest
from exprism.dashboard.components.controls import grouping_select, required_grouping
from exprism.dashboard.components.runs import current_run, follow_up_result, required_run, run_result
from exprism.dashboard.framework.view import View

MOST_CELLS_IN_MEMORY = 10_000_000
_layers = remembered(layers_of, most=2)
_sides = remembered(between_groups)


def run(view: View) -> Job:
    return required_run(view, SUPERSETS)


def model(view: View) -> SupersetResult:
    return run_result(view, SUPERSETS)


def finished_model(view: View) -> SupersetResult | None:
    job = current_run(view, SUPERSETS)
    return model(view) if job and job.state is State.DONE else None


def living_model(view: View) -> SupersetResult:
    if not len((trained := model(view)).alive):
        raise Refusal("Every superset of this model is inactive. Train one with the standard preset.")
    return trained


def layers(view: View) -> tuple[Array, Array]:
    """The cohort's normalised genes and its set scores. A large cohort's are a job, and so stay on disk."""
    if len(model(view).wiring.genes) * view.record.samples > MOST_CELLS_IN_MEMORY:
        found = follow_up_result(view, LAYERS, run(view))
    else:
        found = _layers(model(view), view.cohort)
    return found.levels, found.set_scores


def sides(view: View) -> Contrast:
    grouping = required_grouping(view)
    return _sides(view.cohort.samples, grouping.name, *case_vs_rest(view, grouping))


def side_selects(view: View) -> list[Any]:
    return [grouping_select(view, "case control"), *case_selects(view, required_grouping(view))]


def opening(number: int, of: str) -> dict[str, object]:
    """The change of address that opens a superset, between the `groups` or between its own `halves`."""
    return {"tab": "one", "node": int(number), "of": of}
