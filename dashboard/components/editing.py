"""What the pages that edit a sample table share."""

from dash import html

from exprism.analysis.core import variables
from exprism.analysis.core.group_names import substages
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.sample_tables import Editor
from exprism.dashboard.components.text import notice
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View


def editor(view: View) -> Editor:
    return Editor(view.store.cohorts, view.record.id)


@Action
def merge_substages(view: View, fields: Fields) -> Outcome:
    return Outcome(editor(view).merge_substages(fields["variable"]))


def substages_offer(view: View, name: str) -> html.Div | None:
    stages = substages(variables.groups(view.cohort.samples, name).categories)
    if not stages or view.record.owner != view.store.owner:
        return None
    text = f"{name} is split into substages ({listed(stages, 4)}), which makes small groups."
    return notice([text, merge_substages.button("Merge the substages", variable=name)])
