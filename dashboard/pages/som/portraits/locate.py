"""The Locate tab: where a gene, a list of genes or a gene set lies on the map."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.resolver import find, resolver_of
from exprism.analysis.genes.sets import members, rows_in_set
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import search_box, toolbar
from exprism.dashboard.components.gene_lists import asked_genes, list_select, typed_text
from exprism.dashboard.components.gene_sets import set_select
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import panel, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits as figures
from exprism.dashboard.pages.som.portraits import choices

FIRST_SHOWN = "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"


class Sought(NamedTuple):
    name: str
    rows: list[int]
    """Of the map's genes."""
    remark: str


def _sought(view: View) -> Sought:
    """The chosen set; otherwise the typed genes; otherwise the first set with those words in its name."""
    genes, text = choices.trained_map(view).genes, typed_text(view, "find")
    if name := view.get("set").strip("-"):
        return _gene_set(view, name)
    (names, saved, remark), known = asked_genes(view, "find"), view.cohort.genes
    if not names:
        return _gene_set(view, FIRST_SHOWN)
    if text and not all(map(resolver_of(known).meanings, names)) and (sets := search_sets(text)):
        return _gene_set(view, sets[0][1])
    found, unknown = find(known, names)
    places = pd.Index(genes["gene"]).get_indexer(known["gene"].iloc[found])
    rows, unmapped = places[places >= 0].tolist(), identifiers.labels(known.iloc[found])[places < 0].tolist()
    remark += f" Not in this cohort: {listed(unknown, 15)}." if unknown else ""
    remark += (
        f" Left off the map, as unexpressed, varying little or often missing: {listed(unmapped, 15)}."
        if unmapped
        else ""
    )
    if not rows:
        raise Refusal(remark.strip())
    name = saved.name if saved else listed(identifiers.labels(genes.iloc[rows]), 3)
    return Sought(name, rows, remark.strip())


def _gene_set(view: View, name: str) -> Sought:
    genes = members(name)
    rows = rows_in_set(choices.trained_map(view).genes, name).tolist()
    if not rows:
        raise Refusal(f"None of the {len(genes)} genes of {set_title(name)} is on this map.")
    return Sought(set_title(name), rows, f"The set has {len(genes):,} genes in all.")


@section
def tab(view: View) -> list[Any]:
    text = typed_text(view, "find")
    box = search_box(
        "Genes, or words from a gene set’s name", "find", text, "MKI67 TOP2A, or interferon", "set"
    )
    choosers = set_select(view, view.get("set")), list_select(view, "find", "set")
    search = panel("Find on the map", toolbar(*box, *choosers))
    return [search, side_by_side(positions(view), genes(view))]


@card("portraits-locate-positions")
def positions(view: View) -> Figure:
    sought = _sought(view)
    return figures.located(
        choices.trained_map(view), sought.name, sought.rows, choices.spots(view), sought.remark
    )


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=identifiers.labels(figure.table))
    leads_to: list[dict[str, object]] = [
        {"tab": "spots", "at": int(node), "only": ""} for node in table["node"]
    ]
    return data_table(
        table, {"label": "Gene", "spot": "Spot", "spot_name": "Its name", "node": "Node", "r": "r"}, leads_to
    )


@card("portraits-locate-genes", body=_rows)
def genes(view: View) -> Figure:
    spots = choices.spots(view)
    table = choices.trained_map(view).genes.iloc[_sought(view).rows][["gene", "symbol", "node", "r"]]
    table = table.assign(spot=np.array([*spots.names, ""])[spots.labels[table["node"]]])
    table = table.assign(spot_name=table["spot"].map(spots.about["name"]).fillna(""))
    caption = (
        "r is the correlation of a gene with its node’s metagene. Click a gene to open its spot or node."
    )
    table = table.sort_values("r", ascending=False, ignore_index=True)
    return Figure("Positions on the map", counted(len(table), "gene"), caption, table)
