"""Saving the genes of a card's table as a list."""

from typing import Any

import dash_bootstrap_components as dbc
import pandas as pd

from exprism.analysis.core.variables import LONGEST_NAME
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.genes.lists import SavedList
from exprism.dashboard.components.controls import field, submit, text_field
from exprism.dashboard.components.gene_lists import lists_read
from exprism.dashboard.components.table import genes_of
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Fields
from exprism.dashboard.framework.view import View


def _genes(figure: Figure) -> pd.Series | None:
    return genes_of(figure.table) if figure.genes is None else figure.genes


def saving_fields(figure: Figure) -> list[Any]:
    """None unless its table has several genes."""
    if (genes := _genes(figure)) is None or genes.nunique() < 2:
        return []
    first = dbc.Input(name="first", type="number", min=1, step=1, placeholder="all", size="sm")
    name = text_field("List name", "list_name", figure.title[:LONGEST_NAME])
    return [name, field("Only the first", first), submit("Save list", "quiet")]


def save_from(view: View, figure: Figure, fields: Fields) -> str:
    """`view` drew the figure. The browser sends as `shown_genes` those that pass a table's filters."""
    ids = (
        _genes(figure)
        if fields.get("shown_genes") is None
        else pd.Series(fields["shown_genes"], dtype=object)
    )
    known, record = view.cohort.genes, view.record
    rows = pd.Index(known["gene"]).get_indexer(pd.Index([] if ids is None else ids.unique()))
    if not (rows >= 0).any():
        raise Refusal("The table shows no gene of this cohort. Clear its filters.")
    if (first := str(fields.get("first") or "")) and not (
        first.isdecimal() and len(first) < 9 and int(first)
    ):
        raise Refusal("Give a whole number of genes, or leave it blank for all.")
    genes = known.iloc[rows[rows >= 0][: int(first) if first else None]][IDENTITY]
    picked_from = [record.expression_hash, *(each for used in lists_read(view) for each in used.picked_from)]
    saved = SavedList.of_table(fields["list_name"], genes, f"{record.name}: {figure.title}", picked_from)
    return view.store.gene_lists.add(saved)
