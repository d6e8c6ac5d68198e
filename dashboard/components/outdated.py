"""The warning over a result that is outdated, with the way to a current one."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from dash import html

from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View


@Action
def run_again(view: View, fields: Fields) -> Outcome:
    keys = staleness.run_again(
        view.store.context, map(view.store.jobs.get, fields["keys"]), view.store.submit
    )
    named = parse_qsl(urlsplit(view.address).query)
    return Outcome(params={name: keys[value] for name, value in named if value in keys})


def outdated_notice(view: View, keys: Iterable[str]) -> html.Div | None:
    """Every section gives it for the results that it used. `assets/sections.js` hides repeats."""
    keys = [key for key in keys if {cause.job.key for cause in view.causes([key])} - view.flagged]
    if not (causes := view.causes(keys)):
        return None
    view.flagged.update(cause.job.key for cause in causes)
    text, way = staleness.caution(causes), None
    if all(staleness.can_run_again(view.store.context, view.job(key)) for key in keys):
        way = run_again.button("Run it again" if len(causes) == 1 else "Run them again", "primary", keys=keys)
    else:
        text += " What it was made from is no longer there."
        if methods := [job.request.method for job, _ in causes if isinstance(job.request, Fit)]:
            cleared = dict.fromkeys([*methods, "by", "case", "control"], "")
            way = go_button("Choose others", "button primary", False, **cleared)
    data: dict[str, Any] = {"data-outdated": " ".join(cause.job.key for cause in causes)}
    return html.Div([html.Span(text), way], className="notice doubt", role="note", **data)
