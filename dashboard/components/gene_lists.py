"""Asking for genes: typed, or one of the user's saved lists. A list's name stays out of the address."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from dash import html

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.lists import SavedList
from exprism.analysis.genes.species import Species
from exprism.analysis.genes.typed import candidate_names, split_names
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.controls import field, select, submit, text_field, way_out
from exprism.dashboard.framework.actions import Fields
from exprism.dashboard.framework.view import View, opaque

_SAVED = "list:"
_LOOKS: dict[str, Any] = {"className": "form-control form-control-sm", "placeholder": "MLH1, ERBB2, CD274 …"}
_placed = remembered(SavedList.placed_in, most=8)


class Asked(NamedTuple):
    names: list[str]
    saved: SavedList | None = None
    remark: str = ""
    """For a caption: which list it is, and which of its genes are not here."""

    @property
    def picked_from(self) -> tuple[str, ...]:
        return self.saved.picked_from if self.saved else ()

    def first(self, most: int) -> "Asked":
        """For a figure that has room for no more."""
        if len(self.names) <= most:
            return self
        cut = f"Only the first {most} of the {len(self.names):,} genes are shown."
        return self._replace(names=self.names[:most], remark=f"{self.remark} {cut}".strip())


def list_id(saved: SavedList) -> str:
    """Stands for its genes in an address."""
    return _SAVED + opaque(saved.name.casefold())


def saved_lists(view: View) -> dict[str, SavedList]:
    return {list_id(each): each for each in view.read(view.store.gene_lists.all)}


def lists_read(view: View) -> list[SavedList]:
    """Those that what has been drawn was asked for."""
    ids = [value for value in view.reads.values() if value.startswith(_SAVED)]
    return [saved for id_, saved in saved_lists(view).items() if id_ in ids] if ids else []


def typed_text(view: View, param: str) -> str:
    """Blank where a saved list is chosen."""
    return "" if (text := view.get(param)).startswith(_SAVED) or text == "-" else text


def asked_genes(view: View, param: str, genes: pd.DataFrame | None = None) -> Asked:
    """A saved list comes as the identifiers of the cohort, or of this table of `genes`."""
    if not (text := view.get(param)).startswith(_SAVED):
        return Asked(split_names(text))
    if not (saved := saved_lists(view).get(text)):
        raise NotFound("That gene list has been deleted, or is someone else’s. Choose another.")
    names, remark = _placed(saved, view.cohort.genes if genes is None else genes)
    if not names:
        raise Refusal(f"No gene of the list “{saved.name}” is in this cohort. {remark}")
    return Asked(names, saved, f"From the list “{saved.name}”. {remark}".strip())


def list_select(view: View, param: str, clears: str = "") -> html.Label | None:
    """Goes beside a box that writes to the same `param`."""
    if not (lists := saved_lists(view)):
        return None
    options = {"-": "None"} | {id_: f"{each.name} ({len(each.genes):,})" for id_, each in lists.items()}
    return select("Saved list", param, options, view.choice(param, options), clears)


def gene_box(view: View, label: str, param: str, button: str, clears: str = "") -> list[Any]:
    """For a toolbar. Read it with `asked_genes`."""
    text = typed_text(view, param)
    # A plain textarea keeps its first text, so another text gets another id and with it a new element.
    own = {"paste": opaque(f"{param} {view.get(param)}")}
    box = html.Textarea(text, id=own, rows="2", maxLength="4000", **_LOOKS)
    data = {"data-param": param, "data-clears": clears, "data-label": label}
    return [field(label, box, **data), way_out(button), list_select(view, param, clears)]


def genes_field(label: str, genes: Sequence[str], rows: int = 1) -> html.Label:
    """A form sends it as `names`."""
    text = ", ".join(genes)
    return field(
        label, html.Textarea(text, id={"list": opaque(text)}, name="names", rows=str(rows), **_LOOKS)
    )


def gene_fields(view: View, label: str, genes: Sequence[str], button: html.Button) -> list[Any]:
    """For genes about a patient, which go by a form and not by the address. Read it with `chosen_genes`."""
    saved = [submit(each.name, "quiet", saved=each.name) for each in saved_lists(view).values()]
    return [
        genes_field(label, genes),
        button,
        text_field("Name of the list", "list_name"),
        submit("Save the list", "quiet", save=True),
        html.Div([html.Small("Saved lists"), *saved], className="chips whole-row") if saved else None,
    ]


def chosen_genes(view: View, fields: Fields, species: Species) -> tuple[tuple[str, ...], str]:
    """Those typed, or those of the list that was pressed; and what to tell the user."""
    lists = view.store.gene_lists
    if "saved" in fields:
        names, remark = lists.named(fields["saved"]).named_for(species)
        if not names:
            raise Refusal(remark)
        return candidate_names(names), remark
    genes = candidate_names(split_names(fields["names"]))
    return genes, lists.save(fields["list_name"], genes, species) if fields.get("save") else ""
