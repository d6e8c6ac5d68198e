"""Listing gene sets: those that a test found, and those that a search offers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.genes.sets import COLLECTIONS, readable
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.collections import chosen_sets, untested_sets
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View

MOST_LISTED = 200
_search_sets = remembered(search_sets)


def set_rows(view: View, table: pd.DataFrame, headers: Mapping[str, str]) -> Any:
    """The best sets. A shipped one leads to its place on the map."""
    untested, table = untested_sets(view, table["set"]), table.head(MOST_LISTED)
    to_map: dict[str, object] = {"page": "portraits", "tab": "locate", "find": ""}
    leads_to = (
        [{**to_map, "set": name} for name in table["set"]] if chosen_sets(view) in COLLECTIONS else None
    )
    shown = table.assign(set=table["set"].map(readable))
    tests = {"p_value": "p", "fdr": "FDR"} if table["p_value"].notna().any() else {}
    rows = data_table(shown, {"set": "Gene set", **headers, **tests}, leads_to, wide=("set",))
    return [untested, rows]


def enrichment_rows(view: View, figure: Figure) -> Any:
    return set_rows(view, figure.table, {"overlap": "Genes here", "expected": "By chance", "size": "In all"})


def chosen_set(view: View) -> str | None:
    """The set that the address names; otherwise the first whose name has the words searched for."""
    return view.get("set").strip("-") or next((name for _, name in _search_sets(view.get("find"))), None)


def set_select(view: View, chosen: str | None) -> html.Label | None:
    sets = _search_sets(view.get("find"))
    options = {
        name: f"{readable(name)} ({COLLECTIONS[short_name]})" for short_name, name in sets[:MOST_LISTED]
    }
    if not options:
        return None
    if chosen not in options:
        chosen, options = "-", {"-": "Choose…", **options}
    return select(f"{counted(len(sets), 'matching set')}", "set", options, chosen or "-")
