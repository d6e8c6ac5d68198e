"""From the address to a projection: the jobs that it needs, in order."""

from exprism.analysis.som import SOM, SUPSOM, Projection
from exprism.analysis.workspace.tasks import Apply, Follow
from exprism.dashboard.components.new_samples import chosen, reading_job
from exprism.dashboard.components.runs import follow_up_job, required_run
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages.som.portraits.choices import classifier_job

METHODS = {"exsom": "exSOM (exact)", "supsom": "supSOM (regression)"}
CENTRES = {"reference": "The reference’s mean", "batch": "This batch’s own mean"}


def projection_request(view: View) -> Apply:
    som = required_run(view, SOM)
    reading, classifier, supsom = view.finished(reading_job(view)), classifier_job(view), None
    try:
        classifier = classifier and view.finished(classifier)
    except Pending as pending:
        if pending.job.state.unfinished:
            raise
        classifier = None
    if view.choice("method", METHODS) == "supsom":
        supsom = view.finished(follow_up_job(view, SUPSOM, som))
    return Apply(
        cohort=view.record.id,
        fit=som.key,
        reading=reading.key,
        follow_ups={"classifier": classifier and classifier.key, "supsom": supsom and supsom.key},
        options={"centre": view.choice("centre", CENTRES) == "batch"},
    )


def projection_params(view: View, request: Apply) -> dict[str, str]:
    """The parts of the address that ask for this projection."""
    classifier = view.find_job(request.follow_ups.get("classifier", ""))
    return {
        "som": request.fit,
        "by": opaque(classifier.request_as(Follow).grouping) if classifier else view.get("by"),
        "method": "supsom" if "supsom" in request.follow_ups else "",
        "centre": "batch" if request.options.get("centre") else "",
    }


def projection(view: View) -> Projection:
    return view.result(view.ensure(projection_request(view)), Projection)


def position(view: View) -> int:
    return chosen(view, projection(view).samples)
