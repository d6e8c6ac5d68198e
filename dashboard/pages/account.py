"""The Account page: what the user has stored and shared, the password, and signing out."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace import references
from exprism.analysis.workspace.storage import space
from exprism.dashboard.components.controls import field, link, submit, toolbar
from exprism.dashboard.components.sharing import readers
from exprism.dashboard.components.text import facts, hint, panel, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page
from exprism.dashboard.server.sign_in import Passwords, current_way

_STOPPING = {
    "cohort": "Stop sharing this cohort? The models that others fitted to it will be deleted.",
    "reference": "Withdraw this reference? Reports that were made on it stay.",
}


@Action
def change_password(view: View, fields: Fields) -> Outcome:
    if not isinstance(way := current_way(), Passwords):
        raise Refusal("Your password is not kept by Exprism.")
    if fields["new"] != fields["again"]:
        raise Refusal("The two new passwords differ.")
    way.change(view.store.owner, fields["old"], fields["new"])
    return Outcome("The password is changed, and other browsers are signed out.", "cohorts")


@Action
def sign_out(view: View, fields: Fields) -> Outcome:
    current_way().sign_out(view.store.owner)
    return Outcome(address="sign-in", leave=True)


def sign_out_button(style: str = "quiet") -> html.Button | None:
    """None where a proxy signs users in, as only the proxy can sign them out."""
    return sign_out.button("Sign out", style) if current_way().open_routes else None


@Action
def stop_sharing(view: View, fields: Fields) -> Outcome:
    if fields["kind"] == "cohort":
        view.store.share(fields["id"])
    else:
        references.publish(view.store, fields["id"], False)
    return Outcome("It is private again.")


def _shared(view: View) -> html.Section:
    store = view.store
    named = {
        record.id: (record.name, view.link("cohorts", cohort=record.id)) for record in store.cohorts.own()
    }
    for card in references.usable(store):
        named[card.key] = card.label.title, view.link("references", reference=card.key)
    rows = [
        [
            link(*named[grant.id]),
            grant.kind.capitalize(),
            readers(view, grant),
            stop_sharing.button("Stop sharing", confirm=_STOPPING[grant.kind], kind=grant.kind, id=grant.id),
        ]
        for grant in store.workspace.shares.given_by(store.owner)
        if grant.id in named
    ]
    nothing = hint("Nothing. Share a cohort on the Cohorts page, or publish a reference on References.")
    about = hint("Other users see only what is listed here. The server’s admin can read everything.")
    return panel("Shared by you", small_table(["Name", "Kind", "With", ""], rows) if rows else nothing, about)


@section
def page(view: View) -> list[Any]:
    store, quota = view.store, view.store.quota
    if not (account := store.workspace.accounts.find(id=store.owner)):
        raise Refusal("This Exprism has no accounts. All that it holds is yours.")
    way = current_way()
    stored = space.size_text(space.used(store.folder))
    shown = {
        "Name": account.name,
        "Stored": f"{stored} of {space.size_text(quota)}" if quota < float("inf") else stored,
    }
    leaving = (
        toolbar(sign_out_button("primary"), hint("This signs you out in every browser. Your jobs continue."))
        if way.open_routes
        else hint("Your lab’s sign-in let you in, so sign out there.")
    )
    boxes = [
        field(label, dbc.Input(name=name, type="password", size="sm", autocomplete=filling))
        for label, name, filling in (
            ("Current password", "old", "current-password"),
            ("New password", "new", "new-password"),
            ("New password again", "again", "new-password"),
        )
    ]
    return [
        panel("You", facts(shown), leaving),
        _shared(view),
        panel("Password", change_password.form([*boxes, submit("Change it", "quiet")]))
        if isinstance(way, Passwords)
        else None,
    ]


PAGE = Page(
    path="account",
    title="Account",
    question="What have you stored and shared?",
    draw=page,
    needs_cohort=False,
)
