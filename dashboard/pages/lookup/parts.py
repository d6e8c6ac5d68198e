"""What the gene, gene-set and sample pages share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.resolver import find_one
from exprism.analysis.genes.sets import rows_in_set
from exprism.analysis.method import Method
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.analysing import Step
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button
from exprism.dashboard.components.drawing import DrawFigure
from exprism.dashboard.components.gene_sets import chosen_set, collection_with
from exprism.dashboard.components.runs import analysis_steps, finished_results, start
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import duration, hint, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.samples import boxes, with_group
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import Pending, View

EXTREMES_CAPTION = (
    "z is in standard deviations of the cohort. The percentile is among each sample’s most extreme {kind}."
)


def gene_row(view: View) -> int:
    if not (name := view.get("gene")):
        raise NotFound("Type a gene in the search box.")
    return find_one(view.cohort.genes, name)


def gene_id(view: View) -> str:
    return str(view.cohort.genes["gene"].iloc[gene_row(view)])


def gene_name(view: View) -> str:
    return str(identifiers.labels(view.cohort.genes.iloc[[gene_row(view)]]).iloc[0])


def sample_position(view: View) -> int:
    if (position := view.position("sample", view.cohort.n_samples)) is None:
        raise NotFound("Type a sample’s name in the search box.")
    return position


def set_name(view: View) -> str:
    if not (name := chosen_set(view)):
        raise NotFound("Type words from a gene set’s name in the search box.")
    return name


def set_members(view: View, genes: pd.DataFrame) -> Array:
    """The rows of those of `genes` that are in the set."""
    return rows_in_set(genes, name := set_name(view), collection_with(view, name))


def step(view: View, method: Method[Any, Any]) -> Step:
    return analysis_steps(view)[method.name]


def result(view: View, method: Method[Any, Any]) -> Any:
    if not (job := step(view, method).shown or step(view, method).job):
        raise Refusal(f"{method.title} has not been run on this cohort.")
    return view.result(job, method.result)


def about_gene(view: View, method: Method[Any, Any]) -> pd.DataFrame:
    """The result's first table."""
    return next(iter(result(view, method).about_gene(view.cohort, gene_row(view)).values()))


def about_sample(view: View, method: Method[Any, Any]) -> pd.DataFrame:
    alone = finished_results(view, [method.name])
    return next(iter(result(view, method).about_sample(alone, sample_position(view)).values()))


def method_card(
    name: str, method: Method[Any, Any], title: str, body: Callable[[View, Figure], Any] | None = None
) -> Callable[[DrawFigure], Callable[[View], html.Div]]:
    """As `card`. Until the method has been run, its button stands there, or why it cannot be."""

    def decorate(figure: DrawFigure) -> Callable[[View], html.Div]:
        drawn = card(name, body=body)(figure)

        def or_offer(view: View) -> Any:
            if (own := step(view, method)).shown:
                return drawn(view)
            if own.job:
                raise Pending(own.job)
            if not isinstance(own.request, Fit):
                return panel(title, hint(own.obstacle))
            run = start.button(f"Run: {own.title}", method=own.name, fixed=own.request.settings)
            return panel(title, hint(f"Not run yet. It takes about {duration(own.seconds)}."), run)

        or_offer.__name__ = f"{name}-or_offer"
        offered = section(or_offer)
        return lambda view: later(offered)

    return decorate


def table_card(
    of: str, method: Method[Any, Any], about: Callable[[View, Method[Any, Any]], pd.DataFrame]
) -> Callable[[View], html.Div]:
    """For a method that has no card of its own."""

    def figure(view: View) -> Figure:
        if (table := about(view, method)).empty:
            raise Refusal(f"{method.title} has nothing on this {of}.")
        return Figure(
            method.title, counted(len(table), "row"), result(view, method).methods_paragraph(), table
        )

    def rows(view: View, drawn: Figure) -> Any:
        return data_table(drawn.table, {name: name for name in drawn.table})

    figure.__name__ = f"{of}-{method.name}"
    return method_card(f"lookup-{of}-{method.name}", method, method.title, rows)(figure)


def in_pairs(cards: list[Any]) -> list[html.Div]:
    return [side_by_side(*cards[first : first + 2]) for first in range(0, len(cards), 2)]


def extreme_rows(table: pd.DataFrame, lead: Callable[[str], dict[str, Any]]) -> html.Div:
    rows = [
        [
            [go_button(row.name, "cell-link", **lead(str(row.Index))), html.Small(row.about)],
            f"{row.z:+.1f}",
            f"{100 * (1 - row.usual):.0f}",
        ]
        for row in table.itertuples()
    ]
    return small_table(["", "z", "Percentile"], rows)


def by_group(view: View, title: str, values: Array, unit: str, caption: str) -> Figure:
    names, grouping = list(view.cohort.samples.index), view.grouping()
    table = with_group(pd.DataFrame({"sample": names, "expression": values}), grouping)
    plot = boxes(values, names, grouping, unit)
    plot.layout["yaxis"]["zeroline"] = False
    return Figure(title, counted(int(np.isfinite(values).sum()), "sample"), caption, table, plot)
