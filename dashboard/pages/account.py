"""The Account page: what the user has stored, the password, and signing out."""

from typing import Any

import dash_bootstrap_components as dbc

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.storage import space
from exprism.dashboard.components.controls import field, submit
from exprism.dashboard.components.text import facts, hint, panel
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page
from exprism.dashboard.server.sign_in import Passwords, current_way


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
    about = hint("Other users see only what you share or publish. The server’s admin can read everything.")
    boxes = [
        field(label, dbc.Input(name=name, type="password", size="sm", autocomplete=filling))
        for label, name, filling in (
            ("Current password", "old", "current-password"),
            ("New password", "new", "new-password"),
            ("New password again", "again", "new-password"),
        )
    ]
    return [
        panel("You", facts(shown), about, sign_out.button("Sign out") if way.open_routes else None),
        panel("Password", change_password.form([*boxes, submit("Change it", "quiet")]))
        if isinstance(way, Passwords)
        else None,
    ]


PAGE = Page(
    path="account",
    title="Account",
    question="How much have you stored, and who can see it?",
    draw=page,
    needs_cohort=False,
)
