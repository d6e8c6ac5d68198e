"""The Gene lists page: pasting, seeing, exporting and deleting them."""

from contextlib import suppress
from typing import Any

from dash import html

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import species_of
from exprism.analysis.genes.lists import SavedList
from exprism.analysis.genes.species import Species
from exprism.analysis.genes.typed import split_names
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.controls import (
    download_button,
    go_button,
    link,
    select_field,
    submit,
    text_field,
    toolbar,
)
from exprism.dashboard.components.gene_lists import genes_field, list_id, saved_lists
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, panel, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.registry import Page

_SPECIES = {str(species): species.label.capitalize() for species in Species}
_USES = {
    "Heatmap": ("overview", "genes", "genes"),
    "Locate on the map": ("portraits", "locate", "find"),
    "Survival": ("survival", "signature", "genes"),
    "Validate": ("validate", "signature", "genes"),
}
"""The page, its tab, and the part of its address that takes the list."""
_table = remembered(SavedList.table, most=4)


@Action
def save(view: View, fields: Fields) -> Outcome:
    if fields["species"] not in _SPECIES:
        raise Refusal("Choose a species.")
    lists, name = view.store.gene_lists, fields["list_name"]
    message = lists.save(name, split_names(fields["names"]), Species(fields["species"]))
    return Outcome(message, params={"list": list_id(lists.named(name))})


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.gene_lists.remove(fields["name"])
    return Outcome("Deleted.")


def _species(view: View) -> Species | None:
    """The chosen cohort's, if there is one."""
    with suppress(NotFound):
        return species_of(view.cohort.genes)
    return None


def _chosen(view: View) -> SavedList:
    lists = saved_lists(view)
    return lists[view.choice("list", lists)]


@section
def page(view: View) -> list[Any]:
    fields = [
        genes_field("Paste symbols or ids", (), rows=2),
        select_field("Species", "species", _SPECIES, str(_species(view) or Species.HUMAN)),
        text_field("Name of the list", "list_name"),
        submit("Save the list"),
    ]
    advice = "Any table of genes also has Save as gene list. Pasting under a list’s name replaces it."
    pasting = panel("New list", save.form(fields), hint(advice))
    return [every_list(view), chosen_list(view), pasting] if saved_lists(view) else [pasting]


@section
def every_list(view: View) -> html.Section:
    warning, chosen = "Delete this list? Results and reports keep their genes.", list_id(_chosen(view))
    rows = [
        [
            go_button(each.name, "cell-link", id_ == chosen, list=id_),
            [listed(each.genes, 6), html.Small(counted(len(each.genes), "gene"))],
            each.species.label if each.species else "any",
            each.source or "Pasted",
            delete.button("Delete", "danger", warning, name=each.name),
        ]
        for id_, each in saved_lists(view).items()
    ]
    return panel("Your lists", small_table(["Name", "Genes", "Species", "From", ""], rows))


@section
def chosen_list(view: View) -> html.Section:
    saved, species = _chosen(view), _species(view)
    table = _table(saved, view.cohort.genes if species else None)
    headers = {"gene": "Identifier" if saved.ids else "As typed", "symbol": "Symbol"}
    headers |= {} if saved.species in (None, Species.HUMAN) else {"human_symbol": "Human orthologue"}
    headers |= {"name": "Name"} | ({"in_cohort": "In this cohort"} if species else {})
    files = [
        download_button(label, "gene-list", f"{saved.name}.{kind}", name=saved.name, kind=kind)
        for kind, label in {"tsv": "Table (TSV)", "xlsx": "Excel (xlsx)"}.items()
    ]
    uses = [
        link(label, view.link(path, tab=tab, **{param: list_id(saved)}), "button")
        for label, (path, tab, param) in (_USES.items() if species else ())
    ]
    found = f" The cohort “{view.record.name}” has {(table['in_cohort'] != '').sum():,}." if species else ""
    return panel(
        saved.name,
        toolbar(*uses, *files),
        data_table(table, headers, wide=("name",), filters=True),
        hint(f"{counted(len(table), 'gene')}.{found}"),
    )


PAGE = Page(
    path="gene-lists",
    title="Gene lists",
    question="Your lists, for any cohort. Every box that asks for genes offers them, and only you see them.",
    draw=page,
    icon="list",
    group="Data",
    order=42,
    needs_cohort=False,
)
