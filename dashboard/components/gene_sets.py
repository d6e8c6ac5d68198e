"""Listing gene sets: those that a test found, and those that a search offers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.genes.sets import COLLECTIONS, readable
from exprism.analysis.genes.typed import search_sets
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.view import View

MOST_LISTED = 200
MOST_OFFERED = 15


def set_rows(view: View, table: pd.DataFrame, headers: Mapping[str, str]) -> Any:
    """The best sets, each leading to its place on the map."""
    table, short_name = table.head(MOST_LISTED), view.choice("sets", COLLECTIONS)
    to_map = {"page": "portraits", "tab": "locate", "sets": short_name, "find": ""}
    leads_to: list[dict[str, object]] = [{**to_map, "set": name} for name in table["set"]]
    shown = table.assign(set=table["set"].map(readable))
    return data_table(
        shown, {"set": "Gene set", **headers, "p_value": "p", "fdr": "FDR"}, leads_to, wide=("set",)
    )


def enrichment_rows(view: View, figure: Figure) -> Any:
    return set_rows(view, figure.table, {"overlap": "Genes here", "expected": "By chance", "size": "In all"})


def set_offers(text: str) -> list[Any]:
    sets = search_sets(text)
    buttons = [
        go_button([readable(name), html.Small(f" {COLLECTIONS[short_name]}")], sets=short_name, set=name)
        for short_name, name in sets[:MOST_OFFERED]
    ]
    more = hint(f"{len(sets):,} sets match. Add a word to narrow them.") if len(sets) > len(buttons) else None
    return [html.Div(buttons, className="chips") if sets else None, more]
