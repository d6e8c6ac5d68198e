"""The values behind a contrast, sample by sample: of one gene, and of the top genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential.plan import Plan
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview.heatmap import Ordering, gene_heatmap
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.boxes import box_figure, join_patients, with_brackets
from exprism.dashboard.figures.brackets import Bracket
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, NO_GROUP, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.heatmaps import Looks, heatmap_figure
from exprism.dashboard.figures.samples import (
    LEGEND_ABOVE,
    coloured_groups,
    grouped_points,
)


def terms(cohort: Cohort, plan: Plan, positions: Array) -> tuple[list[Grouping], list[pd.Series]]:
    """The groupings and the measurements that the question names, for some samples."""
    question, samples = plan.question, cohort.samples
    terms = [term for term in (question.by, question.interaction, question.within) if term]
    return (
        [Grouping.of(samples, term.variable).among(positions) for term in terms if term.groups],
        [samples[term.variable].iloc[positions] for term in terms if not term.groups],
    )


def gene_values(
    cohort: Cohort, plan: Plan, row: int, caption: str, heading: list[str], room: draw.Room
) -> Figure:
    """Of every sample that was fitted. `heading` is the model's test and its result, or is empty."""
    positions, name = plan.units.positions, labels(cohort.genes.iloc[[row]]).iat[0]
    values = pd.Series(log_expression(cohort, np.array([row]))[0], cohort.samples.index).iloc[positions]
    groupings, measurements = terms(cohort, plan, positions)
    y_title = f"{shortened(name, 16)}, {log_label(cohort.units)}"
    columns = [
        ("sample", values.index),
        *((each.name, each.groups) for each in groupings),
        *((each.name, each) for each in measurements),
        ("expression", values),
    ]
    table = pd.concat([pd.Series(np.asarray(own), name=title) for title, own in columns], axis=1)
    if measurements:
        drawn = _against(
            measurements[0], values.to_numpy(), list(values.index), next(iter(groupings), None), y_title
        )
        return Figure(name, counted(values.count(), "sample"), caption, table, drawn, 420, 0.9)
    cells = combined(groupings)
    figure = box_figure(name, values, cells, y_title, caption)
    assert figure.plot
    places = pd.Series(cells.groups).astype(object).map(figure.places).to_numpy(float)
    if plan.adjustment.pairs:
        join_patients(figure.plot, places, values.to_numpy(), plan.units.patient[plan.units.unit])
    compared = np.unique(places[plan.compared[plan.units.unit]])
    brackets = []
    if heading and plan.question.of_two_groups and len(compared) == 2 and np.isfinite(compared).all():
        heading, brackets = heading[:1], [Bracket(int(compared[0]), int(compared[1]), heading[1])]
    return with_brackets(replace(figure, table=table), heading, brackets, room)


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
    varying = [i for i, own in enumerate(codes.T[::-1]) if np.ptp(own) or not i]
    names = [", ".join(named[i][own[i]] for i in varying) for own in codes[:, ::-1]]
    colours = (groupings[0].colours.get(named[0][own[-1]], NEUTRAL) for own in codes)
    return Grouping(
        " and ".join(groupings[i].name for i in varying),
        pd.Categorical(np.array(names, object)[cell.ravel()], list(dict.fromkeys(names))),
        dict(zip(names, colours, strict=True)),
    )


def top_genes(cohort: Cohort, plan: Plan, rows: Array, title: str, caption: str, room: draw.Room) -> Figure:
    """Of the compared samples, split by their groups and sorted by any measurement."""
    among = plan.compared_samples
    groupings, measurements = terms(cohort, plan, np.arange(cohort.n_samples))
    groupings = [each for each in groupings if len(set(each.groups[among])) > 1]
    cells = combined([each.among(among) for each in groupings]) if groupings else None
    keys = measurements[0].to_numpy(float)[among] if measurements else None
    drawn = gene_heatmap(cohort, rows, among, columns=Ordering(cells.groups.codes if cells else None, keys))
    looks = Looks([*groupings, *measurements], list(cells.groups.categories) if cells else [])
    return heatmap_figure(cohort, drawn, title, caption, looks, room)
