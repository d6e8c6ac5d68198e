"""Listing gene sets: those that a test found, and those that a search offers."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.sets import COLLECTIONS, Collection, collection_of
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.collections import chosen_collection, chosen_sets, untested_sets
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.table import data_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View, opaque

MOST_LISTED = 200
_search_sets = remembered(search_sets)


def set_id(name: str, source: str) -> str:
    """Stands for a set of that collection in an address."""
    return name if source in COLLECTIONS else opaque(name)


def set_pages(names: Iterable[str], source: str) -> list[dict[str, Any]]:
    """The changes of address that open these sets' own pages."""
    return [{"page": "gene-set", "sets": source, "set": set_id(name, source), "find": ""} for name in names]


def set_rows(view: View, table: pd.DataFrame, headers: Mapping[str, str]) -> Any:
    """The best sets. Each leads to its own page."""
    untested, table = untested_sets(view, table["set"]), table.head(MOST_LISTED)
    leads_to = set_pages(table["set"], chosen_sets(view))
    shown = table.assign(set=table["set"].map(set_title))
    tests = {"p_value": "p", "fdr": "FDR"} if table["p_value"].notna().any() else {}
    rows = data_table(shown, {"set": "Gene set", **headers, **tests}, leads_to, wide=("set",))
    return [untested, rows]


def enrichment_rows(view: View, figure: Figure) -> Any:
    return set_rows(view, figure.table, {"overlap": "Overlap", "expected": "Expected", "size": "Set size"})


def chosen_set(view: View) -> str | None:
    """The set that the address names; otherwise the first whose name has the words searched for."""
    named = _own_set(view) or view.get("set").strip("-")
    return named or next((name for _, name in _search_sets(view.get("find"))), None)


def source_of(view: View, name: str) -> str:
    """The collection of the `chosen_set`."""
    return chosen_sets(view) if _own_set(view) else collection_of(name)


def collection_with(view: View, name: str) -> Collection:
    return view.store.collections.get(source_of(view, name))


def _own_set(view: View) -> str | None:
    return (
        None if chosen_sets(view) in COLLECTIONS else view.label("set", chosen_collection(view).names, None)
    )


def set_select(view: View, chosen: str | None) -> html.Label | None:
    sets = _search_sets(view.get("find"))
    options = {
        name: f"{set_title(name)} ({COLLECTIONS[short_name]})" for short_name, name in sets[:MOST_LISTED]
    }
    if not options:
        return None
    if chosen not in options:
        chosen, options = "-", {"-": "Choose…", **options}
    return select(f"{counted(len(sets), 'matching set')}", "set", options, chosen or "-")
