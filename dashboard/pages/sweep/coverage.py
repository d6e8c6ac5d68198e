"""The Coverage page."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.genes.typed import has_words, search_sets
from exprism.analysis.sweep import ALGORITHMS, COVERAGE, Coverage
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.collections import collection_select, own_sets, untested_sets
from exprism.dashboard.components.controls import grouping_select, link, search_box, select, tabs, toolbar
from exprism.dashboard.components.gene_sets import MOST_LISTED, source_of
from exprism.dashboard.components.runs import kept_runs
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, methods_fold, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.registry import Page, Shown
from exprism.dashboard.pages.sweep.figures import coverage as figures
from exprism.dashboard.pages.sweep.glossary import GLOSSARY
from exprism.dashboard.pages.sweep.labels import coverage, labelling_offer, null_caution, null_select
from exprism.dashboard.pages.sweep.latent import chosen_model, model_selects, on_sweep, sweep

TABS = {"curves": "Coverage", "sets": "Captured sets", "set": "One gene set", "models": "Two models"}


@section
def page(view: View) -> list[Any]:
    def content() -> list[Any]:
        return [
            toolbar(collection_select(view, "row"), null_select(view)),
            null_caution(view),
            labelling_offer(view) or labelled(view),
            own_sets(view),
        ]

    return on_sweep(view, content)


@section
def labelled(view: View) -> list[Any]:
    tab, methods = view.choice("tab", TABS), coverage(view).methods_paragraph()
    draw = {"curves": curves, "sets": captured, "set": one_set, "models": two_models}[tab]
    untested = untested_sets(view, coverage(view).sets["set"])
    return [untested, tabs(TABS, tab, diagnostics=["models"]), draw(view), methods_fold(methods, "Methods")]


@section
def curves(view: View) -> list[Any]:
    summary = coverage(view).summary()
    headline = hint(
        f"Together, the {summary['features']:,} features capture {len(coverage(view).captured):,} of the "
        f"{counted(summary['sets'], 'set')} that can be tested ({summary['coverage']:.1%}). "
        f"{coverage(view).control}"
    )
    named = in_samples(view) if len(coverage(view).captured) else None
    by_size = one_model(view)
    if sweep(view).seeds > 1:
        by_size = side_by_side(by_size, later(ensembles))
    return [headline, named, by_size, side_by_side(later(all_sizes), later(best_sizes))]


@remembered
def _where_high(found: Coverage, cohort: Cohort, by: str | None) -> tuple[pd.DataFrame, str]:
    return found.with_samples(cohort.samples, by)


def _with_samples(view: View) -> tuple[pd.DataFrame, str]:
    grouping = view.grouping()
    return _where_high(coverage(view), view.cohort, grouping.name if grouping else None)


@card("coverage-in_samples", lambda view: [grouping_select(view)])
def in_samples(view: View) -> Figure:
    names = list(view.cohort.samples.index)
    return figures.in_samples(coverage(view), *_with_samples(view), names, view.grouping())


@card("coverage-one_model")
def one_model(view: View) -> Figure:
    return figures.curves(coverage(view), "model")


@card("coverage-ensembles")
def ensembles(view: View) -> Figure:
    return figures.curves(coverage(view), "ensemble")


@card("coverage-all_sizes")
def all_sizes(view: View) -> Figure:
    return figures.curves(coverage(view), "all")


@card("coverage-best_sizes")
def best_sizes(view: View) -> Figure:
    return figures.best_sizes(coverage(view), sweep(view).sizes)


def _only(view: View) -> str:
    return view.choice("only", ALGORITHMS, "")


def _only_select(view: View) -> list[Any]:
    counts = coverage(view).captured["found_by"].value_counts()
    options = {name: f"Only {title} ({counts.get(name, 0):,})" for name, title in ALGORITHMS.items()}
    finder = select("Captured by", "only", {"-": "Any algorithm", **options}, _only(view) or "-")
    return [finder, grouping_select(view)]


def _set_rows(view: View, table: Any, headers: dict[str, str]) -> Any:
    rows = {name: row for row, name in enumerate(coverage(view).sets["set"])}
    leads_to: list[dict[str, object]] = [
        {"tab": "set", "row": rows[name], "find": ""} for name in table["set"]
    ]
    shown = table.assign(set=table["set"].map(set_title))
    return data_table(
        shown, {"set": "Gene set", **headers}, leads_to, wide=("set", "genes"), filters=len(headers) > 2
    )


def _captured_rows(view: View, figure: Figure) -> list[Any]:
    table = figure.table.head(10 * MOST_LISTED)
    shown = table.assign(
        best=table["algorithm"].str.upper() + " " + table["k"].astype(str),
        found_by=table["found_by"].str.upper() + np.where(table["by_rotations"], ", rotations", ""),
    )
    high = {"high_in": "High in"} if view.grouping() else {"highest_samples": "Highest in"}
    headers = {"genes": "Leading genes", **high, "best": "Best in", "z": "z", "found_by": "Captured by"}
    more = (
        hint(f"These are the first {len(table):,}. Export gives all.")
        if len(table) < len(figure.table)
        else None
    )
    return [_set_rows(view, shown, headers), more]


@card("coverage-captured", _only_select, _captured_rows)
def captured(view: View) -> Figure:
    return figures.captured_sets(coverage(view), *_with_samples(view), _only(view))


def _offered_sets(view: View) -> dict[str, str]:
    """By row: the sets that the search finds or, without one, those best captured."""
    found, text = coverage(view), view.get("find")
    names = found.sets["set"]
    if text:
        rows = sorted(names.index[[has_words(name, text) for name in names]], key=lambda row: len(names[row]))
    else:
        rows = list(abs(found.set_z.astype(float)).max(axis=0).argsort()[::-1])
    chosen = view.position("row", len(names))
    rows = rows[:MOST_LISTED] + ([] if chosen is None else [chosen])
    return {str(row): set_title(names[row]) for row in rows}


def _set_controls(view: View) -> list[Any]:
    offered = _offered_sets(view)
    box = search_box("Words from a set’s name", "find", view.get("find"), "interferon", "row")
    return [*box, select("Gene set", "row", offered, view.choice("row", offered)) if offered else None]


@card("coverage-one_set", _set_controls)
def one_set(view: View) -> Figure:
    if not (offered := _offered_sets(view)):
        others = list(dict.fromkeys(COLLECTIONS[name] for name, _ in search_sets(view.get("find"))))
        elsewhere = (
            f" {counted(len(others), 'collection')} with such names: {listed(others, 9)}." if others else ""
        )
        raise Refusal(f"No set that can be tested here has those words in its name.{elsewhere}")
    return figures.one_set(coverage(view), sweep(view), int(view.choice("row", offered)))


def _both_selects(view: View) -> list[Any]:
    return [
        *model_selects(view),
        html.Span("vs", className="between"),
        *model_selects(view, "versus", "vae"),
    ]


def _with_differences(view: View, figure: Figure) -> html.Div:
    rows = _set_rows(view, figure.table.head(MOST_LISTED), {"first": "First", "second": "Second"})
    return side_by_side(
        graph(figure), html.Div([hint("The sets on which they differ most"), rows], className="section")
    )


@card("coverage-two_models", _both_selects, _with_differences)
def two_models(view: View) -> Figure:
    return figures.two_models(
        coverage(view), sweep(view), chosen_model(view), chosen_model(view, "versus", "vae")
    )


def _by_size(view: View) -> Any:
    name = parts.set_name(view)
    if (source := source_of(view, name)) not in COLLECTIONS:
        return None
    address = view.link("coverage", tab="set", sets=source, find=name, **kept_runs(view))
    return link("Its score by algorithm and size", address, "button")


def _collection(settings: dict[str, Any]) -> dict[str, str]:
    return {"sets": settings["sets"], "null": settings["null"]}


PAGE = Page(
    path="coverage",
    title="Gene-set coverage",
    question="Which known gene sets do the latent features capture, and at which size?",
    draw=page,
    tabs=TABS,
    icon="coverage",
    group="Models",
    order=62,
    glossary=GLOSSARY,
    shows=(Shown(COVERAGE, _collection, gene_set_button=_by_size),),
    report_figures={"coverage": ("coverage-all_sizes",)},
)
