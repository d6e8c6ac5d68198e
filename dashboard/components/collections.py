"""Choosing a collection of gene sets, shipped or the user's own, and uploading one."""

from collections.abc import Iterable

from dash import html

from exprism.analysis.genes.sets import COLLECTIONS, Collection
from exprism.dashboard.components.controls import drop_zone, select
from exprism.dashboard.components.text import fold, notice
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View


def chosen_collection(view: View) -> Collection:
    return view.store.collections.get(chosen_sets(view))


def chosen_sets(view: View) -> str:
    return view.choice("sets", view.store.collections.titles())


def untested_sets(view: View, tested: Iterable[str]) -> html.Div | None:
    text = "" if chosen_sets(view) in COLLECTIONS else chosen_collection(view).untested(tested)
    return notice(text, "doubt") if text else None


def collection_select(view: View, clears: str = "") -> html.Label:
    return select("Collection", "sets", view.store.collections.titles(), chosen_sets(view), clears)


@Action
def upload(view: View, fields: Fields) -> Outcome:
    return Outcome(params={"sets": view.store.add_collection(fields["gmt"][0]), "row": ""})


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_collection(fields["sets"])
    return Outcome("Deleted.", params={"sets": "", "row": ""})


def own_sets(view: View) -> html.Details:
    form = "A GMT file: on each line a name, a description and the genes, with tabs between."
    name, warning = chosen_sets(view), "Delete these gene sets, and the results made from them?"
    return fold(
        "Your own gene sets",
        upload.form(drop_zone("gmt", "Upload gene sets", form, at_once=True), "stacked"),
        None
        if name in COLLECTIONS
        else html.Div(delete.button("Delete this collection", "danger", warning, sets=name)),
    )
