"""The box for genes of interest, with the user's saved lists. A list's name stays out of the address."""

from collections.abc import Sequence
from typing import Any

from dash import html

from exprism.analysis.genes.typed import candidate_names, split_names
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace.store import Store
from exprism.dashboard.components.controls import field, submit, text_field
from exprism.dashboard.components.text import hint, panel, small_table
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque


def gene_fields(store: Store, genes: Sequence[str], button: str) -> list[Any]:
    """For a form, whose action reads them with `chosen_genes`."""
    saved = [submit(each.name, "quiet", saved=each.name) for each in store.gene_lists.all()]
    return [
        _box(genes),
        submit(button, "quiet"),
        text_field("Name of the list", "list_name"),
        submit("Save the list", "quiet", save=True),
        html.Div([html.Small("Saved lists"), *saved], className="chips whole-row") if saved else None,
    ]


def chosen_genes(store: Store, fields: Fields) -> tuple[tuple[str, ...], str]:
    """Those typed, or those of the list that was pressed; and what to tell the user."""
    if "saved" in fields:
        return store.gene_lists.named(fields["saved"]).genes, ""
    genes = candidate_names(split_names(fields["names"]))
    return genes, store.gene_lists.save(fields["list_name"], genes) if fields.get("save") else ""


def _box(genes: Sequence[str]) -> html.Label:
    # A plain textarea keeps its first text, so another list gets another id and with it a new element.
    text = ", ".join(genes)
    looks: dict[str, Any] = {
        "className": "form-control form-control-sm",
        "placeholder": "MLH1, ERBB2, CD274 …",
    }
    return field(
        "Genes of interest", html.Textarea(text, id={"list": opaque(text)}, name="names", rows="1", **looks)
    )


@Action
def save(view: View, fields: Fields) -> Outcome:
    return Outcome(chosen_genes(view.store, fields)[1])


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.gene_lists.remove(fields["name"])
    return Outcome("Deleted.")


@section
def saved_lists(view: View) -> html.Section:
    rows = [
        [
            each.name,
            [listed(each.genes, 12), html.Small(counted(len(each.genes), "gene"))],
            delete.button("Delete", "danger", "Delete this list? Reports keep their genes.", name=each.name),
        ]
        for each in view.store.gene_lists.all()
    ]
    return panel(
        "Your lists of genes",
        hint("One press adds a list to any report. Saving under the same name replaces it."),
        small_table(["Name", "Genes", ""], rows) if rows else None,
        save.form(
            [_box(()), text_field("Name of the list", "list_name"), submit("Save the list", "quiet")],
            save=True,
        ),
    )
