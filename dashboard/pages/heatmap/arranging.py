"""How the address arranges and annotates the heatmap."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array, variables
from exprism.analysis.core.design import StudyDesign, declared
from exprism.analysis.core.strata import strata_variables
from exprism.analysis.errors import Refusal
from exprism.analysis.overview.heatmap import z_scores
from exprism.dashboard.components.controls import go_button, label_select, select
from exprism.dashboard.components.heatmaps import Arrangement, Genes
from exprism.dashboard.figures.figure import PALETTE
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages.differential.choices import chosen_result
from exprism.dashboard.pages.heatmap import sources

MOST_BARS = 8
_USUAL_BARS = 2
_COLUMNS = {"split": "Split by group", "together": "Not split"}
_ORDERS = {"clustered": "Clustered", "mean": "By mean z-score", "table": "As in the table"}
_GENE_ORDERS = {"clustered": "Clustered", "given": "As listed"}
_TREES = {"shown": "Shown", "hidden": "Hidden"}


def _tested(view: View) -> list[str]:
    """The variables of the contrast whose genes are shown."""
    if sources.chosen(view) == "contrast":
        with suppress(Refusal, Pending):
            question = chosen_result(view).question
            return [term.variable for term in (question.by, question.interaction) if term]
    return []


def _by(view: View) -> str | None:
    names = view.cohort.groupings
    return view.label("by", names, next((name for name in [*_tested(view), *names] if name in names), None))


def _offered(view: View) -> list[str]:
    return [*view.cohort.groupings, *view.cohort.measurements]


def _bars(view: View) -> list[str]:
    """Beside the grouping's. At first: the contrast's variables, any batch, then the first few."""
    samples, by = view.cohort.samples, _by(view)
    offered = {opaque(name): name for name in _offered(view) if name != by}
    if ids := view.get("bars").split():
        return [offered[id_] for id_ in dict.fromkeys(ids) if id_ in offered][:MOST_BARS]
    design = declared(samples) or StudyDesign()
    passed_over = {*design.outcomes_and_copies, design.roles.get("patient"), design.roles.get("family")}
    likely = [
        name
        for name in dict.fromkeys([*_tested(view), *strata_variables(samples), *offered.values()])
        if opaque(name) in offered
        and name not in passed_over
        and _adds_to(samples, by, name)
        and (variables.is_measurement(samples[name]) or samples[name].nunique() <= len(PALETTE) // 2)
    ]
    return likely[:_USUAL_BARS]


def _adds_to(samples: pd.DataFrame, by: str | None, name: str) -> bool:
    """Whether a variable varies within a group of `by`. A batch that does not must be seen all the more."""
    return not by or name in strata_variables(samples) or samples.groupby(by)[name].nunique().max() > 1


def _order(view: View) -> tuple[dict[str, str], str]:
    options = _ORDERS | {opaque(name): f"By {name}" for name in _offered(view)}
    slopes = [opaque(name) for name in _tested(view) if name in view.cohort.measurements]
    return options, view.choice("order", options, next(iter(slopes), "clustered"))


def _sample_keys(view: View, genes: Genes) -> Array | None:
    order, everyone = _order(view)[1], np.arange(view.cohort.n_samples)
    if order == "mean":
        return np.asarray(np.nan_to_num(z_scores(view.cohort, genes.rows, everyone)).mean(axis=0))
    if not (name := next((name for name in _offered(view) if opaque(name) == order), None)):
        return None if order == "clustered" else everyone
    bar = view.colouring(name)
    return (
        np.where(bar.groups.isna(), np.nan, bar.groups.codes)
        if isinstance(bar, Grouping)
        else bar.to_numpy(float)
    )


def _gene_order(view: View) -> str:
    usual = "given" if sources.SOURCES[sources.chosen(view)].in_order else "clustered"
    return view.choice("gene_order", _GENE_ORDERS, usual)


def arrangement(view: View, genes: Genes) -> Arrangement:
    return Arrangement(
        view.groups(by) if (by := _by(view)) else None,
        view.choice("columns", _COLUMNS) == "split",
        [view.colouring(name) for name in _bars(view)],
        _sample_keys(view, genes),
        _gene_order(view) == "given",
        view.choice("trees", _TREES) == "shown",
    )


def controls(view: View) -> list[Any]:
    by = _by(view)
    return [
        label_select("Group by", "by", view.cohort.groupings, by) if by else None,
        select("Columns", "columns", _COLUMNS, view.choice("columns", _COLUMNS)) if by else None,
        select("Sample order", "order", *_order(view)),
        select("Gene order", "gene_order", _GENE_ORDERS, _gene_order(view)),
        select("Dendrograms", "trees", _TREES, view.choice("trees", _TREES)),
        *_bar_controls(view),
    ]


def _bar_controls(view: View) -> list[Any]:
    def written(names: list[str]) -> str:
        return " ".join(map(opaque, names)) or "-"

    bars = _bars(view)
    others = [name for name in _offered(view) if name not in (*bars, _by(view)) and len(bars) < MOST_BARS]
    options = {written(bars): "Choose…"} | {written([*bars, name]): name for name in others}
    removers = [
        go_button(
            [name, html.Span(" ×", title="Remove")], bars=written([each for each in bars if each != name])
        )
        for name in bars
    ]
    return [
        select("Add an annotation", "bars", options, written(bars)) if others else None,
        html.Div(removers, className="chips") if bars else None,
    ]
