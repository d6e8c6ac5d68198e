"""The values behind a contrast, sample by sample, of one gene."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential.plan import Plan
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.boxes import box_figure, joined
from exprism.dashboard.figures.brackets import Bracket
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, NO_GROUP, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    coloured_groups,
    grouped_points,
)


class Terms(NamedTuple):
    """The variables that a contrast's question names, for every sample of the cohort."""

    groupings: list[Grouping]
    measurements: list[pd.Series]


def gene_values(
    cohort: Cohort, plan: Plan, row: int, terms: Terms, boxes: Grouping | None, caption: str, test: list[str]
) -> Figure:
    """Of every sample that was fitted, in `boxes` or else against the measurement.

    `test` is the model's, with its result, or is empty.
    """
    positions, name = plan.units.positions, labels(cohort.genes.iloc[[row]]).iat[0]
    values = pd.Series(log_expression(cohort, np.array([row]))[0], cohort.samples.index).iloc[positions]
    groupings = [each.among(positions) for each in terms.groupings]
    measurements = [each.iloc[positions] for each in terms.measurements]
    y, y_title = values.to_numpy(), f"{shortened(name, 16)}, {log_label(cohort.units)}"
    columns = [
        ("sample", values.index),
        *((each.name, each.groups) for each in groupings),
        *((each.name, each) for each in measurements),
        ("expression", values),
    ]
    table = pd.concat([pd.Series(np.asarray(own), name=title) for title, own in columns], axis=1)
    if not boxes:
        drawn = _against(measurements[0], y, list(values.index), next(iter(groupings), None), y_title)
        return Figure(name, counted(values.count(), "sample"), caption, table, drawn, 420, 0.9)
    figure = box_figure(name, values, boxes, y_title, caption)
    places = pd.Series(boxes.groups).astype(object).map(figure.places).to_numpy(float)
    if plan.adjustment.pairs:
        figure = joined(figure, places, y, plan.units.patient[plan.units.unit])
    compared, brackets = np.unique(places[plan.compared[plan.units.unit]]), []
    if np.isnan(compared).any():
        test = []  # It would read as a test of the groups that are left.
    elif test and plan.question.of_two_groups:
        test, brackets = test[:1], [Bracket(int(compared[0]), int(compared[-1]), test[1])]
    return replace(figure, table=table[boxes.shown()[0]], test=test, brackets=brackets)


def _against(x: pd.Series, y: Array, names: list[str], grouping: Grouping | None, y_title: str) -> draw.Plot:
    across = x.to_numpy(float)
    traces = [each for each in grouped_points(across, y, names, grouping) if len(each["x"])]
    for _, colour, members in coloured_groups(grouping, len(y)):
        if len(np.unique(across[known := members & np.isfinite(y)])) > 1:
            ends = np.quantile(across[known], [0, 1])
            line = np.polynomial.Polynomial.fit(across[known], y[known], 1)(ends)
            traces.append(draw.lines(ends, line, {"color": colour}, showlegend=False, hoverinfo="skip"))
    return thinned(
        plot(traces, xaxis={"title": shortened(x.name)}, yaxis={"title": y_title}, legend=LEGEND_ABOVE),
        len(y),
    )


def combined(groupings: list[Grouping]) -> Grouping:
    """A group for each combination, in the colour of its first group, which changes fastest."""
    codes, cell = np.unique(
        np.column_stack([each.groups.codes for each in groupings[::-1]]), axis=0, return_inverse=True
    )
    named = [[*each.groups.categories, NO_GROUP] for each in groupings]
    names = [", ".join(groups[code] for groups, code in zip(named, own[::-1], strict=True)) for own in codes]
    colours = (groupings[0].colours.get(named[0][own[-1]], NEUTRAL) for own in codes)
    return Grouping(
        " and ".join(each.name for each in groupings),
        pd.Categorical(np.array(names, object)[cell.ravel()], list(dict.fromkeys(names))),
        dict(zip(names, colours, strict=True)),
    )
