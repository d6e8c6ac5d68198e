"""Choosing who may read a cohort."""

from dash import html

from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.users.shares import Grant
from exprism.dashboard.components.controls import submit, tick_list
from exprism.dashboard.components.text import hint, panel
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

_LAB = "lab"


@Action
def share(view: View, fields: Fields) -> Outcome:
    view.store.share(fields["id"], fields["users"], _LAB in fields["users"], fields["seen"])
    return Outcome(
        "Shared. Your links to its pages now open for them." if fields["users"] else "It is private."
    )


def sharing_panel(view: View, record: CohortRecord) -> html.Section | None:
    workspace = view.store.workspace
    if not (accounts := workspace.accounts.all()):
        return None
    grant = workspace.shares.grant(record.owner, "cohort", record.id)
    offered = {_LAB: "Everyone in the lab"} | {a.id: a.name for a in accounts if a.id != record.owner}
    boxes = tick_list("Who can read it", "users", offered, [*grant.users, *[_LAB] * grant.lab])
    about = hint(
        "They can read and export it as it is now, with its results, and fit models of their own. They "
        "cannot change it, or see its files, its edits, the samples that you excluded or those that you "
        "project on it. When you stop sharing, their models of it are deleted. Their uploads and finished "
        "reports stay."
    )
    form = share.form([boxes, submit("Save", "quiet")], "stacked", id=record.id, seen=grant.stamp)
    # Another key draws the boxes anew, or they would keep the ticks of the cohort before.
    return panel(f"Who can see {record.name}", html.Div(form, key=grant.model_dump_json()), about)


def audience(view: View, record: CohortRecord) -> str:
    """In a few words. Nothing for a private cohort or an example."""
    workspace = view.store.workspace
    if record.owner != view.store.owner:
        return "" if record.example else f"Shared by {workspace.accounts.name_of(record.owner)}"
    names = readers(view, workspace.shares.grant(record.owner, "cohort", record.id))
    return names and f"Shared with {names}"


def readers(view: View, grant: Grant) -> str:
    accounts = view.store.workspace.accounts.all()
    return "the lab" if grant.lab else ", ".join(each.name for each in accounts if each.id in grant.users)
