"""The page of one of the cohort's samples."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.core import variables
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.overview.doubts import doubtful_samples
from exprism.analysis.som import SOM
from exprism.analysis.som.images import shared_limit
from exprism.analysis.summary import lookup
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.sweep import SWEEP
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, link
from exprism.dashboard.components.leads import lead_to
from exprism.dashboard.components.runs import kept_runs, outdated_steps
from exprism.dashboard.components.text import facts, notice, panel, side_by_side, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.lookup.gene import call_rows
from exprism.dashboard.pages.som.figures import portraits

MOST_VARIABLES = 24
_READING = (
    "z is in standard deviations of the cohort. The percentile is among each sample’s most extreme {kind}."
)


def _position(view: View) -> int:
    if (position := view.position("sample", view.cohort.n_samples)) is None:
        raise NotFound("Type a sample’s name in the search box.")
    return position


@section
def page(view: View) -> list[Any]:
    position, samples = _position(view), view.cohort.samples
    values = {
        name: variables.as_text(samples[name]).iloc[position] for name in samples.columns[:MOST_VARIABLES]
    }
    about = panel(
        samples.index[position],
        facts({name: value for name, value in values.items() if value}),
        later(quality),
    )
    return [
        outdated_steps(view),
        side_by_side(about, later(on_map)),
        side_by_side(later(in_features), later(in_supersets)),
        later(in_outliers),
    ]


@section
def quality(view: View) -> html.Div | None:
    if not parts.step(view, OVERVIEW).done:
        return None
    doubt = doubtful_samples(parts.result(view, OVERVIEW), view.cohort.samples).get(_position(view))
    return (
        notice(f"Worth a second look: {doubt}.", "doubt")
        if doubt
        else notice("It passes the overview’s checks.")
    )


@section
def on_map(view: View) -> Any:
    return parts.or_offer(view, SOM, "Portrait", portrait)


@card("lookup-sample-portrait")
def portrait(view: View) -> Figure:
    som, position = parts.result(view, SOM), _position(view)
    spots = som.spots()
    levels = som.spot_expression(spots)[:, position]
    threshold = som.activity_threshold(spots)
    active = [name for name, level in zip(spots.names, levels, strict=True) if level > threshold]
    limit = shared_limit(som.metagenes)
    return replace(
        portraits.sample_portrait(som.samples[position], som.metagenes[:, position], limit, spots, active),
        title="Portrait",
    )


def _extreme_rows(method: str, table: pd.DataFrame) -> html.Div:
    rows = [
        [
            [go_button(row.name, "cell-link", **lead_to(method, row.Index)), html.Small(row.about)],
            f"{row.z:+.1f}",
            f"{100 * (1 - row.usual):.0f}",
        ]
        for row in table.itertuples()
    ]
    return small_table(["", "z", "Percentile"], rows)


@section
def in_features(view: View) -> Any:
    return parts.or_offer(view, SWEEP, "Its most extreme features", features)


@card("lookup-sample-features", body=lambda view, figure: _extreme_rows("sweep", figure.table))
def features(view: View) -> Figure:
    sweep = parts.result(view, SWEEP)
    table = lookup.features_of_sample(sweep, None, _position(view))
    return Figure(
        "Its most extreme features",
        f"of {len(sweep.rows(sweep.usual_model))}",
        _READING.format(kind="feature"),
        table,
    )


@section
def in_supersets(view: View) -> Any:
    return parts.or_offer(view, SUPERSETS, "Its most extreme supersets", supersets)


@card("lookup-sample-supersets", body=lambda view, figure: _extreme_rows("supersets", figure.table))
def supersets(view: View) -> Figure:
    model = parts.result(view, SUPERSETS)
    table = lookup.supersets_of_sample(model, _position(view))
    return Figure(
        "Its most extreme supersets", f"of {len(model.alive)}", _READING.format(kind="superset"), table
    )


@section
def in_outliers(view: View) -> Any:
    return parts.or_offer(view, OUTLIERS, "Its aberrant genes", outliers)


def _outlier_rows(view: View, figure: Figure) -> html.Div:
    names, sample = labels(figure.table.head(20)), str(_position(view))
    links = [
        link(name, view.link("outliers", tab="gene", row=str(row), sample=sample, **kept_runs(view)))
        for row, name in names.items()
    ]
    return call_rows(figure.table, "Gene", links)


@card("lookup-sample-outliers", body=_outlier_rows)
def outliers(view: View) -> Figure:
    if (table := lookup.outliers_of_sample(parts.result(view, OUTLIERS), _position(view))).empty:
        raise Refusal("No gene is called aberrant in this sample.")
    caption = "Genes whose count is far from what the rest of the cohort predicts: the strongest 20 at most."
    return Figure("Its aberrant genes", counted(len(table), "gene"), caption, table)
