"""From the address to a projection: the jobs that it needs, in order."""

from exprism.analysis.som import SOM, Projection
from exprism.analysis.workspace.tasks.registry import FitClassifier, FitSupSom, Project
from exprism.dashboard.components.new_samples import reading_job
from exprism.dashboard.components.runs import required_run
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages.som.portraits.choices import classifier_job

METHODS = {"exsom": "exSOM (exact)", "supsom": "supSOM (regression)"}
CENTRES = {"reference": "The reference’s mean", "batch": "This batch’s own mean"}


def projection_request(view: View) -> Project:
    on_map = {"cohort": view.record.id, "map": required_run(view, SOM).key}
    reading, classifier, supsom = view.finished(reading_job(view)), classifier_job(view), None
    try:
        classifier = classifier and view.finished(classifier)
    except Pending as pending:
        if pending.job.state.unfinished:
            raise
        classifier = None
    if view.choice("method", METHODS) == "supsom":
        supsom = view.finished(view.ensure(FitSupSom(**on_map)))
    return Project(
        **on_map,
        reading=reading.key,
        classifier=classifier and classifier.key,
        supsom=supsom and supsom.key,
        centre=view.choice("centre", CENTRES) == "batch",
    )


def projection_params(view: View, request: Project) -> dict[str, str]:
    """The parts of the address that ask for this projection."""
    classifier = view.find_job(request.classifier or "")
    return {
        "som": request.map,
        "by": opaque(classifier.request_as(FitClassifier).variable) if classifier else view.get("by"),
        "method": "supsom" if request.supsom else "",
        "centre": "batch" if request.centre else "",
    }


def projection(view: View) -> Projection:
    return view.result(view.ensure(projection_request(view)), Projection)


def position(view: View) -> int:
    return view.position("new", len(projection(view).samples)) or 0
